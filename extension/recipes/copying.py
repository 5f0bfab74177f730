"""Copies material values between an object and a `pliant.Recipe`."""

import math
from typing import Any

import pliant
from pliant.errors import about
from pliant.scene.recipes import OF_HAIR, material_settings

from ..compat import every_curve
from ..export import members
from ..props import features, setting_values


def kind_of(scene: Any, obj: Any) -> str:
    return members.kind_of(scene, obj).lower()


def material_of(scene: Any, obj: Any) -> dict[str, Any]:
    """In SI units, with None for what is left to Pliant."""
    settings = material_settings(kind_of(scene, obj))
    if features.is_hair(obj):
        settings |= {name: setting_values.BODY_SETTINGS[name] for name in OF_HAIR}
    own = setting_values.values(obj.pliant, settings, setting_values.metres_a_unit(scene))
    return dict.fromkeys(settings) | own


def is_made_of(material: dict[str, Any], recipe: pliant.Recipe) -> bool:
    """To within the rounding of Blender's float32."""
    pairs = ((material[name], value) for name, value in recipe.values.items())
    return material.keys() == recipe.values.keys() and all(
        a == b or (None not in (a, b) and math.isclose(a, b, rel_tol=1e-6)) for a, b in pairs
    )


def give(scene: Any, obj: Any, recipe: pliant.Recipe) -> None:
    """Changes nothing if it raises."""
    with about(obj.name):
        if obj.library:
            raise pliant.InputError("it is linked. Choose its material in its own file.")
        setting_values.check_format(obj.pliant)
        values = recipe.values_for(kind_of(scene, obj))
    for name, value in values.items():
        if value is None:
            obj.pliant.property_unset(name)
        elif setting_values.BODY_SETTINGS[name].unit in setting_values.SCALED_UNITS:
            setattr(obj.pliant, name, value / setting_values.metres_a_unit(scene))
        else:
            setattr(obj.pliant, name, value)


def animated(obj: Any, recipe: pliant.Recipe) -> list[str]:
    """The labels of the recipe's settings that the object's keys or drivers overwrite."""
    paths = {curve.data_path for curve in every_curve(obj) if not curve.mute}
    return [setting_values.label(name) for name in recipe.values if f"pliant.{name}" in paths]
