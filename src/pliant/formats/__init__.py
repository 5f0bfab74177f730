"""Readers and writers for scene files, meshes and point caches."""
