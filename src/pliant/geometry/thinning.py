"""Picks the vertices of a dense mesh that can be the first to touch something."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.geometry.vectors import Vector, dot, row

_SPARSE = 12  # A cell with no more vertices than this keeps them all.
_TOLERANCE = 0.004  # In cells: how far a dropped vertex may stand out from those kept.
_STEPS = np.delete(np.indices((3, 3, 3), np.int64).reshape(3, -1).T - 1.0, 13, axis=0)
_DIRECTIONS = np.ascontiguousarray(_STEPS / np.linalg.norm(_STEPS, axis=1, keepdims=True))


def outstanding(points: Array, normals: Array, cell: Array) -> Array:
    """The indices of points, given in cells, that approximate each cell's convex hull."""
    order = np.argsort(cell, kind="stable")
    starts = np.append(np.flatnonzero(np.diff(cell[order], prepend=-1)), len(order))
    count = _choose(points, normals, _DIRECTIONS, order, starts, chosen := np.zeros_like(order))
    return np.sort(chosen[:count])


@helper
def _farthest(points: Array, among: Array, direction: Vector) -> tuple[int, float]:
    best, reach = -1, -np.inf
    for point in among:
        distance = dot(row(points, point), direction)
        if distance > reach:
            best, reach = point, distance
    return best, reach


@kernel
def _choose(
    points: Array, normals: Array, directions: Array, order: Array, starts: Array, chosen: Array
) -> int:
    count = 0
    for cell in range(len(starts) - 1):
        among, first = order[starts[cell] : starts[cell + 1]], count
        if len(among) <= _SPARSE:
            for point in among:
                chosen[count] = point
                count += 1
            continue
        for turn in range(len(directions) + len(among)):
            if turn < len(directions):
                direction = row(directions, turn)
                point, reach = _farthest(points, among, direction)
                tolerance = 0.0 if count == first else 3 * _TOLERANCE  # Normals refine these.
            else:
                point = among[turn - len(directions)]
                direction = row(normals, point)
                reach, tolerance = dot(row(points, point), direction), _TOLERANCE
            if reach > _farthest(points, chosen[first:count], direction)[1] + tolerance:
                chosen[count] = _farthest(points, among, direction)[0]
                count += 1
    return count
