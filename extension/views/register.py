"""All that the views add to Blender's interface."""

from typing import Any

import bpy

from . import checkup, display_data, legend, overlays, panels, readings, sync

CLASSES = (
    panels.PLIANT_OT_fit_range, panels.PLIANT_PT_display, checkup.PLIANT_OT_check_installation,
    checkup.PLIANT_PT_installation,
)  # fmt: skip
_drawing: list[Any] = []


def update(scene: Any, depsgraph: Any) -> None:
    """After an edit."""
    overlays.forget()
    sync.update(scene, depsgraph)


def follow_frame(scene: Any, depsgraph: Any) -> None:
    overlays.forget()
    if sync.is_in_use(scene):
        sync.update(scene, depsgraph)


def forget() -> None:
    overlays.forget()
    display_data.forget()
    readings.forget()


def attach() -> None:
    for draw, stage in ((overlays.draw, "POST_VIEW"), (legend.draw, "POST_PIXEL")):
        _drawing.append(bpy.types.SpaceView3D.draw_handler_add(draw, (), "WINDOW", stage))


def detach() -> None:
    checkup.stop()
    while _drawing:
        bpy.types.SpaceView3D.draw_handler_remove(_drawing.pop(), "WINDOW")
