"""The elements of each energy that a body has, and the settings that energies read."""

from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.materials.energy import Energy, Settings
from pliant.materials.registry import ENERGIES
from pliant.materials.rest_shape import RestShape
from pliant.model.model import BodyModel
from pliant.scene.body import Body
from pliant.scene.keys import Keys

_SOFTEST = 1e-4  # With no stiffness at all, nodes would wander off.


class Elements(NamedTuple):
    energy: Energy
    nodes: Array
    rest: Array


def settings_in(body: Body, values: Mapping[str, Any]) -> Settings:
    """`values` are the body's inputs for a frame."""
    return {**vars(body), **body.chosen_moduli, **values}


def first_settings(body: Body) -> Settings:
    """With the first key of each that is keyed."""
    keyed = {name: own.keys[0][1] for name, own in vars(body).items() if isinstance(own, Keys)}
    return settings_in(body, keyed)


def elements_of(body: Body, shape: RestShape) -> list[Elements]:
    own = [energy for energy in ENERGIES if energy.kind == body.kind]
    found = [(energy, energy.elements(shape, vars(body))) for energy in own]
    return [Elements(energy, *table) for energy, table in found if table and len(table[0])]


def evolution_parameters(body: Body, energy: Energy) -> tuple[float, ...] | None:
    """None unless the rest shape of this body's elements of this energy can change."""
    is_own = energy.kind == body.kind and not body.fixed
    return energy.evolution.parameters(vars(body)) if energy.evolution and is_own else None


def firmness_of(body: BodyModel, elements: Array) -> Array:
    """The painted share of each element's stiffness. In a cage, a cell's tets all have its own."""
    softest, cage = max(body.body.softest, _SOFTEST), body.discrete.cage
    if not body.body.stiffness_weights[:, 1].any():
        return np.ones(len(elements))
    weights = body.painted(body.body.stiffness_weights)[cage.cells if cage else elements]
    return np.repeat(softest + (1 - softest) * weights.mean(axis=1), len(elements) // len(weights))
