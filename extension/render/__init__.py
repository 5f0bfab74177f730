"""Renders only what a valid bake vouches for: at once, or as a queue in the background."""
