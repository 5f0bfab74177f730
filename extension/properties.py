"""`object.pliant` and `scene.pliant`, generated from the library's declarations of its settings."""

import contextlib
import math
from collections.abc import Iterable
from typing import Any

import bpy
import numpy as np
from bpy import props

import pliant
from pliant.bakes import report
from pliant.scene.body import KIND
from pliant.scene.contact_pair import DEFAULT, GROUND
from pliant.scene.settings import Setting, settings_of
from pliant.scene.values import Choice, Integer, Number, Switch, Text, Vector

from . import tubes
from .selecting import select_only

# Saved with the settings. Raise it when a saved value, or an untouched default, changes meaning.
FORMAT_VERSION = 1

_BLENDERS_OWN = {"scale", "rotation", "location", "fps", "frame_start", "frame_end", "gravity"}
_FROM_VERTEX_GROUPS = {"pins", "pin_weights"}
# Blender stores these in its own units, and shows them multiplied by the scene's Unit Scale.
_SCALED_UNITS = {"m": "LENGTH", "m/s": "VELOCITY", "m/s²": "ACCELERATION"}
_LABELS = {
    "young": "Stiffness",
    "poisson": "Poisson Ratio",
    "bending_young": "Bending Stiffness",
    "shear_young": "Shear Stiffness",
}


def _exposed(owner: type) -> dict[str, Setting]:
    hidden = _BLENDERS_OWN | _FROM_VERTEX_GROUPS
    return {name: each for name, each in settings_of(owner).items() if name not in hidden}


BODY_SETTINGS, SCENE_SETTINGS = _exposed(pliant.Body), _exposed(pliant.Scene)
PAIR_SETTINGS = _exposed(pliant.ContactPair)
TOLERANCES = ("linear_tolerance", "newton_tolerance", "relative_tolerance", "rigid_tolerance")
ITERATION_LIMITS = ("min_iterations", "max_iterations", "early_exit", "max_line_search")


def settings_for(kind: str) -> dict[str, Setting]:
    """Those that apply to a kind of body, such as "CLOTH"."""
    return {
        name: each
        for name, each in BODY_SETTINGS.items()
        if not each.kinds or kind.lower() in each.kinds
    }


def scene_settings(scene: Any) -> dict[str, Setting]:
    """Those that apply with the scene's choice of accuracy."""
    unused = () if scene.pliant.accuracy == "CUSTOM" else (*TOLERANCES, *ITERATION_LIMITS)
    return {name: each for name, each in SCENE_SETTINGS.items() if name not in unused}


def _items(options: Iterable[str]) -> list[tuple[str, str, str, int]]:
    """A file saves an option's number, so it is the option's place, which the library keeps."""
    return [
        (option.upper(), option.replace("_", " ").title(), "", number)
        for number, option in enumerate(options)
    ]


def _changed(group: Any, _context: Any) -> None:
    """Blender does not by itself evaluate an object again when a script sets such a property."""
    group.id_data.update_tag()


def _radius_changed(group: Any, context: Any) -> None:
    tubes.refresh(group.id_data)
    _changed(group, context)


def label(name: str) -> str:
    return _LABELS.get(name, name.replace("_", " ").title())


