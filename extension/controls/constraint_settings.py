"""`object.pliant_constraint`, which makes an Empty a constraint."""

from dataclasses import replace
from typing import Any

import bpy
from bpy import props

import pliant
from pliant.scene.constraint import ConstraintKind
from pliant.scene.settings import settings_of

from ..export import members
from ..props import constraints
from .overridable import overridable
from .property_groups import items_of, property_of

_DECLARED = settings_of(pliant.Constraint)
_LINEAR_UNITS = dict.fromkeys(constraints.LINEAR, "m") | {"max_speed": "m/s"}
_ANGULAR_UNITS = dict.fromkeys(constraints.LINEAR, "degrees") | {
    "max_speed": "degrees/s",
    "target": "degrees, degrees/s, N m or N",
}


def _changed(group: Any, _context: Any) -> None:
    """Blender reports no edit to an object that is disabled, so its scenes are tagged too."""
    for block in (group.id_data, *group.id_data.users_scene):
        block.update_tag()


def _setting(name: str, unit: str | None) -> Any:
    field = property_of(name, replace(_DECLARED[name], unit=unit or _DECLARED[name].unit))
    field.keywords["update"] = _changed
    if (unit or _DECLARED[name].unit).startswith("degrees"):
        field.keywords.update(precision=1, step=100)
    return field


def _pointer(name: str, title: str, about: str, offers: Any) -> dict[str, Any]:
    def chosen(joint: Any, context: Any) -> None:
        constraints.note_name(joint, name)
        _changed(joint, context)

    pointer = props.PointerProperty(
        name=title, description=about, type=bpy.types.Object, poll=offers, update=chosen
    )
    return {name: pointer, f"{name}_name": props.StringProperty(options={"HIDDEN"})}


def _can_be_joined(_joint: Any, obj: Any) -> bool:
    return members.can_collide(obj)


def _can_lead(joint: Any, obj: Any) -> bool:
    return obj != joint.id_data and constraints.can_mimic(obj.pliant_constraint)


class PliantLinear(bpy.types.PropertyGroup):
    __annotations__ = overridable({n: _setting(n, unit) for n, unit in _LINEAR_UNITS.items()})


class PliantConstraint(bpy.types.PropertyGroup):
    __annotations__ = overridable(
        {
            **{name: _setting(name, _ANGULAR_UNITS.get(name)) for name in constraints.SETTINGS},
            "kind": props.EnumProperty(
                name="Kind",
                description=_DECLARED["kind"].description,
                items=items_of(["none", *ConstraintKind], "constraint"),
                options=set(),
                update=_changed,
            ),
            "enabled": props.BoolProperty(
                name="Enabled",
                description="Off, it holds nothing. Hiding it does not turn it off",
                default=True,
                options=set(),
                update=_changed,
            ),
            **_pointer("first", "Body", "The body that it holds", _can_be_joined),
            **_pointer(
                "second", "To", "Another body, or a collider. With none, the world", _can_be_joined
            ),
            **_pointer(
                "mimic",
                "Follows",
                "A hinge or a slider to which it is geared, both ways. It then has no limits, "
                "friction or motor of its own",
                _can_lead,
            ),
            "other_location": props.FloatVectorProperty(
                name="Other End",
                description="The spring's second end, in the Empty's own space. At 0, both ends "
                "are at the Empty, and it pulls them back from every side",
                subtype="TRANSLATION",
                options=set(),
                update=_changed,
            ),
            "linear": props.PointerProperty(type=PliantLinear),
            "format_version": props.IntProperty(options={"HIDDEN"}),
        }
    )


CLASSES = (PliantLinear, PliantConstraint)


def attach() -> None:
    bpy.types.Object.pliant_constraint = props.PointerProperty(
        type=PliantConstraint, override={"LIBRARY_OVERRIDABLE"}
    )


def detach() -> None:
    del bpy.types.Object.pliant_constraint
