"""Bounding volume hierarchies over swept boxes."""
