"""A collider's distance field, which rides in the tet of its four nodes."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper
from pliant.geometry.distance_field import sample
from pliant.geometry.vectors import Vector, add, cross, dot, norm, row, scale, subtract
from pliant.solvers.live.collision.collision_mesh import CELL, CELLS, CORNER, DEPTH, SHAPE, START


@helper
def _node(lines: Array, node: int, time: float) -> Vector:
    return add(row(lines, 2 * node), scale(time, row(lines, 2 * node + 1)))


@helper
def sample_sdf(
    field: Array, values: Array, lines: Array, node: int, time: float, point: Vector
) -> tuple[float, Vector, Vector]:
    """The distance and the normal at a point, and the velocity there."""
    first = _node(lines, node, time)
    a = subtract(_node(lines, node + 1, time), first)
    b = subtract(_node(lines, node + 2, time), first)
    c = subtract(_node(lines, node + 3, time), first)
    share, offset = 1 / dot(a, cross(b, c)), subtract(point, first)
    x, y, z = scale(share, cross(b, c)), scale(share, cross(c, a)), scale(share, cross(a, b))
    u = dot(x, offset), dot(y, offset), dot(z, offset)
    weights, velocity = (1 - u[0] - u[1] - u[2], u[0], u[1], u[2]), (0.0, 0.0, 0.0)
    for k in range(4):
        velocity = add(velocity, scale(weights[k], row(lines, 2 * (node + k) + 1)))

    shape = int(field[SHAPE]), int(field[SHAPE + 1]), int(field[SHAPE + 2])
    place = add((field[CORNER], field[CORNER + 1], field[CORNER + 2]), scale(field[CELLS], u))
    value, slope = sample(values, int(field[START]), shape, place)
    if not norm(slope) > 0:
        return np.inf, (0.0, 0.0, 1.0), velocity
    # A scale that differs by axis bends the normal and stretches the distance.
    normal = add(add(scale(slope[0], x), scale(slope[1], y)), scale(slope[2], z))
    metres = norm(slope) / norm(normal) / field[CELLS]  # In a cell, along the normal.
    distance = (value / field[CELL] + field[DEPTH]) * metres
    return distance, scale(1 / norm(normal), normal), velocity
