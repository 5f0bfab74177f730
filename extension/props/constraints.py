"""Which Empties are constraints, which settings each uses, and what their values mean.

A Blender property has one unit. So a slider's and a spring's lengths and speeds are held apart,
under `linear`, and a change of kind never reads an angle as a length.
"""

from typing import Any

import pliant
from pliant.scene.settings import settings_of

from ..compat import every_curve
from .setting_values import as_typed

PATH = "pliant_constraint"
_FROM_OBJECTS = ("name", "kind", "location", "axis", "other_location", "mimic")
SETTINGS = {n: each for n, each in settings_of(pliant.Constraint).items() if n not in _FROM_OBJECTS}
LINEAR = ("start", "lower", "upper", "rest", "target", "max_speed")
POINTERS = ("first", "second", "mimic")
_RESISTANCE = ("friction", "damping", "stiffness", "rest")
_MOTOR = ("motor", "target", "max_effort", "max_speed")


def is_constraint(obj: Any) -> bool:
    return obj.type == "EMPTY" and obj.pliant_constraint.kind != "NONE"


def acting(scene: Any) -> list[Any]:
    """Hidden ones too, as with colliders."""
    return [obj for obj in scene.objects if is_constraint(obj) and obj.pliant_constraint.enabled]


def label(obj: Any) -> str:
    return f'constraint "{obj.name_full.strip()}"'


def is_linear(joint: Any) -> bool:
    return joint.kind in ("SLIDER", "SPRING")


def has_length(joint: Any) -> bool:
    """Whether it is a spring with two ends."""
    return joint.kind == "SPRING" and any(joint.other_location)


def can_mimic(joint: Any) -> bool:
    return joint.kind in ("HINGE", "SLIDER")


def is_mimic(joint: Any) -> bool:
    return can_mimic(joint) and bool(joint.mimic or joint.mimic_name)


def in_use(joint: Any) -> list[str]:
    """The settings that make a difference to it as it is set up."""
    idle = ["lower", "upper", *_RESISTANCE, *_MOTOR] if is_mimic(joint) else ["mimic_ratio"]
    if joint.kind == "SPRING" and not has_length(joint):
        idle += ["lower", "upper", "rest", *_MOTOR]
    if joint.motor == "OFF":
        idle += _MOTOR[1:]
    applying = (n for n, s in SETTINGS.items() if not s.kinds or joint.kind.lower() in s.kinds)
    return [name for name in applying if name not in idle]


def _is_length(joint: Any, name: str) -> bool:
    """Or a speed."""
    return is_linear(joint) and name in LINEAR and (name, joint.motor) != ("target", "TORQUE")


def holder(joint: Any, name: str) -> Any:
    """The group whose property of that name counts."""
    return joint.linear if _is_length(joint, name) else joint


def path_of(joint: Any, name: str) -> str:
    return f"{PATH}.{'linear.' * _is_length(joint, name)}{name}"


def animated(obj: Any) -> set[str]:
    """The paths of the settings that have keys or drivers."""
    return {curve.data_path for curve in every_curve(obj) if curve.data_path.startswith(PATH)}


def given(obj: Any) -> list[str]:
    """Those in use, less those that are left to Pliant."""
    joint, keyed = obj.pliant_constraint, animated(obj)
    return [
        name
        for name in in_use(joint)
        if SETTINGS[name].default is not None
        or holder(joint, name).is_property_set(name)
        or path_of(joint, name) in keyed
    ]


def value(joint: Any, name: str, metres: float) -> Any:
    """As the library takes it."""
    held = getattr(holder(joint, name), name)
    if not isinstance(held, float):
        return held
    is_scaled = _is_length(joint, name) or SETTINGS[name].unit == "m"
    return as_typed(held) * (metres if is_scaled else 1)


def note_name(joint: Any, pointer: str) -> None:
    """Blender empties a pointer to an object that is deleted, so its name is kept beside it."""
    target = getattr(joint, pointer)
    if (name := target.name if target else "") != getattr(joint, f"{pointer}_name"):
        setattr(joint, f"{pointer}_name", name)


def renew_names(scene: Any) -> None:
    """A rename or a duplicate changes what a pointer names, and Blender calls nothing."""
    for obj in filter(is_constraint, scene.objects):
        for pointer in () if obj.library or obj.override_library else POINTERS:
            if getattr(obj.pliant_constraint, pointer):
                note_name(obj.pliant_constraint, pointer)
