"""Carries each guide as one piece, with three vertices of something that changes its shape."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array
from pliant.geometry.node_fitting import best_turns

_OF_THE_WHOLE = 1e-6  # Three points in a line cannot tell how they are turned, and ask the others.


@dataclass(frozen=True, eq=False)
class Roots:
    anchors: Array  # By guide.
    corners: Array  # Where those are at first.
    owners: Array  # By point of the guides, and then where it is from its first anchor.
    offsets: Array

    @staticmethod
    def of(x: Array, anchors: Array, owners: Array, points: Array) -> Roots:
        return Roots(anchors, x[anchors], owners, points - x[anchors[owners, 0]])

    def carried(self, x: Array) -> Array:
        now, before = x[self.anchors], self.corners
        moments = (now - now[:, :1]).swapaxes(1, 2) @ (before - before[:, :1])
        whole = np.einsum("gki,gkj->ij", now - now[0, 0], before - before[0, 0]) / len(now)
        turns = best_turns(moments + _OF_THE_WHOLE * whole)[self.owners]
        return np.asarray(now[self.owners, 0] + np.einsum("pij,pj->pi", turns, self.offsets))
