"""The quality report of the attached bake, and the way from it to the timeline."""

from __future__ import annotations

from functools import lru_cache
from typing import Any

import bpy
from bpy import props

import pliant
from pliant.bakes.report import Report

from ..props.setting_values import as_typed
from ..window.selection import select_only
from . import validate
from .operator_bases import BakeOperator

_MARKER = "Pliant quality: "


def _report(scene: Any) -> tuple[Report, list[str]]:
    bake, settings = validate.attached_bake(scene), scene.pliant
    speed, acceleration = map(as_typed, (settings.speed_threshold, settings.acceleration_threshold))
    return bake.report(speed=speed, acceleration=acceleration), bake.bodies


@lru_cache(maxsize=1)
def _kept(*_key: Any) -> tuple[Report, list[str]] | str:
    try:
        return _report(bpy.context.scene)
    except pliant.InputError as error:
        return str(error)


def shown(scene: Any) -> tuple[Report, list[str]] | str:
    """The context scene's report with its bodies' names in the bake, or why there is none."""
    settings = scene.pliant
    thresholds = settings.speed_threshold, settings.acceleration_threshold
    return _kept(scene.session_uid, settings.bake.folder, settings.bake.last_finished, *thresholds)


def object_of(scene: Any, names: list[str], body: str) -> Any:
    """The object that had this name when it was baked, or None if it is gone."""
    baked = [member.object for member in scene.pliant.bake.members if not member.is_skipped]
    return dict(zip(names, baked, strict=False)).get(body)


class PLIANT_OT_jump_to_peak(BakeOperator):
    """Go to this frame and select the body"""

    bl_idname = "pliant.jump_to_peak"
    bl_label = "Jump to Peak"
    bl_options = {"UNDO", "INTERNAL"}
    needs_bake, needs_rest = True, False
    __annotations__ = {"index": props.IntProperty(min=0)}

    def run(self, context: Any) -> list[str]:
        report, names = _report(context.scene)
        if self.index >= len(report.peaks):
            raise pliant.InputError(f"The report has only {len(report.peaks)} peaks.")
        peak = report.peaks[self.index]
        context.scene.frame_set(peak.frame)
        select_only(object_of(context.scene, names, peak.body))
        return [f"The peak is at vertex {peak.vertex}"]


class PLIANT_OT_mark_frames(BakeOperator):
    """Put a timeline marker on each frame worth a look, in place of Pliant's earlier ones"""

    bl_idname = "pliant.mark_frames"
    bl_label = "Mark Frames"
    bl_options = {"UNDO"}
    needs_bake, needs_rest = True, False

    def run(self, context: Any) -> list[str]:
        marks, markers = _report(context.scene)[0].marks, context.scene.timeline_markers
        for marker in [m for m in markers if m.name.startswith(_MARKER) and not m.camera]:
            markers.remove(marker)
        for frame, text in marks:
            markers.new(_MARKER + text, frame=frame).select = False
        return [f"Marked {len(marks):,} frames"]


CLASSES = (PLIANT_OT_jump_to_peak, PLIANT_OT_mark_frames)
