"""Digests of what a simulation depends on, which tell when it is out of date."""
