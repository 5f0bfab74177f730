"""Joints as both solvers see them: rows of constraints between frames that ride the nodes."""
