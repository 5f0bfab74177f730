"""Tet meshes in Blender, and pointing at what is wrong with a mesh."""
