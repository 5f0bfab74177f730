"""A sheet's bending at an edge (Grinspun et al. 2003): `D/2 (theta - theta0)^2 |e|^2 / (A1 + A2)`.

Corners 0 and 1 are the edge; 2 and 3 are the far corners of its two triangles. The Hessian is
Gauss-Newton's.
"""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Scalar, Vec3
from pliant.materials.energy import Derivatives, Energy, from_edges


def _frame(x: list[Vec3]) -> tuple[Vec3, Vec3, Vec3]:
    """The edge and the two triangles' normals, each as long as twice the triangle's area."""
    edge = x[1] - x[0]
    return edge, edge.cross(x[2] - x[0]), (x[3] - x[0]).cross(edge)


def _sine_and_cosine(x: list[Vec3]) -> tuple[Scalar, Scalar]:
    """Of the bend, both times the same positive factor."""
    edge, first, second = _frame(x)
    return second.cross(first).dot(edge), first.dot(second) * edge.norm()


def hinge_rest(corners: Array) -> Array:
    """From rest positions (n, 4, 3): the sine and cosine of the bend, then the edge's weight."""
    x = [Vec3(*corner) for corner in corners.transpose(1, 2, 0)]
    (edge, first, second), angle = _frame(x), np.arctan2(*_sine_and_cosine(x))
    return np.column_stack(
        [np.sin(angle), np.cos(angle), 2 * edge.dot(edge) / (first.norm() + second.norm())]
    )


def _bend(x: list[Vec3], rest: Sequence[Scalar]) -> Scalar:
    sine, cosine = _sine_and_cosine(x)
    return np.arctan2(sine * rest[1] - cosine * rest[0], cosine * rest[1] + sine * rest[0])


def _value(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    bend = _bend(x, rest)
    return 0.5 * moduli[0] * rest[2] * bend * bend


def _derivatives(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Derivatives:
    edge, first, second = _frame(x)
    square = edge.dot(edge) + 1e-100
    left, right = (
        np.sqrt(square) / (n.dot(n) + 1e-12 * square * square) * n for n in (first, second)
    )
    along = ((x[2] - x[0]).dot(edge) / square) * left + ((x[3] - x[0]).dot(edge) / square) * right
    slopes, k = [-along, left, right], moduli[0] * rest[2]
    moment = k * _bend(x, rest)
    return from_edges(
        [moment * slope for slope in slopes], lambda a, b: (k * slopes[a]).outer(slopes[b])
    )


HINGE = Energy("hinge", 4, 3, 1, _value, _derivatives)
