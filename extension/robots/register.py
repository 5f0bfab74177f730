"""All that robots add to Blender's interface."""

import bpy

from . import operators, panels, preview, properties

CLASSES = (*properties.CLASSES, *operators.CLASSES, *panels.CLASSES)


def attach() -> None:
    properties.attach()
    preview.attach()
    bpy.types.TOPBAR_MT_file_import.append(panels.draw_import)


def detach() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(panels.draw_import)
    preview.detach()
    properties.detach()
