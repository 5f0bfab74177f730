"""Draws each constraint's axis and limits over the viewport."""

from typing import Any

import bpy
import numpy as np

from pliant.arrays import Array

from ..props import constraints, time_range
from ..window import shaders
from . import guides, placing

_COLOURS = {"axis": (0.25, 0.55, 1.0), "limits": (1.0, 0.6, 0.1)}
_STYLES = {True: (1.0, 2.5), False: (0.45, 1.5)}  # Opacity and pixels, by whether it is selected.
_guides: dict[int, guides.Guide] = {}  # By the Empty's session_uid.


def forget() -> None:
    """After an edit or a change of frame. Turning the view is neither."""
    _guides.clear()


def _guide(obj: Any) -> guides.Guide:
    if obj.session_uid not in _guides:
        first = obj.pliant_constraint.first
        _guides[obj.session_uid] = guides.of(obj, placing.centre(first) if first else None)
    return _guides[obj.session_uid]


def lines(scene: Any) -> dict[tuple[str, bool], Array]:
    """By part, and by whether it is selected. Once the bodies have left, only the selected show."""
    at_start, found = time_range.is_at_start(scene), dict[tuple[str, bool], list[Array]]()
    for obj in constraints.acting(scene):
        if obj.visible_get() and ((is_selected := obj.select_get()) or at_start):
            for part, ends in _guide(obj)._asdict().items():
                found.setdefault((part, is_selected), []).append(ends)
    joined = {key: np.concatenate(parts, dtype=np.float32) for key, parts in found.items()}
    return {key: ends for key, ends in joined.items() if len(ends)}


def draw() -> None:
    context = bpy.context
    overlay = context.space_data.overlay
    if not (overlay.show_overlays and overlay.show_extras) or not (found := lines(context.scene)):
        return
    import gpu
    from gpu_extras.batch import batch_for_shader

    gpu.state.blend_set("ALPHA")
    for (part, is_selected), ends in found.items():
        opacity, pixels = _STYLES[is_selected]
        shader = shaders.for_lines((*_COLOURS[part], opacity), pixels)
        batch_for_shader(shader, "LINES", {"pos": ends}).draw(shader)
    gpu.state.blend_set("NONE")
