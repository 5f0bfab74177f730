"""Constraints, added as the menu adds them."""

import bpy
from mathutils import Vector

from . import stage


def join(kind, name, body, to, at, axis=(0, 0, 1), **settings):
    """Returns the Empty. Its Z axis is the joint's."""
    stage.select(to, body)
    bpy.ops.pliant.add_constraint(kind=kind)
    empty = bpy.context.view_layer.objects.active
    empty.name, empty.location = name, at
    empty.rotation_euler = Vector(axis).to_track_quat("Z", "Y").to_euler()
    for setting, value in settings.items():
        setattr(empty.pliant_constraint, setting, value)
    return empty
