"""What is asked of the pairs that hold at the end of a step."""

import numpy as np

from pliant.arrays import Array
from pliant.geometry.embedding import Embedding
from pliant.solvers.final.contact.active_set import Holding
from pliant.solvers.final.potential import Potential


def held_sides(potential: Potential) -> Array:
    """By pair, its two bodies."""
    return np.asarray(potential.island.surface.body[potential.contacts.holding.corners[:, [0, 3]]])


def are_hard(potential: Potential) -> Array:
    """By pair, whether a side is a rigid body and none is soft."""
    return np.asarray(potential.island.is_hard[held_sides(potential)].all(axis=1))


def relative_motion(held: Holding, by_vertex: Array) -> Array:
    return Embedding(held.corners.astype(np.int32), held.weights).apply(by_vertex)


def parts_of(held: Holding, by_vertex: Array) -> tuple[Array, Array]:
    """A pair's relative motion along its normal, and across it if it sticks."""
    relative = relative_motion(held, by_vertex)
    along = np.einsum("px,px->p", relative, held.normal)
    return along, (relative - along[:, None] * held.normal) * (held.sticking > 0)[:, None]
