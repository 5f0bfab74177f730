"""Compiles the kernels' own Python to WGSL, and runs it through wgpu."""
