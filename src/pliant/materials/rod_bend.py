"""A rod joint's bending (Bergou et al. 2008): `E I (|kappa| - kappa0)^2 / (L0a + L0b)`.

Corner 0 is the joint; 1 and 2 come before and after it. It is for rods that need no frames, so it
keeps the angles of bends but not their planes; see `rod_torsion` and `rod_twist`.
The Hessian is Gauss-Newton's.

Plasticity is perfect: a joint's rest angle is dragged along, never more than `yield_angle` behind.
"""

import math
from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3
from pliant.compute.spectral import unit
from pliant.geometry.topology import joints
from pliant.materials.energy import Energy, Evolution, Relaxation, Settings, Strains, own_or
from pliant.materials.rest_shape import RestShape


def _curvature(x: list[Vec3]) -> tuple[Vec3, Scalar]:
    """The curvature binormal, and the reciprocal of its denominator."""
    before, after = x[0] - x[1], x[2] - x[0]
    lengths = before.norm() * after.norm()
    scale = 1 / np.maximum(lengths + before.dot(after), 1e-14 * lengths + 1e-100)
    return (2 * scale) * before.cross(after), scale


def bend_rest(corners: Array, keep_bends: bool) -> Array:
    """From rest positions (n, 3, 3): `kappa0`, then the two edges' length."""
    x = [Vec3(*corner) for corner in corners.transpose(1, 2, 0)]
    kappa = _curvature(x)[0].norm()
    return np.column_stack(
        [kappa * (kappa > 1e-9) * keep_bends, (x[1] - x[0]).norm() + (x[2] - x[0]).norm()]
    )


def _value(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Scalar:
    excess = _curvature(x)[0].norm() - rest[0]
    return moduli[0] / rest[1] * excess * excess


def curvature_slopes(x: list[Vec3]) -> tuple[Vec3, list[Mat3]]:
    """The curvature binormal, and the gradients of its entries by corners 1 and 2."""
    before, after = x[0] - x[1], x[2] - x[0]
    kappa, scale = _curvature(x)

    def slope(own: Vec3, other: Vec3, sign: float) -> Mat3:
        crossing = Mat3(*(axis.cross(other) for axis in IDENTITY))
        return scale * (-2.0 * crossing - sign * kappa.outer(other.norm() * unit(own) + other))

    return kappa, [slope(before, after, -1.0).T, slope(after, before, 1.0).T]


def _strains(x: list[Vec3], rest: Sequence[Scalar], moduli: Sequence[Scalar]) -> Strains:
    (kappa, slopes), k = curvature_slopes(x), 2 * moduli[0] / rest[1]
    axis, share = unit(kappa), 1 - rest[0] / (kappa.norm() + 1e-30)
    sideways = np.maximum(share, 0.0)
    stiffness = k * (sideways * IDENTITY + (1 - sideways) * axis.outer(axis))
    return Strains.of_edges(share * kappa, slopes, stiffness)


def kept_curvature(kappa: Scalar, kept: Scalar, most: Scalar) -> Scalar:
    """Half the curvature is the tangent of half the angle, as `most` is of the yield angle's."""
    now = 0.5 * kappa
    least = 2 * (now - most) / (1 + now * most)
    greatest = 2 * (now + most) / np.maximum(1 - now * most, 1e-12)
    return np.minimum(np.maximum(kept, least), greatest)


def _kinked(x: list[Vec3], rest: Sequence[Scalar], limit: Sequence[Scalar]) -> list[Scalar]:
    return [kept_curvature(_curvature(x)[0].norm(), rest[0], limit[0]), rest[1]]


def yield_limit(settings: Settings) -> tuple[float, ...] | None:
    angle = math.radians(settings["yield_angle"])
    return (math.tan(angle / 2),) if angle else None


def _elements(shape: RestShape, settings: Settings) -> tuple[Array, Array] | None:
    if settings["bending_young"] == 0 or shape.frames:
        return None
    bends = joints(shape.edges)
    rest = bend_rest(shape.positions[bends], settings["keep_bends"])
    rest[:, 1] /= shape.sections(bends[:, :1], 4)
    return bends, rest


def bending_rigidity(settings: Settings) -> float:
    """`E I`."""
    return float(own_or(settings, "bending_young", "young") * math.pi * settings["radius"] ** 4 / 4)


ROD_BEND = Energy(
    name="rod_bend",
    kind="rod",
    corners=3,
    rest_fields=2,
    units=(1,),
    elements=_elements,
    moduli=lambda settings: (bending_rigidity(settings),),
    value=_value,
    derivatives=lambda *given: _strains(*given).derivatives(),
    relaxation=Relaxation(_strains, (1.0,), bends=True),
    evolution=Evolution(_kinked, 1, yield_limit),
)
