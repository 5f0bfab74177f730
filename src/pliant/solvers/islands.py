"""Which bodies are solved together. Those that cannot touch are kept apart, so that a distant
body never changes a result.
"""

import itertools

import numpy as np

from pliant.arrays import Array
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.model.bodies.rigid import TET
from pliant.model.model import BodyModel

OUTWARD = np.array([[-1.0], [1.0]])  # For a box's low corner and its high one.


def hull_weights(body: BodyModel) -> Array:
    """For a body that four nodes carry, the weights of the corners of a box around it."""
    points = body.embedding.apply(body.discrete.positions)
    corners = itertools.product(*zip(points.min(axis=0), points.max(axis=0), strict=True))
    return Embedding.in_tets(np.array([*corners]), body.discrete.positions, TET).weights


def islands_of(met: Array, still: Array) -> list[tuple[int, ...]]:
    """From which bodies have ever come near each other.

    A body that never moves joins each group that has come near it, without joining them together.
    """
    pairs = np.column_stack(np.divmod(np.flatnonzero(met), len(met)))
    labels = components(pairs[~still[pairs].any(axis=1)], len(still))
    groups = []
    for label in np.unique(labels[~still]):
        own = labels == label
        groups.append(tuple(np.flatnonzero(own | (still & met[own].any(axis=0))).tolist()))
    return groups


def together(groups: list[tuple[int, ...]], still: Array) -> Array:
    """For each two bodies, whether any contact between them is seen or does not matter."""
    seen = np.outer(still, still)
    for group in groups:
        seen[np.ix_(group, group)] = True
    return seen