def _property(name: str, setting: Setting) -> Any:
    allowed, unit = setting.type, _SCALED_UNITS.get(setting.unit, "NONE")
    unit_note = f". In {setting.unit}" if setting.unit and unit == "NONE" else ""
    common: dict[str, Any] = {
        "name": label(name),
        "description": setting.description + unit_note,
        "options": {"ANIMATABLE"} if setting.animatable else set(),
        "update": _radius_changed if name == "radius" else _changed,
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
            large = (setting.default or 0) >= 100 or setting.unit == "Pa"
            drag = {"precision": 0, "step": 100} if large else {"precision": 3, "step": 1}
            return props.FloatProperty(min=low, max=high, unit=unit, **drag, **common)
        case Vector(limit):
            return props.FloatVectorProperty(
                min=-limit, max=limit, unit=unit, subtype="XYZ", **common
            )
    raise TypeError(f"The setting {name} holds {allowed}, which has no Blender property.")


def _as_text(name: str) -> Any:
    """A number field shows 1e-8 as 0. This one shows and sets the same property as text."""

    def show(group: Any) -> str:
        return f"{getattr(group, name):.6g}"

    def take(group: Any, text: str) -> None:
        with contextlib.suppress(ValueError):
            if math.isfinite(number := float(text)):
                setattr(group, name, number)

    common = _property(name, SCENE_SETTINGS[name]).keywords
    return props.StringProperty(
        name=common["name"], description=common["description"], get=show, set=take, options=set()
    )


def as_typed(value: float) -> float:
    """The shortest decimal that Blender's float32 stands for: 0.45, not 0.449999988."""
    return float(str(np.float32(value)))


def metres_a_unit(scene: Any) -> float:
    units = scene.unit_settings
    # Rounding undoes float32, so that a Unit Scale of 0.01 is exactly centimetres.
    return 1.0 if units.system == "NONE" else float(f"{units.scale_length:.7g}")


def in_si(setting: Setting, value: Any, metres: float) -> Any:
    """A property's value as the library takes it."""
    factor = metres if setting.unit in _SCALED_UNITS else 1
    if isinstance(setting.type, Vector):
        return tuple(factor * as_typed(entry) for entry in value)
    return factor * as_typed(value) if isinstance(value, float) else value


def values(group: Any, settings: dict[str, Setting], metres: float) -> dict[str, Any]:
    """A setting that leaves the choice to Pliant does so until the user touches it."""
    return {
        name: in_si(setting, getattr(group, name), metres)
        for name, setting in settings.items()
        if setting.default is not None or group.is_property_set(name)
    }


def check_format(group: Any) -> None:
    if group.format_version > FORMAT_VERSION:
        raise pliant.InputError("its settings were saved by a newer Pliant. Update the extension.")


class PliantPinGroup(bpy.types.PropertyGroup):
    """Its `name` is that of a vertex group."""


def _group(title: str, settings: dict[str, Setting], **own: Any) -> type:
    fields = {key: _property(key, setting) for key, setting in settings.items()}
    fields["format_version"] = props.IntProperty(options={"HIDDEN"})
    return type(title, (bpy.types.PropertyGroup,), {"__annotations__": fields | own})


def _material(label: str) -> Any:
    def known(_pair: Any, context: Any, _typed: str) -> list[str]:
        used = {obj.pliant.contact_material.strip() for obj in context.scene.objects}
        return sorted({DEFAULT, GROUND, *used} - {""})

    about = "A body's Contact Material. A body with none has the name default; the floor is ground"
    return props.StringProperty(name=label, description=about, default=DEFAULT, search=known)


def _active_object(group: Any) -> int:
    active = bpy.context.view_layer.objects.active
    return group.id_data.objects.find(active.name) if active else -1


def _select(group: Any, index: int) -> None:
    """A click in the list of colliders selects that one, so that its settings show."""
    select_only(group.id_data.objects[index])


def _threshold(label: str, unit: str, default: float) -> Any:
    about = f"The quality report points out any body that exceeds this, in {unit}. 0 turns it off"
    return props.FloatProperty(name=label, description=about, default=default, min=0, options=set())


PliantContactPair = _group(
    "PliantContactPair", PAIR_SETTINGS, first=_material("Material"), second=_material("Against")
)
# What `baking/record.py` keeps of the attached bake.
PliantMember = _group(
    "PliantMember",
    {},
    object=props.PointerProperty(type=bpy.types.Object),
    is_skipped=props.BoolProperty(),
    sketch=props.StringProperty(),
)
PliantBake = _group(
    "PliantBake",
    {},
    folder=props.StringProperty(),
    first=props.IntProperty(),
    last=props.IntProperty(),
    last_finished=props.IntProperty(),
    members=props.CollectionProperty(type=PliantMember),
    sketch=props.StringProperty(),
)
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
    body_id=props.IntProperty(options={"HIDDEN"}),  # 0 until it is first baked or exported.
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
    colliders=props.PointerProperty(
        name="Collection",
        description="Every object in it, or in a collection within it, is a collider",
        type=bpy.types.Collection,
        update=_changed,
    ),
    active_collider=props.IntProperty(
        name="Select", get=_active_object, set=_select, options=set()
    ),
    contact_pairs=props.CollectionProperty(type=PliantContactPair, options=set()),
    active_contact_pair=props.IntProperty(name="Active Contact Pair", options=set()),
    speed_threshold=_threshold("Speed", "m/s", report.SPEED),
    acceleration_threshold=_threshold("Acceleration", "m/s²", report.ACCELERATION),
    bake=props.PointerProperty(type=PliantBake),
    **{f"{name}_text": _as_text(name) for name in TOLERANCES},
)
CLASSES = (PliantPinGroup, PliantContactPair, PliantMember, PliantBake, PliantBody, PliantScene)


def optional_settings(group: Any) -> list[str]:
    """Those of a body or a contact pair that are left to Pliant until they are set."""
    declared = {PliantBody: BODY_SETTINGS, PliantContactPair: PAIR_SETTINGS}.get(type(group), {})
    return [name for name, setting in declared.items() if setting.default is None]


def attach() -> None:
    bpy.types.Object.pliant = props.PointerProperty(type=PliantBody)
    bpy.types.Scene.pliant = props.PointerProperty(type=PliantScene)


def detach() -> None:
    del bpy.types.Object.pliant
    del bpy.types.Scene.pliant
