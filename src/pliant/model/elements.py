"""Which energies a body has, on which elements, with which moduli."""

import math
from collections.abc import Mapping
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.geometry.topology import joints, wings
from pliant.materials.energy import Energy
from pliant.materials.fibre import FIBRE
from pliant.materials.isotropic import tet_rest
from pliant.materials.membrane import MEMBRANE, membrane_rest
from pliant.materials.neo_hookean import NEO_HOOKEAN, lame
from pliant.materials.plate import PLATE, plate_rest
from pliant.materials.rigidity import RIGIDITY
from pliant.materials.rod_bend import ROD_BEND, bend_rest
from pliant.materials.rod_stretch import ROD_STRETCH, stretch_rest
from pliant.model.discretisation import Discretisation
from pliant.model.model import BodyModel
from pliant.scene.body import Body, Kind

_SOFTEST = 1e-4  # With no stiffness at all, nodes would wander off.


class Elements(NamedTuple):
    energy: Energy
    nodes: Array
    rest: Array


def elements_of(body: Body, discrete: Discretisation) -> list[Elements]:
    x, found = discrete.positions, []
    if body.kind in (Kind.SOLID, Kind.RIGID):
        energy = NEO_HOOKEAN if body.kind is Kind.SOLID else RIGIDITY
        found.append(
            Elements(energy, discrete.tets, tet_rest(x[discrete.tets], discrete.tet_volumes))
        )
    if body.has_fibres:
        found.append(found[0]._replace(energy=FIBRE))
    if body.kind is Kind.CLOTH:
        found.append(Elements(MEMBRANE, discrete.faces, membrane_rest(x[discrete.faces])))
        if body.bending_young != 0:
            patches = np.column_stack([discrete.faces, wings(discrete.faces)])
            found.append(Elements(PLATE, patches, plate_rest(x[patches])))
    if body.kind is Kind.ROD:
        found.append(Elements(ROD_STRETCH, discrete.edges, stretch_rest(x[discrete.edges])))
        if body.bending_young != 0:
            bends = joints(discrete.edges)
            found.append(Elements(ROD_BEND, bends, bend_rest(x[bends], body.keep_bends)))
    return [elements for elements in found if len(elements.nodes)]


def firmness_of(body: BodyModel, elements: Array) -> Array:
    """The painted share of each element's stiffness. In a cage, a cell's tets all have its own."""
    softest, cage = max(body.body.softest, _SOFTEST), body.discrete.cage
    if not body.body.stiffness_weights[:, 1].any():
        return np.ones(len(elements))
    weights = body.painted(body.body.stiffness_weights)[cage.cells if cage else elements]
    return np.repeat(softest + (1 - softest) * weights.mean(axis=1), len(elements) // len(weights))


def moduli_of(body: Body, values: Mapping[str, Any]) -> dict[Energy, tuple[float, ...]]:
    """With `values` the body's inputs for a frame."""

    def own(name: str, otherwise: str) -> float:
        return values[otherwise] if getattr(body, name) is None else getattr(body, name)

    young, poisson, t = values["young"], values["poisson"], body.thickness
    shear = own("shear_young", "young") * t / (2 * (1 + own("shear_poisson", "poisson")))
    bending, curling = own("bending_young", "young"), own("bending_poisson", "poisson")
    return {
        NEO_HOOKEAN: lame(young, poisson),
        FIBRE: (0.0,) * FIBRE.moduli,  # They differ from tet to tet and from step to step.
        RIGIDITY: (body.rigidity,),
        MEMBRANE: (young * t / (1 - poisson**2), poisson, shear, body.stretch_stiffening),
        PLATE: (bending * t**3 / (12 * (1 - curling**2)), curling),
        ROD_STRETCH: (young * math.pi * body.radius**2,),
        ROD_BEND: (bending * math.pi * body.radius**4 / 4,),
    }
