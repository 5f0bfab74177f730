"""The Constraint panel."""

from typing import Any

from pliant import InputError

from ..controls.widgets import Panel, beside, fields, say
from ..export import joints, members, robot_parts
from ..export.constraint_empties import EmptyJoint
from ..live import manager
from ..live.start_scene import is_live
from ..playback.helper_objects import Rig
from ..props import constraints, setting_values, time_range

# Each setting's caption, and its unit where it turns and where it slides. Blender writes lengths.
_CAPTIONS = {
    "start": ("Starts At", "°", ""),
    "lower": ("Lower", "°", ""),
    "upper": ("Upper", "°", ""),
    "swing": ("Swing", "°", ""),
    "friction": ("Friction", "N m", "N"),
    "damping": ("Damp.", "N m s", "N s/m"),
    "stiffness": ("Stiffness", "N m", "N/m"),
    "rest": ("Rest", "°", ""),
    "max_effort": ("Effort", "N m", "N"),
    "max_speed": ("Top Speed", "°/s", ""),
    "mimic_ratio": ("Ratio", "", ""),
    "break_force": ("Force", "N", "N"),
    "break_torque": ("Torque", "N m", "N m"),
    "contact": ("Collide", "", ""),
    "radius": ("Grip Radius", "", ""),
}
_TARGETS = {
    "POSITION": ("Target", "°", ""),
    "VELOCITY": ("Target", "°/s", "/s"),
    "TORQUE": ("Target", "N m", "N"),
}
# What a setting that is unset stands for, where that is not "Automatic".
_UNSET = {
    **dict.fromkeys(("lower", "upper", "swing", "max_speed"), "No Limit"),
    **dict.fromkeys(("break_force", "break_torque"), "Never"),
    **dict.fromkeys(("rest", "target"), "As It Starts"),
}


def caption(joint: Any, name: str) -> str:
    known = _CAPTIONS | {"target": _TARGETS.get(joint.motor, ("", "", ""))}
    text, *units = known.get(name, (setting_values.label(name), "", ""))
    if joint.kind == "BALL" and name in ("lower", "upper"):
        text = f"Twist {'From' if name == 'lower' else 'To'}"
    unit = units[constraints.is_linear(joint)]
    return f"{text} ({unit})" if unit else text


def _unset(joint: Any, name: str) -> str:
    if name == "stiffness" and joint.kind != "SPRING":
        return "None"
    if name == "target" and joint.motor != "POSITION":
        return "None"
    return _UNSET.get(name, "Automatic")


def _settings(layout: Any, obj: Any, *names: str) -> None:
    """Those that it uses."""
    joint = obj.pliant_constraint
    column, given = fields(layout, joint), constraints.given(obj)
    for name in filter(constraints.in_use(joint).__contains__, names):
        group, text = constraints.holder(joint, name), caption(joint, name)
        if constraints.SETTINGS[name].default is not None:
            column.prop(group, name, text=text)
            continue
        row, look = beside(column, text), {"text": _unset(joint, name)}
        if name in given:
            is_switch = isinstance(value := getattr(group, name), bool)
            row.prop(group, name, text=("On" if value else "Off") * is_switch, toggle=is_switch)
            look = {"text": "", "icon": "X"}
        row.operator("pliant.toggle_constraint_setting", **look).setting = name


def _pointer(layout: Any, joint: Any, name: str) -> None:
    row = fields(layout, joint).row(align=True)
    row.prop(joint, name, placeholder="The world" if name == "second" else "")
    if getattr(joint, f"{name}_name") and not getattr(joint, name):
        row.operator("pliant.clear_constraint_missing", text="", icon="X")


def _active(context: Any) -> Any:
    obj = context.object
    return obj if obj and constraints.is_constraint(obj) else None


def _is_plain_empty(scene: Any, obj: Any) -> bool:
    is_robots = robot_parts.is_root(obj) or robot_parts.is_controller(obj)
    return obj.type == "EMPTY" and not (is_robots or members.is_collider(scene, obj))


