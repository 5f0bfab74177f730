"""Points the user at one object."""

from typing import Any

import bpy


def select_only(obj: Any) -> None:
    """Does nothing outside Object Mode, or for an object that is not in the view layer."""
    objects = bpy.context.view_layer.objects
    if obj and obj.name in objects and bpy.context.mode == "OBJECT":
        for other in list(objects.selected):
            other.select_set(False)
        obj.select_set(True)
        objects.active = obj
