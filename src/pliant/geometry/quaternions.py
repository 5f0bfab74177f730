"""Unit quaternions as tuples of w, x, y and z, for kernels."""

import math
from typing import TypeAlias

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined
from pliant.geometry.vectors import Vector, add, cross, dot, norm, scale

Quaternion: TypeAlias = tuple[float, float, float, float]


@inlined
def quaternion_at(table: Array, index: int, column: int) -> Quaternion:
    w, x = table[index, column], table[index, column + 1]
    return w, x, table[index, column + 2], table[index, column + 3]


@inlined
def set_quaternion(table: Array, index: int, column: int, q: Quaternion) -> None:
    for k in range(4):
        table[index, column + k] = q[k]


@helper
def normalised(w: float, v: Vector) -> Quaternion:
    share = 1 / math.sqrt(w * w + dot(v, v))
    return share * w, share * v[0], share * v[1], share * v[2]


@helper
def product(a: Quaternion, b: Quaternion) -> Quaternion:
    """The turn `b`, and then `a`."""
    u, v = (a[1], a[2], a[3]), (b[1], b[2], b[3])
    x, y, z = add(add(scale(a[0], v), scale(b[0], u)), cross(u, v))
    return a[0] * b[0] - dot(u, v), x, y, z


@helper
def inverse(q: Quaternion) -> Quaternion:
    return q[0], -q[1], -q[2], -q[3]


@helper
def rotated(q: Quaternion, v: Vector) -> Vector:
    axis = q[1], q[2], q[3]
    across = scale(2.0, cross(axis, v))
    return add(add(v, scale(q[0], across)), cross(axis, across))


@helper
def rotation_vector(q: Quaternion) -> Vector:
    """The axis times the angle, by the shorter way round."""
    axis = q[1], q[2], q[3]
    sine = norm(axis)
    factor = 2 * math.atan2(sine, abs(q[0])) / sine if sine > 1e-9 else 2.0
    return scale(math.copysign(factor, q[0]), axis)
