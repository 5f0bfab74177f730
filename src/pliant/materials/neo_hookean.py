"""Stable neo-Hookean elasticity (Smith et al. 2018), without the logarithmic term.

`mu` and `lam` are the Lame constants, so small strains follow linear elasticity exactly.

On its own this energy has a false minimum at `F = 0`, into which a body of low Poisson ratio falls
for good once it is squashed by half. So the pull toward zero size fades below `|F|^2 = 2`, which
no element reaches before it has lost 46% of its volume, and turns into a push below 1.
"""

import numpy as np

from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3, select
from pliant.materials.isotropic import every_tet, isotropic_tet


def lame(young: Scalar, poisson: Scalar) -> tuple[Scalar, Scalar]:
    mu = young / (2 * (1 + poisson))
    return mu, 2 * mu * poisson / (1 - 2 * poisson)


def energy(F: Mat3, mu: Scalar, lam: Scalar) -> Scalar:
    """For a unit of rest volume."""
    swelling, crushed = F.det() - 1, np.maximum(2 - F.dot(F), 0.0)
    shape = 0.5 * (F.dot(F) - 3) + 0.25 * crushed * crushed
    return mu * (shape - swelling) + 0.5 * (lam + mu) * swelling * swelling


def stress(F: Mat3, mu: Scalar, lam: Scalar) -> Mat3:
    """The first Piola-Kirchhoff stress."""
    pull = np.minimum(F.dot(F) - 1, 1.0)
    return (mu * pull) * F + ((lam + mu) * (F.det() - 1) - mu) * F.cofactor()


def spectrum(sigma: Vec3, mu: Scalar, lam: Scalar) -> tuple[Mat3, Vec3, Vec3]:
    x, y, z = sigma
    size, pressure = sigma.dot(sigma), (lam + mu) * (x * y * z - 1) - mu
    pull, cofactor = mu * np.minimum(size - 1, 1.0), Vec3(y * z, z * x, x * y)
    scaling = pull * IDENTITY + select(size < 2, 2 * mu, 0.0) * sigma.outer(sigma)
    scaling = scaling + (lam + mu) * cofactor.outer(cofactor)
    scaling = scaling + pressure * Mat3.of([0.0, z, y, z, 0.0, x, y, x, 0.0])
    even = Vec3(pull, pull, pull)
    return scaling, even + pressure * sigma, even - pressure * sigma


NEO_HOOKEAN = isotropic_tet(
    energy,
    stress,
    spectrum,
    name="neo_hookean",
    kind="solid",
    units=(-3, -3),
    elements=lambda shape, body: None if body["yield_stretch"] else every_tet(shape, body),
    moduli=lambda settings: lame(settings["young"], settings["poisson"]),
    kept_until=0.1,
    can_fail=True,
)
