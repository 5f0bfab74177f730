"""Which of the library's settings Blender holds, and which features a body uses."""
