"""How each body meets the air."""

import numpy as np

from pliant.arrays import Array, arange, least_in, units
from pliant.geometry.topology import edges_of
from pliant.materials.air import Drag
from pliant.model.discretisation import Discretisation
from pliant.model.model import Model, skin
from pliant.scene.body import Kind


def drags_of(model: Model) -> Array:
    """A `Drag` for each body, which is zero but for cloth and rods."""
    drags, air = np.zeros((len(model.bodies), 3)), model.scene.air_density
    for drag, body in zip(drags, model.bodies, strict=True):
        if body.body.kind is Kind.CLOTH and not body.body.fixed:
            drag[:] = Drag.of_sheet(air, body.density, body.body.thickness)
        elif body.body.kind is Kind.ROD and not body.body.fixed:
            wisp = skin(body.body) / body.body.radius if body.body.is_hair else 1.0
            drag[:] = Drag.of_rod(wisp * air, body.density, body.body.radius)
    return drags


def rings_of(form: Discretisation) -> Array:
    """By node, two pairs of opposite neighbours, with the node itself where there is none."""
    edges = form.edges if len(form.edges) else edges_of(form.faces)
    hubs, ends = np.concatenate([edges, edges[:, ::-1]]).astype(np.int64).T
    ways = units(form.positions[ends] - form.positions[hubs])
    rings, chosen = arange(len(form.positions)).repeat(4).reshape(-1, 4), least_in(hubs)
    fan = np.searchsorted(hubs[chosen], hubs)
    for column in (0, 2):
        cosines = (ways * ways[chosen][fan]).sum(axis=1)
        opposite = least_in(hubs, cosines)
        opposite = opposite[cosines[opposite] < -0.3]
        rings[hubs[chosen], column], rings[hubs[opposite], column + 1] = (
            ends[chosen],
            ends[opposite],
        )
        chosen = least_in(hubs, abs(cosines))
    return rings
