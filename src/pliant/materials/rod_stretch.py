"""A rod edge's stretch: `E A (L - L0)^2 / (2 L0)`."""

import math
from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, ZERO, Mat3, Scalar, Vec3
from pliant.compute.spectral import unit
from pliant.materials.energy import (
    Derivatives,
    Energy,
    Relaxation,
    Settings,
    Strains,
    from_edges,
)
from pliant.materials.rest_shape import RestShape


def stretch_rest(corners: Array) -> Array:
    """From rest positions (n, 2, 3): the length, and the share of the body's cross-section."""
    lengths = np.linalg.norm(corners[:, 1] - corners[:, 0], axis=1)
    return np.column_stack([lengths, np.ones(len(lengths))])


def _elements(shape: RestShape, _settings: Settings) -> tuple[Array, Array]:
    rest = stretch_rest(shape.positions[shape.edges])
    rest[:, 0] /= 1 + (shape.frames.stretches[shape.edges[:, 0]] if shape.frames else 0)
    rest[:, 1] = shape.sections(shape.edges, 2)
    return shape.edges, rest


def _stiffness(rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    return moduli[0] * rest[1] / rest[0]


def _value(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    extension = (x[1] - x[0]).norm() - rest[0]
    return 0.5 * _stiffness(rest, moduli) * extension * extension


def _derivatives(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Derivatives:
    length, tangent, k = (x[1] - x[0]).norm(), unit(x[1] - x[0]), _stiffness(rest, moduli)
    turning = k * (1 - rest[0] / np.maximum(length, rest[0]))  # Compression is left out.
    block = turning * IDENTITY + ((k - turning) * tangent).outer(tangent)
    return from_edges([(k * (length - rest[0])) * tangent], lambda _a, _b: block)


def _strains(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Strains:
    edge, stiffness = x[1] - x[0], Mat3(Vec3(_stiffness(rest, moduli), 0.0, 0.0), ZERO, ZERO)
    extension = Vec3(edge.norm() - rest[0], 0.0, 0.0)
    return Strains.of_edges(extension, [Mat3(unit(edge), ZERO, ZERO)], stiffness)


ROD_STRETCH = Energy(
    name="rod_stretch",
    kind="rod",
    corners=2,
    rest_fields=2,
    units=(-1,),
    elements=_elements,
    moduli=lambda settings: (settings["young"] * math.pi * settings["radius"] ** 2,),
    value=_value,
    derivatives=_derivatives,
    relaxation=Relaxation(_strains, (1.0,)),
)
