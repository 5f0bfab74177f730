"""All that baking adds to Blender's interface."""

import bpy

from .. import background
from . import exporting, operators, panels, quality

CLASSES = (*operators.CLASSES, *exporting.CLASSES, *quality.CLASSES, *panels.CLASSES)


def attach() -> None:
    bpy.types.STATUSBAR_HT_header.append(panels.draw_progress)
    background.cancel_on_escape("pliant.cancel")


def detach() -> None:
    bpy.types.STATUSBAR_HT_header.remove(panels.draw_progress)
