"""Continuous collision detection between pairs of features."""
