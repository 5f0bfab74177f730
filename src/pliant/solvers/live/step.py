"""The numbers that all elements of a body share during one frame."""

from __future__ import annotations

from typing import NamedTuple

from pliant.compute.algebra import Scalar
from pliant.compute.ports import Uniforms


class Step(NamedTuple):
    """Masses are in full cells and stresses in shear moduli, so float32 suits any scale."""

    h: Scalar  # The substep, in seconds.
    cell: Scalar
    courant_squared: Scalar  # h^2 mu / (rho cell^2)
    lam: Scalar  # lambda / mu
    relief: Scalar  # The share of stored pressure that a substep forgets.
    damping: Scalar  # The share of deforming velocity that a substep removes.
    drag: Scalar  # The share of velocity that a substep keeps.
    gravity_x: Scalar
    gravity_y: Scalar
    gravity_z: Scalar
    ground: Scalar  # The height at which the surface rests.
    friction: Scalar

    @staticmethod
    def read(uniforms: Uniforms) -> Step:
        return Step(*uniforms[: len(Step._fields)])
