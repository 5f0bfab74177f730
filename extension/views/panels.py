"""The Display panel."""

from typing import Any

import bpy
import numpy as np

from ..controls.widgets import Panel, fields, say
from ..export import members
from ..playback.helper_objects import Rig
from . import display_data, sync
from .display_data import Source

_FITTED = 99  # The percentile that is fitted, so that one crushed tet does not pale the rest.


def _rig(context: Any) -> Rig | None:
    rig = Rig.of(context.object) if context.object else None
    return rig if rig and rig.is_whole and members.is_body(rig.obj) else None


class PLIANT_OT_fit_range(bpy.types.Operator):
    """Set the range to the stretch on this frame"""

    bl_idname = "pliant.fit_range"
    bl_label = "Fit Range"
    bl_options = {"UNDO"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Play or bake a solid, a cloth or a rod, and select it")
        return bool(
            (rig := _rig(context)) and sync.can_show(rig.obj) and display_data.is_playing(rig)
        )

    def execute(self, context: Any) -> set[str]:
        scene, rig, depsgraph = context.scene, _rig(context), context.evaluated_depsgraph_get()
        assert rig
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
            fields(layout, view, "false_colour", *["cage"] * (obj.pliant.kind == "SOLID"))
        if cage == "STRAIN" or sync.has_colour(obj):
            row = fields(layout, view).row(align=True)
            row.prop(view, "range")
            row.operator("pliant.fit_range", text="", icon="ARROW_LEFTRIGHT")
        if cage != "NONE":
            fields(layout, view, "cut").row().prop(view, "cut_axis", expand=True)
        overlays = scene.pliant.overlays
        layout.label(text="Overlays")
        fields(layout, overlays, "mesh", "fixed", "thickness")
        is_needed = sync.has_colour(obj) or cage != "NONE" or overlays.mesh or overlays.fixed
        if rig and (is_needed or overlays.thickness):
            found = display_data.of(scene, rig, context.evaluated_depsgraph_get())
            say(layout, context, [found] if isinstance(found, str) else [], "INFO")