def problems(scene: Any, obj: Any) -> tuple[list[str], list[str]]:
    """Why a bake would refuse it, and why Live does not play it."""
    joint = EmptyJoint(obj)
    try:
        ends, _ = joints.links(scene, joint)
        if time_range.is_at_start(scene) or not obj.animation_data:
            joints.describe(joint, None, setting_values.metres_a_unit(scene))
    except InputError as error:
        return [str(error)], []
    rigs = {end: Rig.of(end) for end in ends if members.is_body(end)}
    notes = [
        f'Live leaves it out until you prepare "{end.name}"{", and turn its Live on" * bool(rig)}.'
        for end, rig in rigs.items()
        if not (rig and (rig.is_baked or is_live(rig)))
    ]
    run = manager.player(scene).run
    is_late = run and obj.session_uid not in run.joints and not time_range.is_at_start(scene)
    is_played = any(rig and not rig.is_baked for rig in rigs.values())
    if is_late and is_played and not notes:
        notes.append("It acts once you return to the start frame.")
    return [], notes


class PLIANT_PT_constraint(Panel):
    bl_label = "Constraint"

    @classmethod
    def poll(cls, context: Any) -> bool:
        obj = context.object
        return bool(obj) and (obj.type == "EMPTY" or members.can_collide(obj))

    def draw(self, context: Any) -> None:
        layout, obj = self.layout, _active(context)
        if not obj:
            layout.operator_menu_enum("pliant.add_constraint", "kind", icon="CONSTRAINT")
            if _is_plain_empty(context.scene, context.object):
                fields(layout, context.object.pliant_constraint, "kind")
            return
        joint = obj.pliant_constraint
        fields(layout, joint, "enabled", "kind")
        for name in ("first", "second"):
            _pointer(layout, joint, name)
        if joint.kind == "SPRING":
            fields(layout, joint, "other_location")
            _settings(layout, obj, "stiffness", "damping")
        else:
            _settings(layout, obj, *(["swing"] if joint.kind == "BALL" else ["lower", "upper"]))
        errors, notes = problems(context.scene, obj) if joint.enabled else ([], [])
        say(layout, context, errors, "ERROR")
        say(layout, context, notes, "INFO")


class _SubPanel(Panel):
    """It shows those of its `settings` that the constraint uses, if there are any."""

    bl_parent_id = "PLIANT_PT_constraint"
    bl_options = {"DEFAULT_CLOSED"}

    @staticmethod
    def settings(_kind: str) -> tuple[str, ...]:
        raise NotImplementedError

    @classmethod
    def poll(cls, context: Any) -> bool:
        joint = (obj := _active(context)) and obj.pliant_constraint
        return bool(obj) and not {*cls.settings(joint.kind)}.isdisjoint(constraints.in_use(joint))

    def draw(self, context: Any) -> None:
        obj = context.object
        _settings(self.layout, obj, *self.settings(obj.pliant_constraint.kind))


class PLIANT_PT_constraint_range(_SubPanel):
    bl_label = "Range"

    @staticmethod
    def settings(kind: str) -> tuple[str, ...]:
        return ("lower", "upper") if kind in ("BALL", "SPRING") else ("start",)


class PLIANT_PT_constraint_resistance(_SubPanel):
    bl_label = "Resistance"

    @staticmethod
    def settings(kind: str) -> tuple[str, ...]:
        return ("friction", *("damping", "stiffness") * (kind != "SPRING"), "rest")


class PLIANT_PT_constraint_motor(_SubPanel):
    bl_label = "Motor"

    @staticmethod
    def settings(_kind: str) -> tuple[str, ...]:
        return ("motor", "target", "max_effort", "max_speed")


class PLIANT_PT_constraint_gearing(_SubPanel):
    bl_label = "Gearing"

    @classmethod
    def poll(cls, context: Any) -> bool:
        return bool(obj := _active(context)) and constraints.can_mimic(obj.pliant_constraint)

    def draw(self, context: Any) -> None:
        _pointer(self.layout, context.object.pliant_constraint, "mimic")
        _settings(self.layout, context.object, "mimic_ratio")


class PLIANT_PT_constraint_breaking(_SubPanel):
    bl_label = "Breaking"

    @staticmethod
    def settings(_kind: str) -> tuple[str, ...]:
        return ("break_force", "break_torque")


class PLIANT_PT_constraint_contact(_SubPanel):
    bl_label = "Contact"

    @staticmethod
    def settings(_kind: str) -> tuple[str, ...]:
        return ("contact", "radius")


CLASSES = (
    PLIANT_PT_constraint, PLIANT_PT_constraint_range, PLIANT_PT_constraint_resistance,
    PLIANT_PT_constraint_motor, PLIANT_PT_constraint_gearing, PLIANT_PT_constraint_breaking,
    PLIANT_PT_constraint_contact,
)  # fmt: skip
