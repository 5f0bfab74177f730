"""What the extension registers for meshing."""

import bpy

from . import operators, panels

CLASSES = (*operators.CLASSES, panels.PLIANT_PT_meshing)


def attach() -> None:
    bpy.types.TOPBAR_MT_file_import.append(panels.draw_import)


def detach() -> None:
    bpy.types.TOPBAR_MT_file_import.remove(panels.draw_import)
