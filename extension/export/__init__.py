"""Turns Blender's objects, animation and force fields into the library's scene."""
