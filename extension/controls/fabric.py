"""A cloth's material as a tailor measures it. These store nothing: they show and set the moduli."""

from collections.abc import Callable
from typing import Any

import bpy

import pliant
from pliant.scene.body import plain_moduli

from ..props import setting_values

_PLAIN = plain_moduli(pliant.Kind.CLOTH)


def _thickness(group: Any) -> float:
    return group.thickness * setting_values.metres_a_unit(bpy.context.scene)


def _modulus(group: Any, name: str) -> float:
    """As the library takes it, whether or not it is set."""
    if group.is_property_set(name):
        return getattr(group, name)
    return group.young if group.is_property_set("young") else _PLAIN[name]


def _bending_factor(group: Any) -> float:
    """A plate's rigidity is E t³ / 12 (1 - ν²)."""
    poisson = group.bending_poisson if group.is_property_set("bending_poisson") else group.poisson
    return 1e6 * _thickness(group) ** 3 / (12 * (1 - poisson**2))


def _view(title: str, about: str, name: str, factor: Callable[[Any], float]) -> Any:
    """Of the setting `name`, times a factor. On other kinds of body it stays 0."""

    def show(group: Any) -> float:
        if group.kind != "CLOTH":
            return 0.0
        return factor(group) * (_modulus(group, name) if name in _PLAIN else getattr(group, name))

    def take(group: Any, value: float) -> None:
        if group.kind != "CLOTH":
            return
        if name == "young":  # Those that are unset would otherwise follow it.
            following = ["bending_young"] if group.is_property_set("young") else _PLAIN
            for each, modulus in [(each, _modulus(group, each)) for each in following]:
                setattr(group, each, modulus)
        setattr(group, name, value / factor(group))

    return bpy.props.FloatProperty(
        name=title,
        description=about,
        get=show,
        set=take,
        min=0,
        precision=1,
        step=100,
        options=set(),
    )


VIEWS = {
    "fabric_weight": _view(
        "Weight (g/m²)",
        "Silk has about 60, shirt cotton 140 and denim 420. It sets the Density",
        "density",
        lambda group: 1e3 * _thickness(group),
    ),
    "fabric_stretch": _view(
        "Stretch (N/m)",
        "How hard it is to stretch: jersey has about 100, denim 1,200 and leather 9,000. It sets "
        "the Stiffness",
        "young",
        _thickness,
    ),
    "fabric_bend": _view(
        "Bend (µN·m)",
        "How hard it is to bend: silk has about 1, shirt cotton 16 and leather 300. It sets the "
        "Bending Stiffness",
        "bending_young",
        _bending_factor,
    ),
}
