"""Pictures and 3D views of a bake, drawn without Blender."""
