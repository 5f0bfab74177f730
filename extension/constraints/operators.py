"""Add Constraint, and the small buttons beside a constraint's settings."""

from typing import Any

import bpy
from mathutils import Vector

from pliant import InputError
from pliant.scene.constraint import SPRING_STIFFNESS, ConstraintKind

from ..controls import wording
from ..controls.property_groups import items_of
from ..export import joints, members
from ..export.constraint_empties import EmptyJoint
from ..props import constraints, setting_values, time_range
from ..window.selection import select_only
from . import placing

_MARKERS = {"FIXED": "PLAIN_AXES", "SPRING": "PLAIN_AXES"}
# What a setting starts as when it is no longer left to Pliant. The others start as 0.
_STARTS = {"swing": 45, "max_effort": 100, "break_force": 1000, "break_torque": 100}
_TURN, _TURN_SPEED = 45, 360  # Degrees, and degrees a second.


def _chosen(context: Any) -> list[Any]:
    """Of the selection, what could be joined. An Empty counts only as a collider."""
    return [
        obj
        for obj in context.selected_objects
        if members.can_collide(obj)
        and (obj.type != "EMPTY" or members.is_collider(context.scene, obj))
    ]


def _pairs(context: Any) -> list[tuple[Any, Any]]:
    """Each is joined to the selection's one collider, or else to the active object."""
    found = sorted(_chosen(context), key=lambda obj: obj.name)
    if len(found) == 1:
        return [(found[0], None)]
    colliders = [obj for obj in found if members.is_collider(context.scene, obj)]
    active = context.object if context.object in found else found[-1]
    base = colliders[0] if len(colliders) == 1 else active
    return [(obj, base) for obj in found if obj != base]


class PLIANT_OT_add_constraint(bpy.types.Operator):
    """Join the selected bodies to the active one, or tie a single body to the world"""

    bl_idname = "pliant.add_constraint"
    bl_label = "Add Constraint"
    bl_options = {"REGISTER", "UNDO"}
    __annotations__ = {
        "kind": bpy.props.EnumProperty(
            name="Kind",
            description="How the bodies may move",
            items=items_of(ConstraintKind, "constraint"),
        ),
        "place": bpy.props.EnumProperty(
            name="Place",
            description="Where the joint goes",
            items=[
                ("BETWEEN", "Between", "Where the bodies meet, or at a single body's origin"),
                ("CURSOR", "3D Cursor", "At the 3D cursor, and turned as it is"),
            ],
        ),
    }

    @classmethod
    def poll(cls, context: Any) -> bool:
        is_editing = context.mode != "OBJECT"
        cls.poll_message_set("Switch to Object Mode" if is_editing else "Select one or two bodies")
        return not is_editing and bool(_chosen(context))

    def execute(self, context: Any) -> set[str]:
        scene = context.scene
        if scene.frame_current != time_range.first(scene):  # A joint is placed on that frame.
            scene.frame_set(time_range.first(scene))
        context.view_layer.update()
        made = [self._add(context, *pair) for pair in _pairs(context)]
        context.view_layer.update()
        select_only(made[0])
        refusals = []
        for obj in made:
            obj.select_set(True)
            try:
                joints.links(scene, EmptyJoint(obj))
            except InputError as error:
                refusals.append(str(error))
        for text in wording.for_report(self, refusals):
            self.report({"WARNING"}, text)
        return {"FINISHED"}

    def _add(self, context: Any, first: Any, second: Any) -> Any:
        obj, cursor = bpy.data.objects.new(self.kind.title(), None), context.scene.cursor
        context.collection.objects.link(obj)
        obj.empty_display_type, obj.show_in_front = _MARKERS.get(self.kind, "SINGLE_ARROW"), True
        obj.empty_display_size = placing.size([*filter(None, (first, second))])
        joint = obj.pliant_constraint
        joint.kind, joint.first, joint.second = self.kind, first, second
        joint.format_version = setting_values.FORMAT_VERSION
        if self.kind == "SPRING":
            obj.location = placing.centre(first)
            end = Vector(placing.centre(second)) if second else obj.location
            span = (cursor.location if self.place == "CURSOR" else end) - obj.location
            obj.rotation_euler = span.to_track_quat("Z", "Y").to_euler()
            joint.other_location = (0, 0, span.length)
        elif self.place == "CURSOR":
            obj.matrix_basis = cursor.matrix
        else:
            obj.location = (
                placing.between(first, second) if second else first.matrix_world.translation
            )
        return obj


def _starting_value(obj: Any, name: str) -> Any:
    """One that holds in the pose as it is."""
    joint = obj.pliant_constraint
    is_linear = constraints.is_linear(joint)
    start = constraints.holder(joint, "start").start if constraints.can_mimic(joint) else 0
    if constraints.has_length(joint):
        start = (obj.matrix_world.to_3x3() @ joint.other_location).length
    reach = obj.empty_display_size if is_linear else _TURN
    starts = {
        "lower": max(start - reach, 0) if joint.kind == "SPRING" else start - reach,
        "upper": start + reach,
        "rest": start,
        "target": start if joint.motor == "POSITION" else 0,
        "max_speed": 1 if is_linear else _TURN_SPEED,
        "stiffness": SPRING_STIFFNESS if is_linear else 1,
        "contact": joint.kind != "SPRING",
    }
    return (_STARTS | starts)[name]


class _OnConstraint(bpy.types.Operator):
    bl_options = {"UNDO", "INTERNAL"}

    @classmethod
    def poll(cls, context: Any) -> bool:
        cls.poll_message_set("Select a constraint")
        return context.object is not None and constraints.is_constraint(context.object)


class PLIANT_OT_toggle_constraint_setting(_OnConstraint):
    """Switch between a value of your own and none"""

    bl_idname = "pliant.toggle_constraint_setting"
    bl_label = "Set or Unset"
    __annotations__ = {"setting": bpy.props.StringProperty()}

    @classmethod
    def description(cls, _context: Any, options: Any) -> str:
        setting = constraints.SETTINGS.get(options.setting)
        return f"{setting.description}. {cls.__doc__}" if setting else ""

    def execute(self, context: Any) -> set[str]:
        obj, name = context.object, self.setting
        if name not in constraints.SETTINGS or constraints.SETTINGS[name].default is not None:
            self.report({"ERROR"}, f'"{name}" is not a setting that can be left unset.')
            return {"CANCELLED"}
        if constraints.path_of(obj.pliant_constraint, name) in constraints.animated(obj):
            self.report({"ERROR"}, f"{setting_values.label(name)} is animated. Clear that first.")
            return {"CANCELLED"}
        group = constraints.holder(obj.pliant_constraint, name)
        if group.is_property_set(name):
            group.property_unset(name)
            obj.update_tag()
            context.scene.update_tag()
        else:
            setattr(group, name, _starting_value(obj, name))
        return {"FINISHED"}


class PLIANT_OT_clear_constraint_missing(_OnConstraint):
    """Forget the objects that this constraint names and that were deleted"""

    bl_idname = "pliant.clear_constraint_missing"
    bl_label = "Clear Missing"

    def execute(self, context: Any) -> set[str]:
        joint = context.object.pliant_constraint
        for pointer in constraints.POINTERS:
            if not getattr(joint, pointer):
                setattr(joint, pointer, None)
        return {"FINISHED"}


CLASSES = (
    PLIANT_OT_add_constraint, PLIANT_OT_toggle_constraint_setting,
    PLIANT_OT_clear_constraint_missing,
)  # fmt: skip
