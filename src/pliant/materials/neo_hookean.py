"""Stable neo-Hookean elasticity (Smith et al. 2018), without the logarithmic term.

`mu` and `lam` are the Lame constants, so small strains follow linear elasticity exactly.

On its own this energy has a false minimum at `F = 0`, into which a body of low Poisson ratio falls
for good once it is squashed by half. So the pull toward zero size fades below `|F|^2 = 2`, which
no element reaches before it has lost 46% of its volume, and turns into a push below 1.
"""

import numpy as np

from pliant.compute.algebra import Mat3, Scalar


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
