"""Springs between weighted sums of nodes. To the linear system, each is one more contact."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange, norms, units
from pliant.solvers.final.contact.assembly import Group


def excess(vectors: Array, lengths: Array) -> Array:
    """The part of each that lies beyond its length."""
    shares = 1 - lengths / (norms(vectors) + 1e-300)
    return np.maximum(shares, 0)[:, None] * vectors


class Springs(NamedTuple):
    nodes: Array  # Up to four fours for each, and every four joined in the matrix.
    weights: Array
    stiffness: Array
    openings: Array
    slack: Array  # The share of the stiffness that is missing across
    ways: Array  # these directions, which may have any length.

    def as_contacts(self) -> Group:
        """With a point for each four nodes."""
        count, fours = len(self.nodes), self.nodes.shape[1] // 4
        ways = units(self.ways)
        across = self.slack[:, None, None] * (np.eye(3) - ways[:, :, None] * ways[:, None])
        return Group(
            self.nodes.astype(np.int32, "C").reshape(-1, 4),
            np.ascontiguousarray(self.weights).reshape(-1, 4),
            fours * arange(count)[:, None] + arange(4) % fours,
            np.tile(1.0 * (arange(4) < fours), (count, 1)),
            np.zeros((count, 3)),
            np.zeros(count),
            np.ascontiguousarray(-self.stiffness[:, None] * self.openings),
            np.ascontiguousarray(self.stiffness[:, None, None] * (np.eye(3) - across)),
        )
