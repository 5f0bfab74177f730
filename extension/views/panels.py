"""The Display panel."""

from typing import Any

import bpy
import numpy as np

from ..controls.widgets import Panel, caption, fields, say
from ..export import members
from ..playback.helper_objects import Rig
from ..props import measures
from . import display_data, readings, sync
from .display_data import Source
from .legend import pascals

_FITTED = 99  # The percentile that is fitted, so that one crushed tet does not pale the rest.


def _rig(context: Any) -> Rig | None:
    rig = Rig.of(context.object) if context.object else None
    return rig if rig and rig.is_whole and members.is_body(rig.obj) else None


def _ranged(obj: Any) -> str | None:
    """The range of the colours that the viewport has, or would have."""
    if measures.reading_of(obj) and sync.cage_of(obj) != "STRAIN":
        return measures.range_name(obj.pliant.view.measure)
    return "range" if obj.pliant.kind in measures.KINDS["STRETCH"] else None


class PLIANT_OT_fit_range(bpy.types.Operator):
    """Set the range to the values on this frame"""

    bl_idname = "pliant.fit_range"
    bl_label = "Fit Range"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Play or bake a body, and select it")
        rig = _rig(context)
        return bool(rig and _ranged(rig.obj) and display_data.is_playing(rig))

    def _fit_pascals(self, scene: Any, rig: Rig, name: str) -> set[str]:
        """Most of a surface is not pressed at all, so only what is counts."""
        found = readings.of(scene, rig)
        if not isinstance(found, np.ndarray) or not found.max(initial=0) > 0:
            self.report({"ERROR"}, found if isinstance(found, str) else "It is 0 on this frame.")
            return {"CANCELLED"}
        setattr(rig.obj.pliant.view, name, np.percentile(found[found > 0], _FITTED))
        self.report({"INFO"}, f"It reaches {pascals(found.max())}")
        return {"FINISHED"}

    def execute(self, context: Any) -> set[str]:
        scene, rig, depsgraph = context.scene, _rig(context), context.evaluated_depsgraph_get()
        assert rig
        if (name := _ranged(rig.obj)) and name != "range":
            return self._fit_pascals(scene, rig, name)
        source = display_data.of(scene, rig, depsgraph)
        soft = source.soft if isinstance(source, Source) else None
        nodes = (
            display_data.nodes(scene, rig, source, depsgraph)
            if isinstance(source, Source)
            else None
        )
        if not soft or nodes is None:
            self.report({"ERROR"}, source if isinstance(source, str) else "Play it again first.")
            return {"CANCELLED"}
        found = soft.strain(nodes) if sync.cage_of(rig.obj) == "STRAIN" else soft.stretch(nodes)
        rig.obj.pliant.view.range = np.exp(np.percentile(abs(np.log(found)), _FITTED))
        self.report({"INFO"}, f"The stretch runs from {found.min():.3f} to {found.max():.3f}")
        return {"FINISHED"}


class PLIANT_PT_display(Panel):
    bl_label = "Display"
    bl_parent_id = "PLIANT_PT_body"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _rig(context) is not None

    def draw(self, context: Any) -> None:
        layout, scene, obj, rig = self.layout, context.scene, context.object, _rig(context)
        view, cage = obj.pliant.view, sync.cage_of(obj)
        if sync.can_show(obj):
            fields(layout, view, "false_colour", *["measure"] * view.false_colour)
            fields(layout, view, *["cage"] * (obj.pliant.kind == "SOLID"))
        if view.false_colour and not sync.has_colour(obj):
            what = view.measure.lower().replace("_", " ")
            say(layout, context, [f"This kind of body has no {what}. Choose another."], "INFO")
        if (cage == "STRAIN" or sync.has_colour(obj)) and (name := _ranged(obj)):
            row = fields(layout, view).row(align=True)
            row.prop(view, name, text=caption(view, name))
            row.operator("pliant.fit_range", text="", icon="ARROW_LEFTRIGHT")
        if cage != "NONE":
            fields(layout, view, "cut").row().prop(view, "cut_axis", expand=True)
        overlays = scene.pliant.overlays
        layout.label(text="Overlays")
        fields(layout, overlays, "mesh", "fixed", "thickness")
        is_needed = sync.has_colour(obj) or cage != "NONE" or overlays.mesh or overlays.fixed
        if rig and (is_needed or overlays.thickness):
            found = display_data.of(scene, rig, context.evaluated_depsgraph_get())
            said = (each for each in (found, readings.of(scene, rig)) if isinstance(each, str))
            say(layout, context, said, "INFO")
