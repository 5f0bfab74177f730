"""Sliders that show and set a controller's channel. They store nothing themselves.

A slider's range belongs to its property, so each range in use gets a property of its own.
"""

import math
from typing import Any

import bpy

from ..export.robot_parts import Joint
from ..window.redraw import redraw_sidebars

_Range = tuple[bool, float, float]  # Whether it slides, and its limits.
_named: dict[_Range, str | None] = {}  # None until it is registered.


def _get(stored: Any) -> float:
    return Joint(stored.id_data).value


def _set(stored: Any, value: float) -> None:
    if (joint := Joint(stored.id_data)).is_free and math.isfinite(value):
        joint.move(value)


def _declared(slides: bool, **limits: float) -> Any:
    return bpy.props.FloatProperty(
        name="Position" if slides else "Angle",
        description="Where the joint is aimed. It stops at the joint's limits",
        subtype="DISTANCE" if slides else "ANGLE",
        precision=4 if slides else 1,
        step=0.1 if slides else 100,
        options=set(),
        get=_get,
        set=_set,
        **limits,
    )


def _owner() -> Any:
    return bpy.types.PropertyGroup.bl_rna_get_subclass_py("PliantJoint")


def _register() -> None:
    for number, (slides, lower, upper) in enumerate(_named):
        if not _named[slides, lower, upper]:
            name = _named[slides, lower, upper] = f"slider_{number}"
            setattr(_owner(), name, _declared(slides, soft_min=lower, soft_max=upper))
    redraw_sidebars()


def draw(layout: Any, joint: Joint) -> None:
    """A plain field stands in for a moment, because nothing can be registered while drawing."""
    wanted = (joint.slides, *joint.limits)
    if wanted not in _named and 0 < wanted[2] - wanted[1] < math.inf:
        _named[wanted] = None
        if not bpy.app.timers.is_registered(_register):
            bpy.app.timers.register(_register, persistent=True)
    own = _named.get(wanted)
    name = own or ("position" if joint.slides else "angle")
    layout.prop(joint.stored, name, text=joint.name, slider=bool(own), translate=False)


def attach() -> None:
    """As annotations these would outlive `detach`, and Blender 4.2 would crash at exit."""
    _owner().angle, _owner().position = _declared(slides=False), _declared(slides=True)


def detach() -> None:
    if bpy.app.timers.is_registered(_register):
        bpy.app.timers.unregister(_register)
    for name in ("angle", "position", *filter(None, _named.values())):
        delattr(_owner(), name)
    _named.clear()
