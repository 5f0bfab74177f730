"""All that baking adds to Blender's interface."""

import bpy

from ..window import modal_jobs
from . import export_operators, operators, panels, quality, reworking, take_operators, take_panels

_MODULES = (operators, export_operators, reworking, take_operators, quality, panels, take_panels)
CLASSES = tuple(each for module in _MODULES for each in module.CLASSES)


def attach() -> None:
    bpy.types.STATUSBAR_HT_header.append(panels.draw_progress)
    modal_jobs.cancel_on_escape("pliant.cancel")


def detach() -> None:
    bpy.types.STATUSBAR_HT_header.remove(panels.draw_progress)
