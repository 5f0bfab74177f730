"""Vectors and matrices whose entries hold one number for each element of a batch.

An entry may be a NumPy array, a traced value or a plain float, so a formula written with these
types computes when it is given arrays and compiles when it is given traced values.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import reduce
from operator import add
from typing import Any, Self, TypeAlias, TypeVar

import numpy as np

Scalar: TypeAlias = Any
T = TypeVar("T")


class Linear:
    """Entry-by-entry arithmetic, shared by vectors and matrices."""

    __array_ufunc__ = None  # Makes `array * vector` defer to __rmul__ instead of broadcasting.

    def __iter__(self) -> Iterator[Any]:
        return iter(vars(self).values())

    def __add__(self, other: Self) -> Self:
        return type(self)(*(a + b for a, b in zip(self, other, strict=True)))

    def __sub__(self, other: Self) -> Self:
        return type(self)(*(a - b for a, b in zip(self, other, strict=True)))

    def __neg__(self) -> Self:
        return type(self)(*(-a for a in self))

    def __rmul__(self, factor: Scalar) -> Self:
        return type(self)(*(factor * a for a in self))


@dataclass(frozen=True)
class Vec3(Linear):
    x: Scalar
    y: Scalar
    z: Scalar

    def dot(self, v: Vec3) -> Scalar:
        return self.x * v.x + self.y * v.y + self.z * v.z

    def cross(self, v: Vec3) -> Vec3:
        x, y, z = self
        return Vec3(y * v.z - z * v.y, z * v.x - x * v.z, x * v.y - y * v.x)

    def norm(self) -> Scalar:
        return np.sqrt(self.dot(self))

    def outer(self, v: Vec3) -> Mat3:
        return Mat3(v.x * self, v.y * self, v.z * self)


@dataclass(frozen=True)
class Mat3(Linear):
    """A matrix, by its three columns."""

    a: Vec3
    b: Vec3
    c: Vec3

    @staticmethod
    def of(entries: Sequence[Scalar]) -> Mat3:
        """From nine entries, column by column."""
        return Mat3(Vec3(*entries[0:3]), Vec3(*entries[3:6]), Vec3(*entries[6:9]))

    def entries(self) -> list[Scalar]:
        return [*self.a, *self.b, *self.c]

    def apply(self, v: Vec3) -> Vec3:
        return Vec3(*(row.dot(v) for row in self.T))

    def __matmul__(self, m: Mat3) -> Mat3:
        return Mat3(*map(self.apply, m))

    @property
    def T(self) -> Mat3:
        return Mat3(*map(Vec3, *self))

    def dot(self, m: Mat3) -> Scalar:
        return self.a.dot(m.a) + self.b.dot(m.b) + self.c.dot(m.c)

    def det(self) -> Scalar:
        return self.a.dot(self.b.cross(self.c))

    def cofactor(self) -> Mat3:
        return Mat3(self.b.cross(self.c), self.c.cross(self.a), self.a.cross(self.b))

    def symmetric_inverse(self) -> Mat3:
        """The inverse of a symmetric matrix, of which only the lower triangle is read."""
        (xx, xy, xz), (_, yy, yz), (_, _, zz) = self
        a, b, c = yy * zz - yz * yz, xz * yz - xy * zz, xy * yz - xz * yy
        d, e, f = xx * zz - xz * xz, xy * xz - xx * yz, xx * yy - xy * xy
        scale = 1 / (xx * a + xy * b + xz * c)
        a, b, c, d, e, f = (scale * entry for entry in (a, b, c, d, e, f))
        return Mat3.of([a, b, c, b, d, e, c, e, f])


ZERO = Vec3(0.0, 0.0, 0.0)
IDENTITY = Mat3.of([1.0, 0.0, 0.0, 0.0, 1.0, 0.0, 0.0, 0.0, 1.0])


def total(terms: Iterable[T]) -> T:
    """The sum of scalars, vectors or matrices."""
    return reduce(add, terms)


def select(condition: Scalar, yes: Any, no: Any) -> Any:
    """`np.where` for scalars, vectors and matrices."""
    if isinstance(yes, Linear):
        return type(yes)(*(select(condition, a, b) for a, b in zip(yes, no, strict=True)))
    return np.where(condition, yes, no)


def rounded(v: Vec3) -> Vec3:
    """The same numbers, but no compiler may merge the arithmetic before with that after."""
    return Vec3(*map(np.positive, v))


def ramp(value: Scalar, start: float, end: float) -> Scalar:
    """Goes linearly from 0 at `start` to 1 at `end`, and is level beyond them."""
    return np.minimum(np.maximum((value - start) * (1 / (end - start)), 0.0), 1.0)
