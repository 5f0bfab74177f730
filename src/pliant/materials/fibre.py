"""A muscle fibre: `E e^2 / 2` for a unit of volume, with `e = |F a| - s - (J - 1) / 3`.

`a` is the fibre's direction at rest, and `s` the length that it wants. The last term takes the
pressure out of its stress, so a muscle that shortens bulges and keeps its volume at any Poisson
ratio.
"""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3
from pliant.compute.spectral import unit
from pliant.materials.energy import Derivatives, Energy, Settings, from_edges
from pliant.materials.isotropic import deformation, every_tet
from pliant.materials.rest_shape import RestShape


def fibre_strain(F: Mat3, direction: Vec3, length: Scalar) -> tuple[Scalar, Mat3]:
    """And its slope by `F`. A direction of zero stands for no fibre."""
    fibre, present = F.apply(direction), direction.dot(direction)
    strain = fibre.norm() - present * (length + (F.det() - 1) * (1 / 3))
    return strain, unit(fibre).outer(direction) - (present * (1 / 3)) * F.cofactor()


def _value(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    strain = fibre_strain(deformation(x, rest), Vec3(*moduli[2:]), moduli[1])[0]
    return 0.5 * rest[9] * moduli[0] * strain * strain


def _derivatives(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Derivatives:
    """Gauss-Newton's Hessian, and the stiffness against turning that tension gives."""
    F, direction, k = deformation(x, rest), Vec3(*moduli[2:]), rest[9] * moduli[0]
    strain, slope = fibre_strain(F, direction, moduli[1])
    slopes, along = list(slope @ Mat3.of(rest)), [b.dot(direction) for b in Mat3.of(rest)]
    fibre = F.apply(direction)
    taut = k * np.maximum(strain, 0.0) / np.maximum(fibre.norm(), 0.1)
    turning = taut * (IDENTITY - unit(fibre).outer(unit(fibre)))
    return from_edges(
        [(k * strain) * each for each in slopes],
        lambda a, b: (k * slopes[a]).outer(slopes[b]) + (along[a] * along[b]) * turning,
    )


def _elements(shape: RestShape, settings: Settings) -> tuple[Array, Array] | None:
    return every_tet(shape, settings) if len(settings["fibre_curve"]) else None


FIBRE = Energy(
    name="fibre",
    kind="solid",
    corners=4,
    rest_fields=10,
    units=(-3, None, None, None, None),  # The Young's modulus, the wanted length and the direction.
    elements=_elements,
    moduli=lambda _settings: (0.0,) * 5,  # The wave sets them, tet by tet and step by step.
    value=_value,
    derivatives=_derivatives,
    kept_until=0.2,
)
