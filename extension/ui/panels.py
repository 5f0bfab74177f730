"""The Pliant tab of the 3D viewport's sidebar."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

import bpy

from ..bake import attachment
from ..bake.take_panels import draw_lock
from ..bodies import estimates
from ..controls import wording
from ..controls.fault_buttons import draw_faults
from ..controls.widgets import (
    Panel,
    beside,
    count,
    duration,
    facts,
    fields,
    megabytes,
    say,
    weights,
)
from ..export import gravity, members, scene_export, stand_ins
from ..geometry import grooms, weight_names
from ..live import drag_session, manager, warmup
from ..live.prepare_batch import Batch
from ..playback import tubes
from ..playback.helper_objects import Rig, rigs_in
from ..props import constraints, features, setting_values, sources
from ..recipes.register import draw_recipes
from . import status
from .range_panel import PLIANT_PT_range
from .source_buttons import draw_source

if TYPE_CHECKING:
    from pliant import Estimate

# Each panel shows those of its settings that apply to the body's kind.
MAIN = ("young", "damping", "resolution", "thickness", "radius")
FABRIC = ("fabric_stretch", "fabric_bend", "friction")  # A cloth leads with these, and its weight.
MATERIAL = ("density", "mass", "poisson", "rigidity", "bending_young", "bending_poisson",
            "shear_young", "shear_poisson", "stretch_stiffening", "keep_bends", "yield_stretch",
            "yield_angle", "centre_of_mass", "inertia")  # fmt: skip
LAUNCH = ("start_frame", "velocity", "angular_velocity")  # A start state replaces these.
MOTION = ("air_drag", "gravity_scale", "field_scale")
DRIVE = ("drive_strength", "turn_strength")
CONTACT = (
    "friction",
    "bounce",
    "collides",
    "self_contact",
    "simplify",
    "collision_offset",
    "contact_material",
    "contact_group",
)


def _kind(context: Any) -> str | None:
    """The active object's, if it is a mesh or a collider."""
    obj, scene = context.object, context.scene
    is_ours = obj and (obj.type == "MESH" or members.is_collider(scene, obj))
    return members.kind_of(scene, obj) if is_ours and not stand_ins.is_source(scene, obj) else None


def _settings(layout: Any, context: Any, *names: str) -> None:
    applying = setting_values.settings_for(members.kind_of(context.scene, context.object))
    fields(layout, context.object.pliant, *(name for name in names if name in applying))


def _friction_group(layout: Any, obj: Any) -> None:
    weights(fields(layout, obj.pliant), obj.pliant, "friction_group", "Friction Group")


class PLIANT_PT_status(Panel):
    bl_label = "Status"
    bl_options = {"HIDE_HEADER"}

    def draw(self, context: Any) -> None:
        layout, scene = self.layout, context.scene
        if Batch.current:
            share, text = Batch.current.progress
            layout.progress(factor=share, text=f"{text} (Esc cancels)")
        elif (compiled := warmup.progress()) is not None:
            layout.progress(factor=compiled, text="Compiling kernels")
        if compiling := warmup.status():
            facts(layout, [compiling])
        is_source = bool(context.object) and stand_ins.is_source(scene, context.object)
        offers_prepare = is_source or _kind(context) not in (None, "COLLIDER")
        size, pace, icon = status.status_of(scene, offers_prepare=offers_prepare)
        column = layout.box().column(align=True)  # A panel with no header has no backdrop.
        column.alert, column.scale_y = icon == "ERROR", 0.8
        column.label(text=size, icon=icon)
        column.label(text=pace, icon="BLANK1")
        if attachment.is_attached(scene) and (warned := attachment.warnings(scene)):
            column.label(
                text=f"{count(len(wording.for_panel(warned)), 'warning')} under Bake", icon="INFO"
            )
        if drag_session.is_armed() or rigs_in(scene.objects):
            layout.operator("pliant.drag", icon="VIEW_PAN", depress=drag_session.is_armed())


