"""All that baking adds to Blender's interface."""

import bpy

from ..window import modal_jobs
from . import export_operators, operators, panels, quality

CLASSES = (*operators.CLASSES, *export_operators.CLASSES, *quality.CLASSES, *panels.CLASSES)


def attach() -> None:
    bpy.types.STATUSBAR_HT_header.append(panels.draw_progress)
    modal_jobs.cancel_on_escape("pliant.cancel")


def detach() -> None:
    bpy.types.STATUSBAR_HT_header.remove(panels.draw_progress)
