"""The share of each lattice cell that a mesh fills. Points are in cells, as in `clipping`."""

import math

import numpy as np

from pliant.arrays import Array, Int32, arange
from pliant.compute.jit import helper, kernel
from pliant.geometry.winding import WindingTree, hole_caps, winding_number, winding_tree

# Vertical rays through each column of cells. On this Fibonacci lattice no two share an x or a y,
# so an axis-aligned wall is placed to 1/21 of a cell. The odd shift keeps rays off mesh edges.
_RAYS = (arange(21)[:, None] * np.array([1, 13]) % 21 + np.array([0.5013717, 0.4972843])) / 21
_TO_MIDDLE = np.array([0.5000013717, 0.4999972843, 0])  # From a node to its column's ray.


def fill_shares(points: Array, triangles: Array, touched: Array) -> Array:
    """From 0 to 1 for each cell. A cell that no triangle touches is wholly in or out."""
    caps = hole_caps(points, triangles)
    closed = np.concatenate([points[triangles], caps])
    starts, members = _columns(closed, touched.shape)
    shares = np.zeros(touched.shape, np.float32)
    crossings = np.zeros((np.diff(starts).max() + 1, 2))
    _fill(closed, starts, members, winding_tree(caps), touched, _RAYS, crossings, shares)
    return shares


def enclosed_nodes(closed: Array, shape: tuple[int, ...]) -> Array:
    """Whether a closed surface, of shape (n, 3, 3), winds around each node of a lattice."""
    closed = closed + _TO_MIDDLE
    starts, members = _columns(closed, shape)
    inside = np.zeros(shape, np.bool_)
    _enclose(closed, starts, members, np.zeros((np.diff(starts).max() + 1, 2)), inside)
    return inside


def _columns(closed: Array, shape: tuple[int, ...]) -> tuple[Array, Array]:
    """Where each column of cells starts in a list of the triangles over it, and that list."""
    limit = np.array(shape[:2], np.int64) - 1
    ends = (closed[:, :, :2].min(axis=1), closed[:, :, :2].max(axis=1))
    columns = np.concatenate([np.clip(end.astype(np.int64), 0, limit) for end in ends], axis=1)
    starts = np.zeros(shape[0] * shape[1] + 2, np.int64)
    _bin(columns, shape[1], starts, 2, np.zeros(0, np.int32))
    starts = np.cumsum(starts)
    members = np.zeros(starts[-1], np.int32)
    _bin(columns, shape[1], starts, 1, members)
    return starts, members


@kernel
def _bin(columns: Array, width: int, starts: Array, shift: int, members: Int32) -> None:
    """One pass of a counting sort of triangles into the columns under their bounding boxes."""
    for t in range(len(columns)):
        for i in range(columns[t, 0], columns[t, 2] + 1):
            for j in range(columns[t, 1], columns[t, 3] + 1):
                if len(members):
                    members[starts[i * width + j + shift]] = t
                starts[i * width + j + shift] += 1


@helper
def _cast(closed: Array, members: Array, x: float, y: float, crossings: Array) -> None:
    """Lists (height, +1 entering or -1 leaving) up a vertical ray, ending with infinity."""
    count = 0
    for t in members:
        ax, ay = closed[t, 0, 0] - x, closed[t, 0, 1] - y
        bx, by = closed[t, 1, 0] - x, closed[t, 1, 1] - y
        cx, cy = closed[t, 2, 0] - x, closed[t, 2, 1] - y
        u, v, w = bx * cy - by * cx, cx * ay - cy * ax, ax * by - ay * bx
        if min(u, v, w) > 0 or max(u, v, w) < 0:
            height = (u * closed[t, 0, 2] + v * closed[t, 1, 2] + w * closed[t, 2, 2]) / (u + v + w)
            slot = count
            while slot and crossings[slot - 1, 0] > height:
                crossings[slot, 0], crossings[slot, 1] = (
                    crossings[slot - 1, 0],
                    crossings[slot - 1, 1],
                )
                slot -= 1
            crossings[slot, 0], crossings[slot, 1] = height, -math.copysign(1.0, u)
            count += 1
    crossings[count, 0] = np.inf


@kernel
def _fill(
    closed: Array,
    starts: Array,
    members: Int32,
    caps: WindingTree,
    touched: Array,
    rays: Array,
    crossings: Array,
    shares: Array,
) -> None:
    nx, ny, nz = touched.shape
    for column in range(nx * ny):
        i, j = divmod(column, ny)
        if starts[column] == starts[column + 1]:
            continue
        for ray in range(len(rays)):
            x, y = i + rays[ray, 0], j + rays[ray, 1]
            _cast(closed, members[starts[column] : starts[column + 1]], x, y, crossings)
            passed, winding = 0, 0.0
            for k in range(nz):
                weight = 1 / len(rays) if touched[i, j, k] else 1.0 * (ray == 0)
                low = float(k)
                while True:
                    high = min(crossings[passed, 0], k + 1.0)
                    if weight and high > low:
                        if abs(winding - winding_number(caps, (x, y, 0.5 * (low + high)))) > 0.5:
                            shares[i, j, k] += weight * (high - low)
                        low = high
                    if crossings[passed, 0] >= k + 1:
                        break
                    winding += crossings[passed, 1]
                    passed += 1
                if not touched[i, j, k]:
                    shares[i, j, k] = shares[i, j, k] > 0.5


@kernel
def _enclose(closed: Array, starts: Array, members: Int32, crossings: Array, inside: Array) -> None:
    nx, ny, nz = inside.shape
    for column in range(nx * ny):
        i, j = divmod(column, ny)
        _cast(closed, members[starts[column] : starts[column + 1]], i + 0.5, j + 0.5, crossings)
        passed, winding = 0, 0.0
        for k in range(nz):
            while crossings[passed, 0] < k:
                winding += crossings[passed, 1]
                passed += 1
            inside[i, j, k] = winding != 0
