"""Cuts triangles along lattice planes. Points are in cells, measured from the lattice's corner."""

import math
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.jit import helper, kernel
from pliant.geometry.lattice import SNAP
from pliant.geometry.measures import area_vectors, signed_volume

_MOST_CORNERS = 16  # Six planes add at most six corners to a triangle.


class Pieces(NamedTuple):
    """What each triangle has in each cell that it touches."""

    triangle: Array
    place: Array
    on_side: Array  # Whether it reaches each of its triangle's `sides`.
    is_large: Array  # Whether that triangle spans more than a cell.
    centre: Array
    starts: Array  # Its first corner, then the total.
    outlines: Array  # By corner: its position,
    weights: Array  # and its barycentric weights in the triangle.


def cut(points: Array, triangles: Array, shape: tuple[int, ...]) -> Pieces:
    """With the mesh's own vertices, the corners of large triangles' pieces cover the surface at no
    more than about a cell's spacing.
    """
    inward = area_vectors(points, triangles) * (1 if signed_volume(points, triangles) < 0 else -1)
    scratch, count = np.zeros((5, _MOST_CORNERS, 6)), (1 << 16) + 2 * len(triangles)
    corners = 4 * count
    while True:
        room = _room(count, corners)
        count, corners = _cut(points, triangles, inward, shape, scratch, room)
        if count <= len(room.triangle) and corners <= len(room.weights):
            ends = (*[count] * 5, count + 1, corners, corners)
            return Pieces(*(array[:end] for array, end in zip(room, ends, strict=True)))


def _room(count: int, corners: int) -> Pieces:
    return Pieces(
        np.zeros(count, np.int64),
        np.zeros((count, 3), np.int64),
        np.zeros((count, 3), np.bool_),
        np.zeros(count, np.bool_),
        np.zeros((count, 3)),
        np.zeros(count + 1, np.int64),
        np.zeros((corners, 3)),
        np.zeros((corners, 3)),
    )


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


@helper
def _note(found: Pieces, piece: int, first: int, polygon: Array, size: int) -> None:
    found.starts[piece + 1] = first + size
    for corner in range(size):
        for axis in range(3):
            found.outlines[first + corner, axis] = polygon[corner, axis]
            found.weights[first + corner, axis] = polygon[corner, 3 + axis]
            found.centre[piece, axis] += polygon[corner, axis] / size
            found.on_side[piece, axis] |= polygon[corner, 3 + (axis + 2) % 3] < 1e-9


@kernel
def _cut(
    points: Array,
    triangles: Int32,
    inward: Array,
    shape: tuple[int, ...],
    scratch: Array,
    found: Pieces,
) -> tuple[int, int]:
    count, total, (nx, ny, nz) = 0, 0, shape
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
                    size = _slab(scratch, in_bar, 2, k)
                    if size and count < len(found.triangle) and total + size <= len(found.weights):
                        found.triangle[count], found.is_large[count] = t, longest > 1 + SNAP
                        found.place[count, 0], found.place[count, 1] = i, j
                        found.place[count, 2] = k
                        _note(found, count, total, piece, size)
                    count += size > 0
                    total += size
    return count, total
