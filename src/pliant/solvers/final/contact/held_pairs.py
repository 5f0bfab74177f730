"""What is asked of the pairs that hold at the end of a step."""

import numpy as np

from pliant.arrays import Array
from pliant.solvers.final.contact.active_set import Holding
from pliant.solvers.final.potential import Potential
from pliant.solvers.final.step_kernels import weigh_corners


def held_sides(potential: Potential) -> Array:
    """By pair, its two bodies."""
    return np.asarray(potential.island.surface.body[potential.contacts.holding.corners[:, [0, 3]]])


def are_hard(potential: Potential) -> Array:
    """By pair, whether a side is a rigid body and none is soft."""
    island = potential.island
    return np.asarray((island.is_rigid | ~island.is_movable)[held_sides(potential)].all(axis=1))


def relative_motion(held: Holding, by_vertex: Array) -> Array:
    by_vertex, out = np.ascontiguousarray(by_vertex), np.empty((len(held.corners), 3))
    weigh_corners(held.corners, held.weights, by_vertex, out)
    return out


def parts_of(held: Holding, by_vertex: Array) -> tuple[Array, Array]:
    """A pair's relative motion along its normal, and across it if it sticks."""
    relative = relative_motion(held, by_vertex)
    along = np.einsum("px,px->p", relative, held.normal)
    return along, (relative - along[:, None] * held.normal) * (held.sticking > 0)[:, None]
