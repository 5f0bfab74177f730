"""A groom's strands as they are given: of any length, and with any number of points."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, arange, norms
from pliant.geometry.clustering import neighbours
from pliant.geometry.polylines import walk

# Hairs are compared at these shares of the median length, and with this weight at their tips.
_STATIONS, _TIP = np.linspace(0, 0.75, 4), 0.2
_SAMPLES, _TRIED = np.linspace(0, 1, 49), 32


@dataclass(frozen=True, eq=False)
class Hairs:
    points: Array
    path: Array  # The points, hair by hair from its root.
    along: Array  # The way so far, in which a metre lies between two hairs.
    firsts: Array  # Each hair's place in the path, and then the end.

    @staticmethod
    def of(points: Array, edges: Array) -> Hairs:
        """The root is the end with the lower number. A point on no edge is a hair of no length."""
        path, joined = walk(edges, len(points))
        steps = np.where(joined, norms(np.diff(points[path], axis=0)), 1.0)
        firsts = np.flatnonzero(np.concatenate([[True], ~joined, [True]])).astype(np.int64)
        return Hairs(points, path, np.append(0.0, np.cumsum(steps)), firsts)

    @property
    def lengths(self) -> Array:
        return np.asarray(self.along[self.firsts[1:] - 1] - self.along[self.firsts[:-1]])

    @property
    def typical_length(self) -> float:
        return float(np.median(self.lengths))

    def by_point(self) -> tuple[Array, Array]:
        """Its hair, and how far it is along that."""
        owners, arcs = np.zeros(len(self.points), np.int64), np.zeros(len(self.points))
        owners[self.path] = own = np.repeat(arange(len(self.firsts) - 1), np.diff(self.firsts))
        arcs[self.path] = self.along - self.along[self.firsts[own]]
        return owners, arcs

    def _places(self, hairs: Array, arcs: Array) -> Array:
        return np.asarray(self.along[self.firsts[hairs]] + np.clip(arcs, 0, self.lengths[hairs]))

    def at(self, hairs: Array, arcs: Array) -> Array:
        """The points so far along them. The two arrays broadcast."""
        places = self._places(hairs, arcs)
        return np.stack([np.interp(places, self.along, x) for x in self.points[self.path].T], -1)

    def nearest_points(self, hairs: Array, arcs: Array) -> Array:
        places = np.interp(self._places(hairs, arcs), self.along, arange(len(self.path)))
        return np.asarray(self.path[np.rint(places).astype(np.int64)])

    def spacing(self, hairs: Array) -> float:
        """The median distance from the middle of one of these to the nearest other."""
        points = self.at(hairs[:, None], self.lengths[hairs, None] * _SAMPLES)
        middles = points[:, len(_SAMPLES) // 2]
        found, squares = neighbours(points.reshape(-1, 3), middles, len(_SAMPLES) + 1)
        is_other = found // len(_SAMPLES) != arange(len(hairs))[:, None]
        return float(np.median(np.sqrt(np.where(is_other, squares, np.inf).min(axis=1))))

    def crowding(self, hairs: Array, reach: float) -> float:
        """How many others pass within reach of the middle of one of these, on average."""
        points = self.at(hairs[:, None], self.lengths[hairs, None] * _SAMPLES)
        middles = points[:: 1 + len(hairs) // _TRIED, len(_SAMPLES) // 2]
        offsets = points - middles[:, None, None]
        is_near = (np.einsum("mhsk,mhsk->mhs", offsets, offsets) <= reach * reach).any(axis=2)
        return float(is_near.sum(axis=1).mean() - 1)

    def outlines(self) -> Array:
        """A row for each, which is near another's if they grow and lie alike."""
        every = arange(len(self.firsts) - 1)
        points = self.at(every[:, None], self.typical_length * _STATIONS)
        return np.hstack([points.reshape(len(every), -1), _TIP * self.at(every, self.lengths)])
