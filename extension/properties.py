"""`object.pliant` and `scene.pliant`, generated from the library's declarations of its settings."""

from collections.abc import Iterable
from typing import Any

import bpy
from bpy import props

import pliant
from pliant.scene.body import KIND
from pliant.scene.settings import Setting, settings_of
from pliant.scene.values import Choice, Integer, Number, Switch, Text, Vector

# Saved with the settings. Raise it when a saved value, or an untouched default, changes meaning.
FORMAT_VERSION = 1

_BLENDERS_OWN = {"scale", "rotation", "location", "fps", "frame_start", "frame_end", "gravity"}
_FROM_VERTEX_GROUPS = {"pins", "pin_weights"}
# Blender stores these in its own units, and shows them multiplied by the scene's Unit Scale.
_SCALED_UNITS = {"m": "LENGTH", "m/s": "VELOCITY", "m/s²": "ACCELERATION"}
_LABELS = {"young": "Stiffness", "poisson": "Poisson Ratio", "bending_young": "Bending Stiffness"}


def _exposed(owner: type) -> dict[str, Setting]:
    hidden = _BLENDERS_OWN | _FROM_VERTEX_GROUPS
    return {name: each for name, each in settings_of(owner).items() if name not in hidden}


BODY_SETTINGS, SCENE_SETTINGS = _exposed(pliant.Body), _exposed(pliant.Scene)


def _items(options: Iterable[str]) -> list[tuple[str, str, str, int]]:
    """A file saves an option's number, so it is the option's place, which the library keeps."""
    return [
        (option.upper(), option.replace("_", " ").title(), "", number)
        for number, option in enumerate(options)
    ]


def _changed(group: Any, _context: Any) -> None:
    """Blender does not by itself evaluate an object again when a script sets such a property."""
    group.id_data.update_tag()


def _property(name: str, setting: Setting) -> Any:
    allowed, unit = setting.type, _SCALED_UNITS.get(setting.unit, "NONE")
    unit_note = f". In {setting.unit}" if setting.unit and unit == "NONE" else ""
    common: dict[str, Any] = {
        "name": _LABELS.get(name, name.replace("_", " ").title()),
        "description": setting.description + unit_note,
        "options": {"ANIMATABLE"} if setting.animatable else set(),
        "update": _changed,
    }
    if setting.default is not None:
        is_choice = isinstance(allowed, Choice)
        common["default"] = setting.default.upper() if is_choice else setting.default
    match allowed:
        case Choice(options):
            return props.EnumProperty(items=_items(options), **common)
        case Text():
            return props.StringProperty(**common)
        case Switch():
            return props.BoolProperty(**common)
        case Integer(low, high):
            return props.IntProperty(min=int(low), max=int(high), **common)
        case Number(low, high):
            large = (setting.default or 0) >= 100
            drag = {"precision": 0, "step": 100} if large else {"precision": 3, "step": 1}
            return props.FloatProperty(min=low, max=high, unit=unit, **drag, **common)
        case Vector(limit):
            return props.FloatVectorProperty(
                min=-limit, max=limit, unit=unit, subtype="XYZ", **common
            )
    raise TypeError(f"The setting {name} holds {allowed}, which has no Blender property.")


def metres_a_unit(scene: Any) -> float:
    units = scene.unit_settings
    # Rounding undoes float32, so that a Unit Scale of 0.01 is exactly centimetres.
    return 1.0 if units.system == "NONE" else float(f"{units.scale_length:.7g}")


def in_si(setting: Setting, value: Any, metres: float) -> Any:
    """A property's value as the library takes it."""
    factor = metres if setting.unit in _SCALED_UNITS else 1
    if isinstance(setting.type, Vector):
        return tuple(factor * entry for entry in value)
    return factor * value if isinstance(value, float) else value


def values(group: Any, settings: dict[str, Setting], metres: float) -> dict[str, Any]:
    """A setting that leaves the choice to Pliant does so until the user touches it."""
    return {
        name: in_si(setting, getattr(group, name), metres)
        for name, setting in settings.items()
        if setting.default is not None or group.is_property_set(name)
    }


class PliantPinGroup(bpy.types.PropertyGroup):
    """Its `name` is that of a vertex group."""


def _group(name: str, settings: dict[str, Setting], **own: Any) -> type:
    fields = {key: _property(key, setting) for key, setting in settings.items()}
    fields["format_version"] = props.IntProperty(options={"HIDDEN"})
    return type(name, (bpy.types.PropertyGroup,), {"__annotations__": fields | own})


PliantBody = _group(
    "PliantBody",
    BODY_SETTINGS,
    kind=props.EnumProperty(
        name="Kind",
        description=KIND.description,
        items=_items(["none", *pliant.Kind]),
        default="NONE",
        options=set(),
        update=_changed,
    ),
    live=props.BoolProperty(
        name="Live",
        description="Simulate this body as the timeline plays",
        default=True,
        options=set(),
        update=_changed,
    ),
    pin_group=props.StringProperty(
        name="Pin Group",
        description="A vertex group that is held in place",
        options=set(),
        update=_changed,
    ),
    more_pin_groups=props.CollectionProperty(type=PliantPinGroup, options=set()),
)
PliantScene = _group(
    "PliantScene",
    SCENE_SETTINGS,
    cache_limit=props.IntProperty(
        name="Cache (MB)",
        description="The most memory that Live keeps frames in. Beyond it, the earliest go",
        default=1024,
        min=1,
        options=set(),
    ),
)
CLASSES = (PliantPinGroup, PliantBody, PliantScene)


def attach() -> None:
    bpy.types.Object.pliant = props.PointerProperty(type=PliantBody)
    bpy.types.Scene.pliant = props.PointerProperty(type=PliantScene)


def detach() -> None:
    del bpy.types.Object.pliant
    del bpy.types.Scene.pliant
