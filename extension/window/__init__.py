"""Blender's windows: redrawing, selecting, shaders, and jobs that run beside the interface."""
