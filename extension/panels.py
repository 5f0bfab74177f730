"""The Pliant tab of the 3D viewport's sidebar."""

from typing import Any

import bpy

from . import (
    characters,
    describing,
    dragging,
    estimates,
    gravity,
    live,
    members,
    properties,
    tubes,
    warmup,
)
from .meshing.panels import draw_faults
from .preparing import Batch
from .recipes.interface import draw_recipes
from .rigs import Rig, rigs_in
from .widgets import Panel, fields, megabytes, say

# Each panel shows those of its settings that apply to the body's kind.
MAIN = ("shape", "young", "bending_young", "damping", "resolution", "thickness", "radius",
        "self_contact")  # fmt: skip
MATERIAL = ("poisson", "density", "hollow", "rigidity", "shear_young", "shear_poisson",
            "bending_poisson", "stretch_stiffening", "keep_bends")  # fmt: skip
MOTION = ("velocity", "air_drag", "gravity_scale", "field_scale")
DRIVE = ("driven", "drive_strength", "turn_strength")
CONTACT = ("friction", "sticky", "break_distance", "collision_offset", "contact_material",
           "contact_group")  # fmt: skip


def _kind(context: Any) -> str | None:
    """The active object's, if it is a mesh or a collider."""
    obj, scene = context.object, context.scene
    is_ours = obj and (obj.type == "MESH" or members.is_collider(scene, obj))
    return members.kind_of(scene, obj) if is_ours else None


def _settings(layout: Any, context: Any, *names: str) -> None:
    applying = properties.settings_for(members.kind_of(context.scene, context.object))
    fields(layout, context.object.pliant, *(name for name in names if name in applying))


class PLIANT_PT_body(Panel):
    bl_label = "Body"

    def draw(self, context: Any) -> None:
        layout, obj, kind = self.layout, context.object, _kind(context)
        if Batch.current:
            share, text = Batch.current.progress
            layout.progress(factor=share, text=f"{text} (Esc cancels)")
        elif (compiled := warmup.progress()) is not None:
            layout.progress(factor=compiled, text="Compiling kernels")
        if dragging.is_armed() or rigs_in(context.scene.objects):
            layout.operator("pliant.drag", icon="VIEW_PAN", depress=dragging.is_armed())
        if obj and obj.type == "CURVE":
            layout.operator("pliant.rod_from_curve", icon="CURVE_DATA")
        if kind == "COLLIDER":
            self._draw_collider(context, obj)
        elif kind:
            self._draw_body(context, obj, kind)
        elif obj and members.can_collide(obj):
            layout.operator("pliant.collider_add", text="Make Collider", icon="MOD_PHYSICS")
        else:
            layout.label(text="Select a mesh")
            layout.operator("pliant.import_tets", icon="IMPORT")

    def _draw_collider(self, context: Any, obj: Any) -> None:
        layout, notes = self.layout, []
        layout.operator("pliant.remove", icon="X")
        if obj.type == "MESH" and obj.pliant.kind == "COLLIDER":
            fields(layout, obj.pliant, "kind")
        else:
            layout.label(text="Collider", icon="MOD_PHYSICS")
        _settings(layout, context, *MAIN, *CONTACT)
        if isinstance(refusal := estimates.latest(context.scene, obj), str):
            notes.append(refusal)
        if obj.type == "EMPTY" and obj.pliant.shape != "MESH" and obj.empty_display_size != 1:
            notes.append("Only its scale sizes the shape. Set its display size to 1 to see it.")
        if (run := live.player(context.scene).run) and run.failure:
            say(layout, context, [run.failure], "ERROR")
        say(layout, context, notes, "INFO")
        draw_faults(layout, context, notes)

    def _draw_body(self, context: Any, obj: Any, kind: str) -> None:
        layout, rig = self.layout, Rig.of(obj)
        row = layout.row(align=True)
        row.scale_y = 1.4
        row.operator("pliant.prepare", icon="MOD_SOFT")
        if rig or obj.pliant.kind != "NONE":
            row.operator("pliant.remove", icon="X")
        fields(layout, obj.pliant, "kind", *(["live"] if rig and not rig.is_baked else []))
        draw_recipes(layout, context)
        _settings(layout, context, *MAIN, *(DRIVE if obj.pliant.driven else DRIVE[:1]))
        if kind == "ROD" or tubes.of(obj):
            layout.operator("pliant.toggle_tube", depress=tubes.of(obj) is not None)
        fields(layout, context.scene.pliant, "ground")
        if rig and rig.is_baked:
            say(layout, context, describing.missing(context.scene, obj), "ERROR")
        else:
            self._draw_status(context, obj, rig)

    def _draw_status(self, context: Any, obj: Any, rig: Rig | None) -> None:
        layout, scene = self.layout, context.scene
        errors = [*describing.missing(scene, obj), *(live.errors(scene, rig) if rig else ())]
        messages = [*characters.notes(obj), *(live.messages(scene) if rig else ())]
        estimate = estimates.latest(scene, obj)
        if isinstance(estimate, str):
            errors.append(estimate)
        elif estimate:
            column = layout.column(align=True)
            column.scale_y = 0.8
            tets = f", {estimate.tets:,} tets" if estimate.tets else ""
            column.label(text=f"About {estimate.nodes:,} nodes{tets}")
            if size := estimate.resolution:
                cell = bpy.utils.units.to_string("METRIC", "LENGTH", size, precision=2)
                automatic = "" if obj.pliant.resolution else " (automatic)"
                is_exact = scene.pliant.solver == "FINAL" and obj.pliant.meshing == "CONFORMING"
                column.label(text=f"{'Edges' if is_exact else 'Cells'} of {cell}{automatic}")
            column.label(text=f"Substeps a frame: {estimate.substeps:,}")
            milliseconds, memory = 1e3 * estimate.seconds_a_frame, megabytes(estimate.memory)
            column.label(text=f"About {milliseconds:,.1f} ms a frame, {memory}")
            if estimate.message and not (rig and live.player(scene).run):
                messages.append(estimate.message)
        say(layout, context, dict.fromkeys(errors), "ERROR")
        draw_faults(layout, context, errors)
        say(layout, context, messages, "INFO")
        if rig and not scene.render.use_lock_interface:
            say(
                layout,
                context,
                ["Rendering Live can crash unless the interface is locked."],
                "ERROR",
            )
            layout.prop(scene.render, "use_lock_interface")


