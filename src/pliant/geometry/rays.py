"""Where a ray meets a triangle, for kernels."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import inlined
from pliant.geometry.vectors import Vector, cross, dot, row, subtract


@inlined
def ray_hit(corners: Array, triangle: int, start: Vector, along: Vector) -> tuple[float, bool]:
    """How many times `along` it lies ahead, or else inf, and whether it is met from behind."""
    a = subtract(row(corners, 3 * triangle), start)
    b = subtract(row(corners, 3 * triangle + 1), start)
    c = subtract(row(corners, 3 * triangle + 2), start)
    u, v, w = dot(along, cross(b, c)), dot(along, cross(c, a)), dot(along, cross(a, b))
    slack = 1e-9 * abs(u + v + w)
    if not slack or (min(u, v, w) < -slack and max(u, v, w) > slack):
        return np.inf, False
    share = dot(a, cross(b, c)) / (u + v + w)
    return share if share > 0 else np.inf, u + v + w > 0
