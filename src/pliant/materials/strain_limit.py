"""A limit on the strain of a sheet's edges.

Just short of the limit a tension sets in, which is `T z^2 / (1 + z^2)` with `z` the strain beyond
that point in shares of the limit. `T` is about what would tear a real fabric. Since the tension
levels off there, pins that ask the impossible only stretch the cloth further.
"""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, ZERO, Mat3, Scalar, Vec3, total
from pliant.compute.spectral import unit
from pliant.materials.energy import Derivatives, Energy, Relaxation, Settings, Strains, from_edges
from pliant.materials.rest_shape import RestShape

_ONSET, _WIDTH = 0.85, 0.3  # Of the limit: where the tension starts, and the unit of `z`.
_STRENGTH = 5e7  # Pa.
_SIDES = (0, 1), (1, 2), (2, 0)
# How each side grows with corners 1 and 2.
_SIGNS = (1.0, -1.0, 0.0), (0.0, 1.0, -1.0)


def limit_rest(corners: Array, shrinks: Array | None = None) -> Array:
    """From rest positions (n, 3, 3): one over each side, the area, and the share of `shrink`."""
    sides = np.roll(corners, -1, axis=1) - corners
    area = 0.5 * np.linalg.norm(np.cross(sides[:, 0], sides[:, 1]), axis=1)
    shrinks = np.ones(len(area)) if shrinks is None else shrinks
    return np.column_stack([1 / np.linalg.norm(sides, axis=2), area, shrinks])


class _Side:
    def __init__(
        self, index: int, x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]
    ) -> None:
        (tension, limit, shrink), (first, second) = moduli, _SIDES[index]
        span, self.width = x[second] - x[first], _WIDTH * limit + 1e-12
        self.per_length, self.along = rest[index] / (1 - shrink * rest[4]), unit(span)
        self.stretch, self.most = self.per_length * span.norm(), rest[3] * tension
        self.z = np.maximum(self.stretch - 1 - _ONSET * limit, 0.0) / self.width
        self.fading = 1 / (1 + self.z * self.z)
        self.pull = self.most * self.z * self.z * self.fading


def _sides(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> list[_Side]:
    return [_Side(index, x, rest, moduli) for index in range(3)]


def _value(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    return total(s.most * s.width * (s.z - np.arctan2(s.z, 1.0)) for s in _sides(x, rest, moduli))


def _derivatives(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Derivatives:
    forces, blocks = [], []
    for s in _sides(x, rest, moduli):
        turning = s.per_length * s.per_length * s.pull / np.maximum(s.stretch, 1.0)
        along = s.per_length * s.per_length * 2 * s.most * s.z * s.fading * s.fading / s.width
        forces.append((s.per_length * s.pull) * s.along)
        blocks.append(((along - turning) * s.along).outer(s.along) + turning * IDENTITY)
    gradient = [forces[0] - forces[1], forces[1] - forces[2]]
    return from_edges(gradient, lambda a, b: blocks[1] + blocks[2 * a] if a == b else -blocks[1])


def _strains(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Strains:
    sides = _sides(x, rest, moduli)
    secants = (s.most * s.z * s.fading / s.width for s in sides)
    stiffness = Mat3(*(secant * axis for secant, axis in zip(secants, IDENTITY, strict=True)))
    slopes = [
        Mat3(*(sign * s.per_length * s.along if sign else ZERO for sign, s in pairs))
        for pairs in (zip(signs, sides, strict=True) for signs in _SIGNS)
    ]
    return Strains.of_edges(Vec3(*(s.width * s.z for s in sides)), slopes, stiffness)


def _elements(shape: RestShape, settings: Settings) -> tuple[Array, Array] | None:
    if not settings["stretch_limit"]:
        return None
    return shape.faces, limit_rest(shape.triangles, shape.face_shrinks)


def most_tension(settings: Settings) -> float:
    return _STRENGTH * float(settings["thickness"]) if settings["stretch_limit"] else 0.0


def _moduli(settings: Settings) -> tuple[float, ...]:
    return most_tension(settings), settings["stretch_limit"], settings["shrink"]


STRAIN_LIMIT = Energy(
    name="strain_limit",
    kind="cloth",
    corners=3,
    rest_fields=5,
    units=(-2, None, None),
    elements=_elements,
    moduli=_moduli,
    value=_value,
    derivatives=_derivatives,
    relaxation=Relaxation(_strains, (1.0, 1.0, 0.0), is_usual=False),
)
