"""Springs between weighted sums of nodes. To the linear system, each is one more contact."""

from typing import NamedTuple, TypeVar

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.geometry.embedding import Embedding
from pliant.solvers.final.contact.augmented_lagrangian import Response
from pliant.solvers.final.contact.linearisation import Planes

T = TypeVar("T", Planes, Response)


def _joined(first: T, second: T) -> T:
    return type(first)(*map(np.concatenate, zip(first, second, strict=True)))


def excess(vectors: Array, lengths: Array) -> Array:
    """The part of each that lies beyond its length."""
    shares = 1 - lengths / (np.linalg.norm(vectors, axis=1) + 1e-300)
    return np.maximum(shares, 0)[:, None] * vectors


class Springs(NamedTuple):
    nodes: Array  # Up to four fours for each, and every four joined in the matrix.
    weights: Array
    stiffness: Array
    openings: Array
    slack: Array  # The share of the stiffness that is missing across
    ways: Array  # these directions, which may have any length.

    def beside(
        self, embedding: Embedding, planes: Planes, response: Response
    ) -> tuple[Embedding, Planes, Response]:
        """The contacts, and after them the springs, with a further vertex for each four nodes."""
        count, fours, zero = len(self.nodes), self.nodes.shape[1] // 4, 0 * self.stiffness
        vertices = len(embedding) + fours * arange(count)[:, None] + arange(4) % fours
        weights = np.tile(1.0 * (arange(4) < fours), (count, 1))
        force = -self.stiffness[:, None] * self.openings
        ways = units(self.ways)
        across = self.slack[:, None, None] * (np.eye(3) - ways[:, :, None] * ways[:, None])
        hessian = self.stiffness[:, None, None] * (np.eye(3) - across)
        own = Embedding(self.nodes.reshape(-1, 4), self.weights.reshape(-1, 4))
        return (
            Embedding.joined(embedding, own),
            _joined(planes, Planes.empty(count)._replace(corners=vertices, weights=weights)),
            _joined(response, Response(zero, zero, force, zero, zero, hessian)),
        )
