"""Bodies that start so near each other that they will probably be solved together."""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.geometry.components import components
from pliant.geometry.rotations import rotation_matrix
from pliant.geometry.sizing import DEFAULT_CELLS
from pliant.model.bodies.cage import CagePlan
from pliant.scene.body import Body
from pliant.scene.keys import value_at
from pliant.scene.scene import Scene

_REACH = 3.0  # In radii.
FEWEST_CELLS = 50


def crowds_of(scene: Scene, bodies: Sequence[Body]) -> list[Array]:
    """The places in `bodies` of each crowd. Height does not count, since what is above falls."""
    if not bodies:
        return []
    centres, radii = map(np.array, zip(*(_ball(scene, body) for body in bodies), strict=True))
    down = np.array(value_at(scene.gravity, scene.frame_start), np.float64)
    centres -= np.outer(centres @ down, down) / (down @ down + 1e-300)
    squares = sum(np.subtract.outer(axis, axis) ** 2 for axis in centres.T)
    near = squares <= (_REACH * np.add.outer(radii, radii)) ** 2
    labels = components(np.argwhere(near), len(bodies))
    return [np.flatnonzero(labels == label) for label in np.unique(labels)]


def _ball(scene: Scene, body: Body) -> tuple[Array, float]:
    scale, turn, place = (
        value_at(each, scene.frame_start) for each in (body.scale, body.rotation, body.location)
    )
    low, high = body.mesh.vertices.min(axis=0) * scale, body.mesh.vertices.max(axis=0) * scale
    return rotation_matrix(turn) @ (low + high) / 2 + place, float(np.linalg.norm(high - low)) / 2


def shared_out(scene: Scene, plans: Sequence[CagePlan]) -> list[CagePlan]:
    """The automatic cages of a crowd share the cells that one alone would have, by their sizes."""
    shared = list(plans)
    automatic = [place for place, plan in enumerate(plans) if plan.is_automatic]
    for crowd in crowds_of(scene, [plans[place].body for place in automatic]):
        if len(crowd) == 1:
            continue
        places = [automatic[each] for each in crowd]
        sizes = np.array([plans[place].extent.size.mean() for place in places])
        shares = sizes / sizes.sum() * (2 / len(crowd)) ** (1 / 3)  # Many cost more in contact too.
        for place, share in zip(places, shares, strict=True):
            shared[place] = plans[place].within(max(share * DEFAULT_CELLS, FEWEST_CELLS))
    return shared
