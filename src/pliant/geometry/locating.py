"""Finds the cell and tet that hold a point. Points are in cells, as in `clipping`."""

import math

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.geometry import lattice
from pliant.geometry.embedding import Embedding

_REACH = 4 * lattice.SNAP  # Clipping may snap a point once for each axis.


def holding_cells(points: Array, kept: Array) -> Array:
    """The (i, j, k) of each point's cell. On a lattice plane, the side that is `kept` wins."""
    places = np.zeros((len(points), 3), np.int64)
    _choose_cells(np.ascontiguousarray(points), kept, places)
    return places


def embed(points: Array, places: Array, corners: Array) -> Embedding:
    """Embeds points in the cells at `places`, whose nodes are the rows of `corners`."""
    local = points - places
    turned = places.sum(axis=1) % 2 == 1
    local[turned] = np.stack([local[turned, 1], 1 - local[turned, 0], local[turned, 2]], axis=1)
    # Each corner tet holds the points within a city-block distance of one from its corner.
    tet = np.full(len(points), 4, np.int64)
    for candidate in range(4):
        tet[abs(local - lattice.CORNERS[lattice.TETS[candidate, 0]]).sum(axis=1) < 1] = candidate
    maps = lattice.BARYCENTRIC[tet]
    weights = np.einsum("pcx,px->pc", maps[:, :, :3], local) + maps[:, :, 3]
    nodes = np.take_along_axis(corners, lattice.TETS[tet], axis=1)
    return Embedding(np.ascontiguousarray(nodes, np.int32), np.ascontiguousarray(weights))


@helper
def _layer(coordinate: float, side: int, size: int) -> int:
    return min(max(math.floor(coordinate + side * _REACH), 0), size - 1)


@kernel
def _choose_cells(points: Array, kept: Array, places: Array) -> None:
    for p in range(len(points)):
        for attempt in range(9):  # The last is the cell that strictly holds the point.
            i = _layer(points[p, 0], (attempt & 1) * 2 - 1 if attempt < 8 else 0, kept.shape[0])
            j = _layer(points[p, 1], (attempt & 2) - 1 if attempt < 8 else 0, kept.shape[1])
            k = _layer(points[p, 2], (attempt & 4) // 2 - 1 if attempt < 8 else 0, kept.shape[2])
            places[p, 0], places[p, 1], places[p, 2] = i, j, k
            if kept[i, j, k]:
                break
