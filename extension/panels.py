"""The Pliant tab of the 3D viewport's sidebar."""

import textwrap
from collections.abc import Iterable
from typing import Any

import bpy

from . import estimates, gravity, live, properties, warmup
from .preparing import Batch
from .rigs import Rig

_PIXELS_A_LETTER, _MARGIN_PIXELS = 6.0, 85
# For settings whose names are cut off at the sidebar's default width.
_SHORT = {
    "collision_offset": "Offset",
    "ground_friction": "Friction",
    "ground_height": "Height",
    "substep_budget": "At Most",
    "use_gravity": "Gravity",
}


def _say(layout: Any, context: Any, texts: Iterable[str], icon: str) -> None:
    """Labels do not wrap, so each text is cut into lines that fit the sidebar."""
    pixels = context.region.width / (context.preferences.system.ui_scale or 1) - _MARGIN_PIXELS
    for text in texts:
        column = layout.box().column(align=True)
        column.alert, column.scale_y = icon == "ERROR", 0.8
        for row, line in enumerate(textwrap.wrap(text, max(12, int(pixels / _PIXELS_A_LETTER)))):
            column.label(text=line, icon="BLANK1" if row else icon, translate=False)


def _fields(layout: Any, group: Any, *names: str) -> Any:
    column = layout.column()
    column.use_property_split = True
    for name in names:
        column.prop(group, name, **({"text": _SHORT[name]} if name in _SHORT else {}))
    return column


def _mesh(context: Any) -> Any:
    return context.object if context.object and context.object.type == "MESH" else None


class _Panel(bpy.types.Panel):
    bl_space_type = "VIEW_3D"
    bl_region_type = "UI"
    bl_category = "Pliant"


class PLIANT_PT_body(_Panel):
    bl_label = "Soft Body"

    def draw(self, context: Any) -> None:
        layout, obj = self.layout, _mesh(context)
        if Batch.current:
            share, text = Batch.current.progress
            layout.progress(factor=share, text=f"{text} (Esc cancels)")
        elif (compiled := warmup.progress()) is not None:
            layout.progress(factor=compiled, text="Compiling kernels")
        if not obj:
            layout.label(text="Select a mesh")
            return
        rig = Rig.of(obj)
        row = layout.row(align=True)
        row.scale_y = 1.4
        row.operator("pliant.prepare", icon="MOD_SOFT")
        if rig:
            row.operator("pliant.remove", icon="X")
            _fields(layout, obj.pliant, "live")
        if obj.pliant.kind != "SOLID" and (rig or obj.pliant.kind != "NONE"):
            _fields(layout, obj.pliant, "kind")
        _fields(layout, obj.pliant, "young", "damping", "resolution")
        _fields(layout, context.scene.pliant, "ground")
        self._draw_status(context, obj, rig)

    def _draw_status(self, context: Any, obj: Any, rig: Rig | None) -> None:
        layout, scene = self.layout, context.scene
        errors = live.errors(scene, rig) if rig else []
        messages = live.messages(scene) if rig else []
        estimate = estimates.latest(scene, obj)
        if isinstance(estimate, str):
            errors.append(estimate)
        elif estimate:
            cell = bpy.utils.units.to_string("METRIC", "LENGTH", estimate.resolution, precision=2)
            column = layout.column(align=True)
            column.scale_y = 0.8
            column.label(text=f"About {estimate.nodes:,} nodes, {estimate.tets:,} tets")
            column.label(text=f"Cells of {cell}{'' if obj.pliant.resolution else ' (automatic)'}")
            column.label(text=f"{estimate.substeps:,} substeps a frame")
            milliseconds, megabytes = 1e3 * estimate.seconds_a_frame, estimate.memory / 1e6
            column.label(text=f"About {milliseconds:,.1f} ms a frame, {megabytes:,.1f} MB")
            if estimate.message and not (rig and live.player(scene).run):
                messages.append(estimate.message)
        _say(layout, context, dict.fromkeys(errors), "ERROR")
        _say(layout, context, messages, "INFO")
        if rig and not scene.render.use_lock_interface:
            _say(
                layout,
                context,
                ["Rendering Live can crash unless the interface is locked."],
                "ERROR",
            )
            layout.prop(scene.render, "use_lock_interface")


class _BodyPanel(_Panel):
    bl_parent_id = "PLIANT_PT_body"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _mesh(context) is not None


class PLIANT_PT_material(_BodyPanel):
    bl_label = "Material"

    def draw(self, context: Any) -> None:
        body = context.object.pliant
        _fields(self.layout, body, "poisson", "density", "hollow")


class PLIANT_PT_motion(_BodyPanel):
    bl_label = "Motion and Contact"

    def draw(self, context: Any) -> None:
        body = context.object.pliant
        _fields(self.layout, body, "velocity", "air_drag", "friction", "collision_offset")


class PLIANT_PT_pins(_BodyPanel):
    bl_label = "Pins"

    def draw(self, context: Any) -> None:
        obj, body = context.object, context.object.pliant
        column = _fields(self.layout, body, "fixed").column()
        column.active = not body.fixed
        column.prop_search(body, "pin_group", obj, "vertex_groups")
        for index, entry in enumerate(body.more_pin_groups):
            row = column.row(align=True)
            row.use_property_decorate = False
            row.prop_search(entry, "name", obj, "vertex_groups", text="And")
            row.operator("pliant.pin_group_remove", text="", icon="REMOVE").index = index
        column.operator("pliant.pin_group_add", icon="ADD")
        column.prop(body, "pin_threshold", text="Threshold")


class PLIANT_PT_scene(_Panel):
    bl_label = "Scene"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, scene = self.layout, context.scene
        layout.prop(scene.pliant, "ground")
        ground = _fields(layout, scene.pliant, "ground_height", "ground_friction")
        ground.active = scene.pliant.ground
        _fields(layout, scene, "use_gravity", "gravity")
        if properties.metres_a_unit(scene) != 1 and gravity.is_untouched(scene):
            note = "Until you change it, gravity is Earth's 9.81 m/s² at any Unit Scale."
            _say(layout, context, [note], "INFO")
        _fields(layout, scene.pliant, "substeps", "substep_budget", "node_budget", "cache_limit")
        if run := live.player(scene).run:
            frames = f"{run.cached[0]} to {run.cached[-1]}"
            layout.label(text=f"Cached: {frames}, {run.size / 1e6:,.1f} MB")


CLASSES = (PLIANT_PT_body, PLIANT_PT_material, PLIANT_PT_motion, PLIANT_PT_pins, PLIANT_PT_scene)
