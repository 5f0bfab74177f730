"""Robots: Import URDF, joint controls and the trajectory review."""
