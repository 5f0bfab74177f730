"""Reads meshes, curves and stored tets as the user modelled them."""
