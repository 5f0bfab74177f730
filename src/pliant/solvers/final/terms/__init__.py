"""The terms of Final's incremental potential."""