def _estimated(scene: Any, obj: Any, estimate: "Estimate") -> Iterator[str]:
    tets = f", {estimate.tets:,} tets" if estimate.tets else ""
    yield f"About {count(estimate.nodes, 'node')}{tets}"
    if size := estimate.resolution:
        cell = bpy.utils.units.to_string("METRIC", "LENGTH", size, precision=2)
        automatic = "" if obj.pliant.resolution else " (automatic)"
        is_exact = scene.pliant.solver == "FINAL" and obj.pliant.meshing == "CONFORMING"
        yield f"{'Edges' if is_exact else 'Cells'} of {cell}{automatic}"
    yield f"{count(estimate.substeps, 'substep')}, {megabytes(estimate.memory)}"
    yield f"About {duration(estimate.seconds_a_frame)} a frame in {scene.pliant.solver.title()}"


class PLIANT_PT_body(Panel):
    bl_label = "Body"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return not (context.object and constraints.is_constraint(context.object))

    def draw(self, context: Any) -> None:
        layout, obj, kind = self.layout, context.object, _kind(context)
        if obj and obj.type == "CURVE":
            layout.operator("pliant.rod_from_curve", icon="CURVE_DATA")
        if kind == "COLLIDER":
            self._draw_collider(context, obj)
        elif kind:
            self._draw_body(context, obj, kind)
        elif grooms.is_groom(obj):
            draw_source(layout, context)
        elif obj and members.can_collide(obj):
            draw_source(layout, context)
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
        holding = ["break_distance"] * obj.pliant.sticky
        _settings(layout, context, "shape", CONTACT[0])
        is_mesh = obj.type == "MESH" and obj.pliant.shape == "MESH"
        if is_mesh and (obj.pliant.friction_group or weight_names.offered(obj)):
            _friction_group(layout, obj)
        _settings(layout, context, "sticky", *holding, "bounce")
        if isinstance(refusal := estimates.latest(context.scene, obj), str):
            notes.append(refusal)
        if obj.type == "EMPTY" and obj.pliant.shape != "MESH" and obj.empty_display_size != 1:
            notes.append("Only its scale sizes the shape. Set its display size to 1 to see it.")
        if (run := manager.player(context.scene).run) and run.failure:
            say(layout, context, [run.failure], "ERROR")
        say(layout, context, notes, "INFO")
        draw_faults(layout, context, notes)

    def _draw_body(self, context: Any, obj: Any, kind: str) -> None:
        layout, rig = self.layout, Rig.of(obj)
        row = layout.row(align=True)
        row.scale_y = 1.4
        row.operator("pliant.prepare", icon="MOD_SOFT").starting_values = True
        if rig or obj.pliant.kind != "NONE":
            row.operator("pliant.remove", icon="X")
        fields(layout, obj.pliant, "kind")
        draw_recipes(layout, context)
        if kind == "CLOTH":
            weight = "mass" if obj.pliant.is_property_set("mass") else "fabric_weight"
            fields(layout, obj.pliant, weight, *FABRIC)
        else:
            _settings(layout, context, *MAIN)
        if (kind == "ROD" and not sources.groom_of(obj)) or tubes.of(obj):
            beside(layout, "").operator("pliant.toggle_tube", depress=tubes.of(obj) is not None)
        if kind != "CLOTH":  # Its four measures take the room, and the Scene panel has this too.
            fields(layout, context.scene.pliant, "ground")
        if rig and rig.is_baked:
            draw_lock(layout, context, obj)
            say(layout, context, scene_export.missing(context.scene, obj), "ERROR")
        else:
            self._draw_status(context, obj, rig)

    def _draw_status(self, context: Any, obj: Any, rig: Rig | None) -> None:
        layout, scene = self.layout, context.scene
        errors = [*scene_export.missing(scene, obj), *(manager.errors(scene, rig) if rig else ())]
        messages = [*features.notes(obj), *features.start_notes(scene, obj)]
        messages += manager.messages(scene) if rig else ()
        if rig and not obj.pliant.live:
            messages.append("Live is off for it, under Motion and Contact.")
        estimate = estimates.latest(scene, obj)
        if isinstance(estimate, str):
            errors.append(estimate)
        elif estimate:
            facts(layout.box(), _estimated(scene, obj, estimate))
            if estimate.message and not (rig and manager.player(scene).run):
                messages.append(estimate.message)
        else:  # It keeps the estimate's room, so that nothing moves under the mouse.
            waiting = "Estimating" if warmup.is_ready([obj]) else "Waiting for the kernels"
            if context.screen.is_animation_playing:
                waiting = "Stop playing for an estimate"
            facts(layout.box(), [waiting, "", "", *[""] * (_kind(context) == "SOLID")])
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
        _settings(self.layout, context, *MAIN * (_kind(context) == "CLOTH"), *MATERIAL)


