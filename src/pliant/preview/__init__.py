"""Shaded pictures of a bake, drawn without Blender."""
