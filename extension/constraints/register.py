"""All that constraints add to Blender's interface."""

from typing import Any

import bpy

from ..controls import constraint_settings
from . import operators, overlay, panels

CLASSES = (*constraint_settings.CLASSES, *operators.CLASSES, *panels.CLASSES)
_drawing: list[Any] = []


def draw_add(menu: Any, _context: Any) -> None:
    menu.layout.operator_menu_enum(
        "pliant.add_constraint", "kind", text="Pliant Constraint", icon="CONSTRAINT"
    )


def attach() -> None:
    constraint_settings.attach()
    _drawing.append(bpy.types.SpaceView3D.draw_handler_add(overlay.draw, (), "WINDOW", "POST_VIEW"))
    bpy.types.VIEW3D_MT_add.append(draw_add)


def detach() -> None:
    bpy.types.VIEW3D_MT_add.remove(draw_add)
    while _drawing:
        bpy.types.SpaceView3D.draw_handler_remove(_drawing.pop(), "WINDOW")
    constraint_settings.detach()
