"""A neo-Hookean solid that flows past a von Mises limit, without a change of volume.

The deformation is split as `F = Fe Fp`, and a tet's shape gradients are those of `Fe`. The
*distortion* `s` is the neo-Hookean energy of a unit shear modulus and no bulk modulus. Up to its
limit `sy` the material is exactly neo-Hookean.

A step of Final can be long enough to hold a whole impact, so the flow has to be part of its energy
(Ortiz and Stainier 1999). Past the limit, `mu s` therefore goes on as `mu (2 sqrt(sy s) - sy)`,
whose stress is neo-Hookean with the secant shear modulus `mu sqrt(sy / s)`. Once a pose has been
accepted, `flow` moves the rest shape until the distortion is back at its limit.

A tet hardens only once it has flowed thin, or it would be drawn out into a sliver without end.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3, ramp, select
from pliant.materials import neo_hookean
from pliant.materials.energy import Evolution, Settings
from pliant.materials.isotropic import deformation, every_tet, isotropic_tet
from pliant.materials.rest_shape import RestShape

_NO_BULK = 1.0, -2 / 3  # Lame constants.
# Along the flow the true stiffness is zero, and a Newton step would run away. This share is kept.
_ALONG_FLOW = 0.1
_CRUSHED = 0.3, 0.6  # Below these shares of its volume a tet stops flowing, so that it can recover.
# A tet hardens once |A|^2 + |A^-1|^2 passes this, where `A` is the inverse of its plastic
# deformation. That happens when it is squashed to 0.4 of its height.
HARDENS_AT, HARDENING = 12.0, 0.02
# Past this excess it hardens steeply. A blow levers the light corners of a cage far out otherwise.
_SEIZES_AT = 20.0
_REGULAR = 1.35  # What a cell's middle tet has of that measure to begin with, beyond its others.


def distortion_limit(yield_stretch: float) -> float:
    """The distortion of a bar that is drawn out this far at a constant volume."""
    return 0.5 * (yield_stretch**2 + 2 / yield_stretch - 3)


def elastic_share(F: Mat3, limit: Scalar) -> Scalar:
    """Of the shear strain."""
    return np.sqrt(limit / np.maximum(neo_hookean.energy(F, *_NO_BULK), limit))


def secant(mu: Scalar, lam: Scalar, share: Scalar) -> tuple[Scalar, Scalar]:
    """The Lame constants with this share of the shear modulus, and the same bulk modulus."""
    return mu * share, lam + (2 / 3) * mu * (1 - share)


def flow(F: Mat3, share: Scalar) -> Mat3:
    """The symmetric `M` of determinant 1 that leaves `F M` this share of the shear strain.

    It is the radial return `exp(-(1 - share) dev log U)`, with a rational form in place of the
    logarithm and the exponential.
    """
    C = F.T @ F
    N = IDENTITY + (0.5 - 0.5 * share) * ((3 / (C.dot(IDENTITY) + 1e-12)) * C - IDENTITY)
    volume, root = N.det(), 1.0  # The volume lies between 1/2 and 1.
    for _ in range(5):
        root = root + root * (1 - volume * root * root * root) * (1 / 3)
    M: Mat3 = (root * root) * N.cofactor()
    return M


def _energy(F: Mat3, mu: Scalar, lam: Scalar, limit: Scalar) -> Scalar:
    share = elastic_share(F, limit)
    return neo_hookean.energy(F, *secant(mu, lam, share)) + mu * limit * (1 / share - 1)


def _stress(F: Mat3, mu: Scalar, lam: Scalar, limit: Scalar) -> Mat3:
    return neo_hookean.stress(F, *secant(mu, lam, elastic_share(F, limit)))


def _spectrum(sigma: Vec3, mu: Scalar, lam: Scalar, limit: Scalar) -> tuple[Mat3, Vec3, Vec3]:
    S = Mat3(*(stretch * axis for stretch, axis in zip(sigma, IDENTITY, strict=True)))
    share = elastic_share(S, limit)
    scaling, twists, flips = neo_hookean.spectrum(sigma, *secant(mu, lam, share))
    slope = neo_hookean.stress(S, *_NO_BULK).apply(Vec3(1.0, 1.0, 1.0))
    softening = select(share < 1, 0.5 - 0.5 * _ALONG_FLOW, 0.0) * mu * share * share * share / limit
    return scaling - softening * slope.outer(slope), twists, flips


def _hardened(rest: Sequence[Scalar], limit: Scalar) -> Scalar:
    """Final does not keep a tet's first shape, so it goes by how far this one is from a cube's."""
    G, cofactor = Mat3.of(rest), Mat3.of(rest).cofactor()
    thinness = 2 * np.sqrt(G.dot(G) * cofactor.dot(cofactor)) / (abs(G.det()) + 1e-300)
    excess = np.maximum(thinness - HARDENS_AT - _REGULAR, 0.0)
    return limit + HARDENING * excess * (1 + excess * excess * _SEIZES_AT**-2)


def _flowed(x: list[Vec3], rest: Sequence[Scalar], limit: Sequence[Scalar]) -> list[Scalar]:
    gradients = Mat3.of(rest)
    for _ in range(3):  # Each leaves about a tenth of a large excess.
        F = deformation(x, gradients.entries())
        hardened = _hardened(gradients.entries(), limit[0])
        share = 1 - (1 - elastic_share(F, hardened)) * ramp(F.det(), *_CRUSHED)
        gradients = flow(F, share) @ gradients
    return [*gradients.entries(), rest[9]]


def _limit(settings: Settings) -> tuple[float, ...] | None:
    return (distortion_limit(settings["yield_stretch"]),) if settings["yield_stretch"] else None


def _elements(shape: RestShape, settings: Settings) -> tuple[Array, Array] | None:
    return every_tet(shape, settings) if settings["yield_stretch"] else None


def _moduli(settings: Settings) -> tuple[float, ...]:
    return *neo_hookean.lame(settings["young"], settings["poisson"]), *(_limit(settings) or (1.0,))


_PERFECT = isotropic_tet(
    _energy,
    _stress,
    _spectrum,
    name="elastoplastic",
    kind="solid",
    units=(-3, -3, None),
    elements=_elements,
    moduli=_moduli,
    evolution=Evolution(_flowed, 1, _limit, is_optional=False),
    can_fail=True,
)
ELASTOPLASTIC = replace(
    _PERFECT,
    value=lambda x, rest, m: _PERFECT.value(x, rest, [m[0], m[1], _hardened(rest, m[2])]),
    derivatives=lambda x, rest, m: _PERFECT.derivatives(x, rest, [*m[:2], _hardened(rest, m[2])]),
)