class PLIANT_PT_motion(_BodyPanel):
    bl_label = "Motion and Contact"

    def draw(self, context: Any) -> None:
        layout, body, rig = self.layout, context.object.pliant, Rig.of(context.object)
        if rig and not rig.is_baked:
            fields(layout, body, "live")
        if not body.fixed:
            _settings(layout, context, "driven", *(DRIVE if body.driven else ()))
            if body.start_state:
                row = beside(layout, "Start State")
                row.operator("pliant.clear_start_state", text="Clear", icon="X").only_active = True
            _settings(layout, context, *(() if body.start_state else LAUNCH), *MOTION)
            layout.separator()
        shown = FABRIC if _kind(context) == "CLOTH" else ()
        _settings(layout, context, *(name for name in CONTACT[:1] if name not in shown))
        _friction_group(layout, context.object)
        _settings(layout, context, *CONTACT[1:])


class PLIANT_PT_collider_contact(_BodyPanel):
    bl_label = "Contact"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return _kind(context) == "COLLIDER"

    def draw(self, context: Any) -> None:
        _settings(self.layout, context, *CONTACT[2:])


class PLIANT_PT_pins(_BodyPanel):
    bl_label = "Pins"

    def draw(self, context: Any) -> None:
        obj, body = context.object, context.object.pliant
        column = fields(self.layout, body, "fixed")
        if body.fixed or not scene_export.has_pins(members.kind_of(context.scene, obj)):
            return
        weights(column, body, "pin_group", "Pin Group")
        for index, entry in enumerate(body.more_pin_groups):
            row = column.row(align=True)
            weights(row, entry, "name", "And")
            row.operator("pliant.pin_group_remove", text="", icon="REMOVE").index = index
        beside(column, "").operator("pliant.pin_group_add", icon="ADD")
        fields(column, body, "pin_threshold", "pins_follow")


class PLIANT_PT_scene(Panel):
    bl_label = "Scene"
    bl_options = {"DEFAULT_CLOSED"}
    bl_order = 2

    def draw(self, context: Any) -> None:
        layout, scene, world = self.layout, context.scene, context.scene.pliant
        fields(layout, world, "ground", *("ground_height", "ground_friction") * world.ground)
        fields(layout, scene, "use_gravity", *["gravity"] * scene.use_gravity)
        if setting_values.metres_a_unit(scene) != 1 and gravity.is_untouched(scene):
            note = "Until you change it, gravity is Earth's 9.81 m/s² at any Unit Scale."
            say(layout, context, [note], "INFO")
        fields(layout, world, "air_density", "contact_distance", "substeps", "node_budget")
        fields(layout, world, "quasistatic", "strict_start", "readings")


class PLIANT_PT_live(Panel):
    bl_label = "Live Solver"
    bl_parent_id = "PLIANT_PT_scene"

    def draw(self, context: Any) -> None:
        layout, world = self.layout, context.scene.pliant
        if not world.quasistatic:  # That is solved by Final's method.
            fields(layout, world, "device", *["substep_budget"] * (not world.substeps))
        fields(layout, world, "cache_limit")
        if run := manager.player(context.scene).run:
            layout.label(text=f"Cached: {run.cached[0]} to {run.cached[-1]}, {megabytes(run.size)}")


CLASSES = (
    PLIANT_PT_status, PLIANT_PT_body, PLIANT_PT_material, PLIANT_PT_motion, PLIANT_PT_pins,
    PLIANT_PT_collider_contact, PLIANT_PT_scene, PLIANT_PT_range, PLIANT_PT_live,
)  # fmt: skip
