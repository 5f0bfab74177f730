"""The Bake panel, and a running bake's progress in the status bar."""

from collections.abc import Iterator
from typing import Any

import bpy

from pliant.bakes.report import UNITS, Report

from ..controls import wording
from ..controls.fault_buttons import draw_faults
from ..controls.widgets import Panel, count, facts, fields, megabytes, say
from ..props import setting_values, time_range
from . import attachment, jobs, quality, reworking, save_as, unused_bakes, watcher
from .take_panels import draw_takes

_MOST_PROBLEMS, _MOST_PEAKS = 4, 8


def draw_progress(owner: Any, _context: Any) -> None:
    if jobs.running:
        row = owner.layout.row(align=True)
        row.progress(factor=jobs.running.job.share, text=jobs.running.job.status)
        row.operator("pliant.cancel", text="", icon="X")


class PLIANT_PT_bake(Panel):
    bl_label = "Bake"
    bl_order = 1

    def draw(self, context: Any) -> None:
        layout, scene = self.layout, context.scene
        layout.row().prop(scene.pliant, "solver", expand=True)
        if jobs.running:
            draw_progress(self, context)
        else:
            row = layout.row()
            row.scale_y = 1.4
            row.operator("pliant.bake", icon="PHYSICS")
        draw_takes(layout, scene)
        icon, texts = jobs.outcomes.get(scene.session_uid, ("INFO", []))
        warned = attachment.warnings(scene) if attachment.is_attached(scene) else []
        say(layout, context, [text for text in texts if text not in warned], icon)
        if icon == "ERROR":
            draw_faults(layout, context, texts)
        if not jobs.running and unused_bakes.interrupted():
            column = layout.box().column(align=True)
            column.label(text="A bake was interrupted")
            column.operator("pliant.resume", icon="PLAY")
            column.operator("pliant.play_finished")
        if attachment.is_attached(scene):
            self._draw_attached(context)
        if not jobs.running and (spare := unused_bakes.unused()):
            row = layout.row()
            row.label(text=f"{len(spare)} unused, {megabytes(sum(spare.values()))}")
            row.operator("pliant.free_unused", text="", icon="TRASH")

    def _draw_attached(self, context: Any) -> None:
        layout, kept = self.layout, context.scene.pliant.bake
        problems = watcher.problems(context.scene)
        frames = f"{kept.first} to {kept.last_finished}"
        frames += f" of {kept.last}" if kept.last_finished < kept.last else ""
        if problems:
            layout.label(text=f"Stale: frames {frames}", icon="ERROR")
        else:
            layout.label(text=f"Baked: frames {frames}", icon="CHECKMARK")
        problems = wording.merged(problems)
        say(layout, context, problems[:_MOST_PROBLEMS], "ERROR")
        if len(problems) > _MOST_PROBLEMS:
            layout.label(text=f"And {count(len(problems) - _MOST_PROBLEMS, 'other change')}")
        if not bpy.data.filepath:
            say(layout, context, ["Save the file to keep the bake."], "INFO")
        elif warning := save_as.warning(context.scene):
            say(layout, context, [warning], "ERROR")
        row = layout.row(align=True)
        for name in ("validate", "detach", "free"):
            row.operator(f"pliant.{name}")
        row = layout.row(align=True)
        if reworking.can_extend(context.scene):
            row.operator("pliant.extend", text=f"Extend to {time_range.last(context.scene)}")
        row.operator("pliant.loop")
        say(layout, context, attachment.warnings(context.scene), "INFO")


class _BakePanel(Panel):
    bl_parent_id = "PLIANT_PT_bake"
    bl_options = {"DEFAULT_CLOSED"}


class PLIANT_PT_accuracy(_BakePanel):
    bl_label = "Final Solver"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(context.scene.pliant.solver == "FINAL" or context.scene.pliant.quasistatic)

    def draw(self, context: Any) -> None:
        settings = context.scene.pliant
        column = fields(self.layout, settings, "contact_resistance", "accuracy")
        if settings.accuracy == "CUSTOM":
            column.label(text="Tolerances")
            fields(column, settings, *(f"{name}_text" for name in setting_values.TOLERANCES))
            column.label(text="Iterations")
            fields(column, settings, *setting_values.ITERATION_LIMITS)


def _totals(report: Report) -> Iterator[str]:
    yield f"{report.seconds:,.1f} s to bake, {megabytes(report.bytes)}"
    if report.substeps:
        yield f"{report.substeps:,} substeps, {report.retries:,} retried"
        yield f"{report.newton_iterations:,} Newton iterations"
        yield f"At most {report.most_newton_iterations:,} in a substep"
        yield from (f"Limit hit: {limit}, {hits:,} times" for limit, hits in report.limits.items())


class PLIANT_PT_quality(_BakePanel):
    bl_label = "Quality Report"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return attachment.is_attached(context.scene)

    def draw(self, context: Any) -> None:
        layout, scene = self.layout, context.scene
        layout.label(text="Point out peaks above")
        fields(layout, scene.pliant, "speed_threshold", "acceleration_threshold")
        if isinstance(found := quality.shown(scene), str):
            say(layout, context, [found], "ERROR")
            return
        report, names = found
        ranked = sorted(enumerate(report.peaks), key=lambda entry: -entry[1].value)
        for quantity, unit in UNITS.items():
            column = layout.column(align=True)
            column.label(text=f"Peak {quantity}, {unit}")
            for index, peak in [e for e in ranked if e[1].quantity == quantity][:_MOST_PEAKS]:
                obj, row = quality.object_of(scene, names, peak.body), column.row(align=True)
                row.alert = peak.exceeds
                text = f"{peak.value:.3g} on frame {peak.frame}: {obj.name if obj else peak.body}"
                row.operator("pliant.jump_to_peak", text=text, translate=False).index = index
        facts(layout, _totals(report))
        layout.operator("pliant.mark_frames", icon="MARKER_HLT")


class PLIANT_PT_exchange(_BakePanel):
    bl_label = "Export and Attach"

    def draw(self, _context: Any) -> None:
        column = self.layout.column()
        column.operator_menu_enum("pliant.export", "format", icon="EXPORT")
        column.operator("pliant.export_scene", icon="FILE_TEXT")
        column.operator("pliant.attach", icon="IMPORT")


CLASSES = (PLIANT_PT_bake, PLIANT_PT_accuracy, PLIANT_PT_quality, PLIANT_PT_exchange)
