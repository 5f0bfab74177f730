"""The springs of glue in one step of Final.

One-way glue has no potential, since the partner must not feel it. So its anchors stand still until
the step is solved, then catch up, and the step goes on until they have stopped. Moving them at
each iteration would give the layer so much to gain that the line search would accept anything.
"""

import numpy as np

from pliant.arrays import Array, arange, inner
from pliant.geometry.embedding import Embedding
from pliant.model.constraints.glue import anchors_at
from pliant.solvers.final.island import Island
from pliant.solvers.final.terms.constraints import Springs

_TRAIL = 0.25  # Of the contact distance: how far an anchor may end up behind its partner.
_EASING = 1.3


class GlueSprings:
    def __init__(self, island: Island, x: Array, h: float) -> None:
        """`x` is the step's start. With an endless `h` there is no damping."""
        bonds, springs = island.bonds, []
        for bond in bonds:
            firm, kept = bond.springs(island.values[island.members.index(bond.owner)], h)
            springs.append((firm, kept, np.full(len(firm), bond.two_way), bond.heights))
        self.stiffness, kept, two_way, self._heights = map(
            np.concatenate, zip(*springs, strict=True)
        )
        self.nodes, anchors = (
            np.searchsorted(island.nodes, np.concatenate(each)).astype(np.int32)
            for each in ([b.nodes for b in bonds], [b.anchors.nodes for b in bonds])
        )
        self._anchors = Embedding(anchors, np.concatenate([b.anchors.weights for b in bonds]))
        self._pulled = Embedding(anchors, self._anchors.weights * two_way[:, None])
        self._kept = kept[:, None] * (x[self.nodes] - self._anchors_at(x))
        ends = np.cumsum([len(bond.nodes) for bond in bonds])
        self._layers = np.split(arange(len(kept)), ends[:-1])
        self._trail = _TRAIL * island.scene.contact_distance
        self.follow(x)

    def _anchors_at(self, x: Array) -> Array:
        x = np.ascontiguousarray(x)
        return anchors_at(x, self._anchors.nodes, self._anchors.weights, self._heights)

    def _standing_at(self, x: Array) -> Array:
        """The part of each anchor that the solve takes as given."""
        return self._anchors_at(x) + self._kept - self._pulled.apply(x)

    def follow(self, x: Array) -> None:
        self._standing = self._standing_at(x)

    def draw_in(self, x: Array, inertia: Array) -> None:
        """Moves each layer in turn to where its glue and its inertia balance."""
        share = self.stiffness / (self.stiffness + inertia[self.nodes])
        for rows in self._layers:
            x[self.nodes[rows]] -= share[rows, None] * self.openings(x)[rows]
            self.follow(x)

    def keeps_up(self, x: Array) -> bool:
        """If not, the anchors catch up. A partner in a hard collision never quite stops, so each
        time a little more is let go.
        """
        if abs(self._standing_at(x) - self._standing).max() <= self._trail:
            return True
        self._trail *= _EASING
        self.follow(x)
        return False

    def openings(self, x: Array) -> Array:
        return x[self.nodes] - self._pulled.apply(x) - self._standing

    def value(self, x: Array) -> float:
        opening = self.openings(x)
        return 0.5 * inner(self.stiffness[:, None] * opening, opening)

    def springs(self, x: Array) -> Springs:
        own = Embedding.at_nodes(self.nodes)
        nodes = np.column_stack([own.nodes, self._pulled.nodes])
        weights = np.column_stack([own.weights, -self._pulled.weights])
        return Springs(nodes, weights, self.stiffness, self.openings(x))
