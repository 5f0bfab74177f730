"""Pliant in Blender: turns objects into a `pliant.Scene` and shows the result. No physics here."""

from . import wheels

if wheels.OBSTACLE:
    from .obstacle_panel import register, unregister
else:
    from .registration import register, unregister

__all__ = ["register", "unregister"]
