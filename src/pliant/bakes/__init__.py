"""Bakes: simulations kept on disk."""
