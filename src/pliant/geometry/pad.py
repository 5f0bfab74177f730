"""A pad of flesh under a painted region of a surface, which follows that surface into any pose.

Its front is the region. Its back is the same vertices, each sunk in proportion to its weight, so
the two meet where the paint ends.
"""

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.geometry.measures import area_vectors, areas_of, signed_volume
from pliant.geometry.nearest import nearest_triangles, ways_to_triangles
from pliant.geometry.orienting import oriented
from pliant.geometry.topology import first_twins

_OF_THE_RADIUS = 0.7  # The depth, from that of a disc with the painted area.
_SPREAD = 0.6  # Of the depth: the distance over which normals are blended.
_MOST_STATIONS = 200
# A depth is cut by this factor, this many times at most, until the surface is no nearer than that.
_CUT, _CUTS = 0.75, 8


class Pad:
    """`front` lists the mesh's vertices that the pad starts with. Its back follows those."""

    def __init__(self, x: Array, triangles: Array, weights: Array, depth: float) -> None:
        """A `depth` of 0 is chosen from the painted area."""
        twins, wound = first_twins(x), oriented(x, triangles)
        np.maximum.at(shared := np.zeros(len(x)), twins, weights)
        weights, wound = shared[twins], wound[:, :: 1 if signed_volume(x, wound) >= 0 else -1]
        self._faces = faces = wound[weights[wound].any(axis=1)]
        self.front, own = np.unique(faces, return_inverse=True)
        self.weights = weights[self.front]
        self._sunk, own = np.flatnonzero(self.weights), own.reshape(-1, 3)
        behind = arange(len(self.front))
        behind[self._sunk] = len(self.front) + arange(len(self._sunk))
        self.triangles = np.concatenate([own, behind[own[:, ::-1]]])
        self.held = np.unique(behind)

        area = (areas_of(x[faces]) * weights[faces].mean(axis=1)).sum()
        depth = depth or _OF_THE_RADIUS * float(np.sqrt(area / np.pi))
        self._vertices = self.front[self._sunk]
        self._lay_stations(x, min(_SPREAD * depth, 0.2 * float(np.ptp(x, axis=0).max())))
        self._depths = self.weights[self._sunk] * self._room(x, wound, depth)
        self.depth = float(self._depths.max(initial=0))

    def _lay_stations(self, x: Array, spacing: float) -> None:
        """Each face gives its normal to a station near it, and each vertex blends those."""
        middles = x[self._faces].mean(axis=1)
        while True:
            cells = np.unique(np.floor(middles / spacing), axis=0, return_inverse=True)[1].ravel()
            if cells.max(initial=0) < _MOST_STATIONS:
                break
            spacing *= 1.3
        self._cells, counts = cells, np.bincount(cells)
        stations = np.column_stack([np.bincount(cells, axis) / counts for axis in middles.T])
        squares = sum(
            (a[:, None] - b) ** 2 for a, b in zip(x[self._vertices].T, stations.T, strict=True)
        )
        self._shares = np.exp(-(squares - np.min(squares, axis=1, keepdims=True)) / spacing**2)

    def _inward(self, x: Array) -> Array:
        sums = [np.bincount(self._cells, axis) for axis in area_vectors(x, self._faces).T]
        return -units(np.einsum("vs,as->va", self._shares, np.array(sums)))

    def _room(self, x: Array, triangles: Array, depth: float) -> Array:
        """By sunk vertex, about the radius of the largest ball that fits under it."""
        depths, inward, corners = np.full(len(self._sunk), depth), self._inward(x), x[triangles]
        for _ in range(_CUTS):
            centres = x[self._vertices] + depths[:, None] * inward
            ways = ways_to_triangles(corners[nearest_triangles(corners, centres)], centres)
            depths[np.linalg.norm(ways, axis=1) < _CUT * depths] *= _CUT
        by_station = np.einsum("vs,v->s", self._shares, depths) / self._shares.sum(axis=0)
        return np.asarray(np.einsum("vs,s->v", self._shares, by_station) / self._shares.sum(axis=1))

    def hollowed(self, x: Array) -> Array:
        """The mesh's vertices in a pose, with the pad taken away."""
        hollowed = x.copy()
        hollowed[self._vertices] += self._depths[:, None] * self._inward(x)
        return hollowed

    def posed(self, x: Array) -> Array:
        """Its own vertices."""
        return np.concatenate([x[self.front], self.hollowed(x)[self._vertices]])

    @property
    def sources(self) -> Array:
        """The mesh's vertex of each of its own."""
        return np.append(self.front, self._vertices)
