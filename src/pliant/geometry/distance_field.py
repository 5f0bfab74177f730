"""Signed distances to a surface, on a grid.

Nodes near the surface find their nearest point on it exactly. The rest take over a neighbour's
nearest point, in sweeps. Inside is where the surface, with its holes capped, has a winding number.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.jit import helper, kernel
from pliant.geometry.filling import enclosed_nodes
from pliant.geometry.point_distance import to_triangle
from pliant.geometry.vectors import Vector, add, cross, dot, norm, row, scale, subtract

PADDING = 3  # Cells beyond the surface's bounding box.
_BAND = 1.75  # In cells. It holds every corner of a cell that the surface passes through.
_ACROSS = 6  # The cells wanted across the thinnest side.
_SMALL_BLOCK = 200  # Nodes. A larger block is halved before it is measured against a triangle.
_UNKNOWN = 2.0**30


class DistanceField(NamedTuple):
    """Node `(i, j, k)` is at `corner + cell * (i, j, k)`."""

    values: Array  # Contiguous float32, negative inside, in the mesh's units.
    corner: Array
    cell: float


def distance_field(closed: Array, cells: int) -> DistanceField:
    """Of a closed surface of shape (n, 3, 3), with at least `cells` along its longest side."""
    low, high = np.array([(axis.min(), axis.max()) for axis in closed.reshape(-1, 3).T]).T
    cell, shape = _grid(high - low, cells)
    corner = 0.5 * (low + high - (shape - 1) * cell)
    closed = np.ascontiguousarray((closed - corner) / cell)
    inside = enclosed_nodes(closed, tuple(shape))
    # For each row of nodes: the x, y and z of their nearest points, and the squared distances.
    nearest = np.full((*shape[:2], 4, shape[2]), _UNKNOWN, np.float32)
    _measure_near(closed, nearest, np.zeros((64, 2, 3), np.int64))
    _forget_buried(nearest, inside)
    _spread(nearest)
    values = np.sqrt(nearest[:, :, 3]) * np.float32(cell)
    return DistanceField(np.negative(values, out=values, where=inside), corner, cell)


def _grid(extent: Array, cells: int) -> tuple[float, Array]:
    """The cell and the counts of nodes. A slab gets finer cells, up to the nodes of a cube.

    The counts are odd, so that however thin a slab is, a layer of nodes lies within it.
    """
    sizes = extent.max() / cells * 0.95 ** arange(100)
    shapes = 2 * np.ceil(0.5 * extent / sizes[:, None] - 1e-9).astype(np.int64) + 2 * PADDING + 1
    affordable = np.count_nonzero(shapes.prod(axis=1) <= (cells + 2 * PADDING + 2) ** 3)
    choice = min(affordable - 1, np.count_nonzero(_ACROSS * sizes > extent.min()))
    return float(sizes[choice]), shapes[choice]


@helper
def _measure_block(corners: tuple[Vector, Vector, Vector], block: Array, nearest: Array) -> None:
    a, b, c = corners
    middle, normal = scale(1 / 3, add(add(a, b), c)), cross(subtract(b, a), subtract(c, a))
    normal = scale(1 / (norm(normal) + 1e-300), normal)
    radius = max(norm(subtract(a, middle)), norm(subtract(b, middle)), norm(subtract(c, middle)))
    for i in range(block[0, 0], block[1, 0] + 1):
        for j in range(block[0, 1], block[1, 1] + 1):
            for k in range(block[0, 2], block[1, 2] + 1):
                node, least = (1.0 * i, 1.0 * j, 1.0 * k), min(nearest[i, j, 3, k], _BAND**2)
                # The disc around the triangle rules out most nodes.
                offset = subtract(node, middle)
                above = dot(offset, normal) ** 2
                beside = max(math.sqrt(abs(dot(offset, offset) - above)) - radius, 0.0)
                if above + beside * beside < least:
                    way = to_triangle(node, a, b, c)
                    if dot(way, way) < least:
                        for axis in range(3):
                            nearest[i, j, axis, k] = node[axis] + way[axis]
                        nearest[i, j, 3, k] = dot(way, way)


@kernel
def _measure_near(closed: Array, nearest: Array, blocks: Array) -> None:
    """`blocks` is room for a stack of first and last nodes."""
    for triangle in range(0, 3 * len(closed), 3):
        a, b, c = row(closed, triangle), row(closed, triangle + 1), row(closed, triangle + 2)
        for axis in range(3):
            blocks[0, 0, axis] = math.ceil(min(a[axis], b[axis], c[axis]) - _BAND)
            blocks[0, 1, axis] = math.floor(max(a[axis], b[axis], c[axis]) + _BAND)
        top = 0
        while top >= 0:
            first = 1.0 * blocks[top, 0, 0], 1.0 * blocks[top, 0, 1], 1.0 * blocks[top, 0, 2]
            last = 1.0 * blocks[top, 1, 0], 1.0 * blocks[top, 1, 1], 1.0 * blocks[top, 1, 2]
            size, middle = subtract(last, first), scale(0.5, add(first, last))
            if norm(to_triangle(middle, a, b, c)) > 0.5 * norm(size) + _BAND:
                top -= 1
            elif (size[0] + 1) * (size[1] + 1) * (size[2] + 1) <= _SMALL_BLOCK:
                _measure_block((a, b, c), blocks[top], nearest)
                top -= 1
            else:
                for entry in range(6):
                    blocks[top + 1, entry // 3, entry % 3] = blocks[top, entry // 3, entry % 3]
                axis = 0 if size[0] >= max(size[1], size[2]) else 1 if size[1] >= size[2] else 2
                blocks[top, 1, axis] = int(middle[axis])
                blocks[top + 1, 0, axis] = int(middle[axis]) + 1
                top += 1


@kernel
def _forget_buried(nearest: Array, inside: Array) -> None:
    """Where shells overlap, the surface of one within another is no way out."""
    for i in range(inside.shape[0]):
        for j in range(inside.shape[1]):
            for k in range(inside.shape[2]):
                if not inside[i, j, k] or nearest[i, j, 3, k] == _UNKNOWN:
                    continue
                point, around = nearest[i, j, :, k], 0
                x, y, z = int(point[0] - 0.5), int(point[1] - 0.5), int(point[2] - 0.5)
                while around < 27 and inside[x + around // 9, y + around // 3 % 3, z + around % 3]:
                    around += 1
                if around == 27:
                    for entry in range(4):
                        point[entry] = _UNKNOWN


@helper
def _offer_across(own: Array, other: Array, i: Any, j: Any) -> None:
    """Offers each node of row `(i, j)` the nearest point of its neighbour in another row."""
    for k in range(own.shape[1]):
        x, y, z = other[0, k], other[1, k], other[2, k]
        square = (x - i) * (x - i) + (y - j) * (y - j) + (z - np.float32(k)) * (z - np.float32(k))
        if square < own[3, k]:
            own[0, k], own[1, k], own[2, k], own[3, k] = x, y, z, square


@helper
def _offer_along(own: Array, i: Any, j: Any, first: int, step: int) -> None:
    x, y, z = own[0, first], own[1, first], own[2, first]
    for turn in range(1, own.shape[1]):
        k = np.uint32(first + step * turn)
        square = (x - i) * (x - i) + (y - j) * (y - j) + (z - np.float32(k)) * (z - np.float32(k))
        if square < own[3, k]:
            own[0, k], own[1, k], own[2, k], own[3, k] = x, y, z, square
        else:
            x, y, z = own[0, k], own[1, k], own[2, k]


@kernel
def _spread(nearest: Array) -> None:
    """Up the layers and down again, and within each layer over its rows and back."""
    layers, rows, _, count = nearest.shape
    for di in (1, -1):
        for i in range(1, layers) if di > 0 else range(layers - 2, -1, -1):
            for dj in (1, -1):
                for j in range(1, rows) if dj > 0 else range(rows - 2, -1, -1):
                    own, x, y = nearest[i, j], np.float32(i), np.float32(j)
                    _offer_across(own, nearest[i - di, j], x, y)
                    _offer_across(own, nearest[i, j - dj], x, y)
                    _offer_along(own, x, y, 0 if dj > 0 else count - 1, dj)


@helper
def _blend(values: Array, at: int, share: float) -> tuple[float, float]:
    """The value between a node and the next, and the slope there."""
    slope = 1.0 * values[at + 1] - values[at]
    return values[at] + share * slope, slope


@helper
def sample(
    values: Array, start: int, shape: tuple[int, int, int], point: Vector
) -> tuple[float, Vector]:
    """The trilinear value, and its gradient per cell, at a point in cells from the corner.

    The field is flattened into `values` from `start` on. Outside its grid, the value is infinite.
    """
    x, y, z = point
    if not (0 <= x <= shape[0] - 1 and 0 <= y <= shape[1] - 1 and 0 <= z <= shape[2] - 1):
        return np.inf, (0.0, 0.0, 0.0)
    i, j, k = min(int(x), shape[0] - 2), min(int(y), shape[1] - 2), min(int(z), shape[2] - 2)
    u, v, w = x - i, y - j, z - k
    at, layer = start + (i * shape[1] + j) * shape[2] + k, shape[1] * shape[2]
    a, da = _blend(values, at, w)
    b, db = _blend(values, at + shape[2], w)
    c, dc = _blend(values, at + layer, w)
    d, dd = _blend(values, at + layer + shape[2], w)
    near, far = a + v * (b - a), c + v * (d - c)
    along_y = (1 - u) * (b - a) + u * (d - c)
    along_z = (1 - u) * (da + v * (db - da)) + u * (dc + v * (dd - dc))
    return near + u * (far - near), (far - near, along_y, along_z)
