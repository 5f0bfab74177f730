"""Blender's force fields: which of them act, and what they are to the library."""

import math
from typing import Any

import pliant
from pliant.scene.field import Falloff, FieldKind, FieldShape, ZDirection

from ..props import setting_values
from ..props.setting_values import as_typed
from .frame_eval import is_disabled
from .rna_reader import Reader, animated_in
from .transforms import can_move

ENDLESS = 1e9
_READ = ("type", "shape", "strength", "flow", "apply_to_location", "z_direction", "falloff_type",
         "falloff_power", "use_min_distance", "distance_min", "use_max_distance", "distance_max",
         "radial_falloff", "use_radial_min", "radial_min", "use_radial_max", "radial_max",
         "use_gravity_falloff", "size", "use_global_coords")  # fmt: skip


def collected(scene: Any) -> list[Any]:
    """What the fields collection holds, at any depth."""
    collection = scene.pliant.fields
    return sorted(collection.all_objects, key=lambda obj: obj.name_full) if collection else []


def _title(field: Any, name: str) -> str:
    return field.bl_rna.properties[name].enum_items[getattr(field, name)].name


def refusal(obj: Any) -> str | None:
    """Why an object of the collection does not act."""
    if not (field := obj.field) or field.type == "NONE":
        return f"{obj.name} is not a force field"
    if field.type.lower() not in list(FieldKind):
        kind = _title(field, "type")
        return f"{obj.name} is a {kind} field. Only Force, Wind, Vortex and Turbulence act"
    if field.shape.lower() not in list(FieldShape):
        return f"{obj.name} does not act until its Shape is Point, Line or Plane"
    return None


def acting(scene: Any) -> list[Any]:
    return [obj for obj in collected(scene) if not refusal(obj)]


def remarks(obj: Any) -> list[str]:
    """What is ignored of one that acts."""
    field = obj.field
    ignored = {
        "Noise Amount": field.noise and field.type != "WIND",
        "Absorption": field.use_absorption,
        "negative Flow": field.flow < 0,
    }
    said = [f"{obj.name}: its {name} is ignored" for name, is_set in ignored.items() if is_set]
    return said + [f"{obj.name} does nothing while Affect Location is off"] * (
        not field.apply_to_location
    )


def describe(obj: Any, metres: float, **values: Any) -> pliant.Field:
    """With its defaults for what `values` leaves out of that which each frame supplies."""
    field = obj.field
    is_turbulence = field.type == "TURBULENCE"
    may_gust = field.type == "WIND" and values.get("noise") != 0
    return pliant.Field(
        name=obj.name_full,
        kind=FieldKind(field.type.lower()),
        shape=FieldShape(field.shape.lower()),
        z_direction=ZDirection(field.z_direction.lower()),
        falloff=Falloff(field.falloff_type.lower()),
        falloff_length=metres,
        inverse_square=field.use_gravity_falloff and field.type == "FORCE",
        seed=field.seed * (is_turbulence or may_gust),
        global_pattern=field.use_global_coords and is_turbulence,
        **{k: None if v == ENDLESS and "max" in k else v for k, v in values.items()},
    )


def values(obj: Any, depsgraph: Any, metres: float) -> dict[str, Any]:
    """Its inputs on the frame that `depsgraph` shows."""
    shown = obj.evaluated_get(depsgraph)
    field, matrix = shown.field, shown.matrix_world
    x, y, z = matrix.col[2][:3]
    radial_unit = metres if field.falloff_type == "TUBE" else 1

    def limit(name: str, is_used: bool, unit: float, otherwise: float) -> float:
        return min(unit * as_typed(getattr(field, name)), ENDLESS) if is_used else otherwise

    tilt, heading = math.atan2(math.hypot(x, y), z), math.atan2(x + 0.0, 0.0 - y)
    return {
        "location": tuple(metres * as_typed(entry) for entry in matrix.translation),
        "rotation": (round(math.degrees(tilt), 4), 0.0, round(math.degrees(heading), 4) + 0.0),
        # A vortex's push grows with distance, so its strength has no length in it.
        "strength": as_typed(field.strength) * (1 if field.type == "VORTEX" else metres),
        "flow": max(as_typed(field.flow), 0.0),
        "influence": float(field.apply_to_location),
        "falloff_power": as_typed(field.falloff_power),
        "min_distance": limit("distance_min", field.use_min_distance, metres, 0.0),
        "max_distance": limit("distance_max", field.use_max_distance, metres, ENDLESS),
        "radial_power": as_typed(field.radial_falloff),
        "radial_min": limit("radial_min", field.use_radial_min, radial_unit, 0.0),
        "radial_max": limit("radial_max", field.use_radial_max, radial_unit, ENDLESS),
        "noise": as_typed(field.noise) * (field.type == "WIND"),
        "size": metres * (as_typed(field.size) or 1),
    }


def at_rest(scene: Any) -> dict[int, pliant.Field]:
    """For Live, by `session_uid`."""
    metres = setting_values.metres_a_unit(scene)
    return {obj.session_uid: describe(obj, metres) for obj in acting(scene)}


def changing(scene: Any, depsgraph: Any) -> list[Any]:
    """Those that must be evaluated on the very frame that is read."""
    return [obj for obj in acting(scene) if can_move(obj) or is_disabled(obj, depsgraph)]


def _authored(obj: Any, *more: str) -> str:
    reader = Reader()
    own = reader.fields(obj.field, (*_READ, *more), animated_in(obj))
    return repr([own, reader.motion(obj), reader.curves(obj, ("field.",))])


def authored(scene: Any) -> list[str]:
    """What the user set, which is the same on every frame and under any names."""
    found = acting(scene)
    return sorted(_authored(obj, *["seed"] * (obj.field.type == "TURBULENCE")) for obj in found)


def gusts(scene: Any) -> list[str]:
    """Likewise, with its noise and seed, for each wind that has gusts on some frame."""
    winds = (obj for obj in acting(scene) if obj.field.type == "WIND")
    gusty = (obj for obj in winds if obj.field.noise or ("field.noise", 0) in animated_in(obj))
    return sorted(_authored(obj, "noise", "seed") for obj in gusty)
