"""The plastic flow of a cell's tets, at the start of each substep.

A tet that has flowed thin is stiffer than the substep allows for. So it keeps less of its stress,
and it hardens before it becomes a sliver, as those of a nearly empty cell soon would.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.compute.algebra import IDENTITY, Mat3, Scalar, Vec3, ramp
from pliant.compute.ports import Columns
from pliant.geometry import lattice
from pliant.materials.elastoplastic import HARDENING, HARDENS_AT, elastic_share, flow

DENT_FIELDS = 9 * len(lattice.TETS)
_LEAST_KEPT = 0.4  # A little under the share at which a tet of any stiffness would ring.
_OVERSHOOTS = 2.0, 1.2  # Between these excesses, the correction of its torque would overshoot.
# Outside these shares of its volume a tet is elastic, so that it recovers from a violent blow.
_CRUSHED, _SWOLLEN = (0.6, 0.85), (1.4, 1.15)


class Dent(NamedTuple):
    gradients: list[Vec3]  # Of the elastic deformation,
    deformation: Mat3  # and that deformation.
    limit: Scalar  # Of the distortion.
    keeping: Scalar  # The share of its stress that the tet may keep.
    balancing: Scalar  # The share of its torque that may be corrected.


def sound_share(F: Mat3, limit: Scalar) -> Scalar:
    """The elastic share of the shear strain."""
    return 1 - (1 - elastic_share(F, limit)) * ramp(F.det(), *_CRUSHED) * ramp(F.det(), *_SWOLLEN)


def _stiffening(A: Mat3) -> Scalar:
    """A tight bound on the largest eigenvalue of `A^T A`."""
    mean = A.dot(A) * (1 / 3)
    spread = A.T @ A - mean * IDENTITY
    return mean + np.sqrt((2 / 3) * spread.dot(spread))


def flowed(dents: Columns, own: Sequence[Scalar], tet: int, b: list[Vec3], F: Mat3) -> Dent:
    """From a tet's modelled shape gradients and its whole deformation. `A` is `Fp^-1`.

    `own` is the body's distortion limit, and the share of the stable stiffness that it uses.
    """
    A = IDENTITY + Mat3.of(dents[9 * tet : 9 * tet + 9])
    excess = np.maximum(own[1] * _stiffening(A), 1.0)
    # What it does not keep makes it softer by about this factor, which must not make it weaker.
    softening, thinness = 0.5 + 0.5 * excess, A.dot(A) + A.cofactor().dot(A.cofactor())
    limit = own[0] * softening * softening + HARDENING * np.maximum(thinness - HARDENS_AT, 0.0)
    A = A @ flow(F @ A, sound_share(F @ A, limit))
    A = (1 + (1 - A.det()) * (1 / 3)) * A  # Or float32's rounding would add up to a swelling.
    dents[9 * tet : 9 * tet + 9] = (A - IDENTITY).entries()
    keeping, balancing = _LEAST_KEPT + (1 - _LEAST_KEPT) / excess, ramp(excess, *_OVERSHOOTS)
    return Dent([A.T.apply(gradient) for gradient in b], F @ A, limit, keeping, balancing)