class _BodyPanel(Panel):
    bl_parent_id = "PLIANT_PT_body"
    bl_options = {"DEFAULT_CLOSED"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _kind(context) not in (None, "COLLIDER")


class PLIANT_PT_material(_BodyPanel):
    bl_label = "Material"

    def draw(self, context: Any) -> None:
        _settings(self.layout, context, *MATERIAL)


class PLIANT_PT_motion(_BodyPanel):
    bl_label = "Motion and Contact"

    def draw(self, context: Any) -> None:
        _settings(self.layout, context, *MOTION, *CONTACT)


class PLIANT_PT_pins(_BodyPanel):
    bl_label = "Pins"

    def draw(self, context: Any) -> None:
        obj, body = context.object, context.object.pliant
        column = fields(self.layout, body, "fixed").column()
        if not describing.has_pins(members.kind_of(context.scene, obj)):
            return
        column.active = not body.fixed
        column.prop_search(body, "pin_group", obj, "vertex_groups")
        for index, entry in enumerate(body.more_pin_groups):
            row = column.row(align=True)
            row.use_property_decorate = False
            row.prop_search(entry, "name", obj, "vertex_groups", text="And")
            row.operator("pliant.pin_group_remove", text="", icon="REMOVE").index = index
        column.operator("pliant.pin_group_add", icon="ADD")
        column.prop(body, "pin_threshold", text="Threshold")
        column.prop(body, "pins_follow", text="Follow Animation")


class PLIANT_PT_scene(Panel):
    bl_label = "Scene"
    bl_options = {"DEFAULT_CLOSED"}

    def draw(self, context: Any) -> None:
        layout, scene = self.layout, context.scene
        layout.prop(scene.pliant, "ground")
        ground = fields(layout, scene.pliant, "ground_height", "ground_friction")
        ground.active = scene.pliant.ground
        fields(layout, scene, "use_gravity", "gravity")
        if properties.metres_a_unit(scene) != 1 and gravity.is_untouched(scene):
            note = "Until you change it, gravity is Earth's 9.81 m/s² at any Unit Scale."
            say(layout, context, [note], "INFO")
        fields(layout, scene.pliant, "quasistatic")
        fields(layout, scene.pliant, "substeps", "substep_budget", "node_budget", "cache_limit")
        fields(layout, scene.pliant, "strict_start")
        if run := live.player(scene).run:
            frames = f"{run.cached[0]} to {run.cached[-1]}"
            layout.label(text=f"Cached: {frames}, {megabytes(run.size)}")


CLASSES = (PLIANT_PT_body, PLIANT_PT_material, PLIANT_PT_motion, PLIANT_PT_pins, PLIANT_PT_scene)
