"""Cuts triangles along lattice planes. Points are in cells, measured from the lattice's corner."""

import math

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.geometry.lattice import SNAP
from pliant.geometry.measures import area_vectors, signed_volume

_MOST_CORNERS = 16  # Six planes add at most six corners to a triangle.


def cut(points: Array, triangles: Array, shape: tuple[int, ...]) -> tuple[Array, Array, Array]:
    """Which cells the triangles touch, and the corners that large triangles gain by the cuts.

    The corners come as the index of their triangle and their barycentric weights in it. With the
    mesh's own vertices they cover the surface at no more than about a cell's spacing.
    """
    inward = area_vectors(points, triangles) * (1 if signed_volume(points, triangles) < 0 else -1)
    touched, scratch = np.zeros(shape, np.bool_), np.zeros((5, _MOST_CORNERS, 6))
    found = np.empty((1 << 16, 4))
    while (count := _cut(points, triangles, inward, touched, scratch, found)) > len(found):
        found = np.empty((count, 4))
    return touched, found[:count, 3].astype(np.int64), found[:count, :3]


@helper
def _clip(polygon: Array, count: int, axis: int, plane: float, side: float, kept: Array) -> int:
    """Sutherland-Hodgman. A corner is its position followed by its barycentric weights."""
    size = 0
    for i in range(count):
        j = i + 1 if i + 1 < count else 0
        here, there = side * (polygon[i, axis] - plane), side * (polygon[j, axis] - plane)
        if here >= -SNAP:
            for k in range(6):
                kept[size, k] = polygon[i, k]
            size += 1
        if min(here, there) < -SNAP and max(here, there) > SNAP:
            for k in range(6):
                kept[size, k] = polygon[i, k] + here / (here - there) * (
                    polygon[j, k] - polygon[i, k]
                )
            size += 1
    return size


@helper
def _slab(scratch: Array, count: int, axis: int, layer: int) -> int:
    """Clips the polygon in `scratch[axis]` to one layer of cells, into `scratch[axis + 1]`."""
    count = _clip(scratch[axis], count, axis, float(layer), 1.0, scratch[4])
    return _clip(scratch[4], count, axis, layer + 1.0, -1.0, scratch[axis + 1])


@helper
def _layers(polygon: Array, count: int, axis: int, inward: float, size: int) -> tuple[int, int]:
    """The range of layers that a polygon enters. Lying on a plane, it takes the inner side."""
    low, high = np.inf, -np.inf
    for i in range(count):
        low, high = min(low, polygon[i, axis]), max(high, polygon[i, axis])
    if not count:
        return 0, 0
    first, last = math.floor(low + SNAP), math.floor(high - SNAP)
    if last < first:
        first = last = first if inward > 0 else last
    return min(max(first, 0), size - 1), min(max(last, 0), size - 1) + 1


@kernel
def _cut(
    points: Array, triangles: Array, inward: Array, touched: Array, scratch: Array, found: Array
) -> int:
    count, (nx, ny, nz) = 0, touched.shape
    whole, strip, bar, piece = scratch[0], scratch[1], scratch[2], scratch[3]
    for t in range(len(triangles)):
        longest = 0.0
        for corner in range(3):
            for axis in range(3):
                whole[corner, axis] = points[triangles[t, corner], axis]
                whole[corner, 3 + axis] = corner == axis
                side = whole[corner, axis] - points[triangles[t, (corner + 1) % 3], axis]
                longest = max(longest, abs(side))
        corners = 3
        for i in range(*_layers(whole, corners, 0, inward[t, 0], nx)):
            in_strip = _slab(scratch, corners, 0, i)
            for j in range(*_layers(strip, in_strip, 1, inward[t, 1], ny)):
                in_bar = _slab(scratch, in_strip, 1, j)
                for k in range(*_layers(bar, in_bar, 2, inward[t, 2], nz)):
                    touched[i, j, k] = True
                    if longest <= 1 + SNAP:
                        continue
                    for corner in range(_slab(scratch, in_bar, 2, k)):
                        if count < len(found):
                            for axis in range(3):
                                found[count, axis] = piece[corner, 3 + axis]
                            found[count, 3] = t
                        count += 1
    return count
