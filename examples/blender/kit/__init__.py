"""What the demos share. None of it is part of Pliant: it is plain Blender scripting."""
