"""The numbers that all elements of a body share during one frame."""

from __future__ import annotations

from typing import NamedTuple

from pliant.compute.algebra import Scalar
from pliant.compute.ports import Uniforms


class Step(NamedTuple):
    """The moduli of cloth and rods follow it in a body's row. Its units suit float32 at any scale.

    A solid's masses are in full cells and its stresses in shear moduli. For cloth and rods, a cell
    is a typical edge, masses are in that of the heaviest node, and time is in frames.
    """

    h: Scalar  # The substep, in seconds.
    cell: Scalar
    courant_squared: Scalar  # h^2 mu / (rho cell^2), or for cloth and rods h^2.
    lam: Scalar  # lambda / mu
    relief: Scalar  # The share of stored pressure that a substep forgets.
    hardening: Scalar  # The most that a crushed tet gains, in shear moduli.
    damping: Scalar  # The share of deforming velocity that a substep removes.
    drag: Scalar  # The share of velocity that a substep keeps.
    gravity_x: Scalar
    gravity_y: Scalar
    gravity_z: Scalar
    ground: Scalar  # The height at which the surface rests.
    roughness: Scalar  # The most by which that is raised in places.
    friction: Scalar
    promptness: Scalar  # The share of a change in its load that friction feels in a substep.
    traction: Scalar  # The most friction at one point, as the move that it gives a unit of mass.
    stride: Scalar  # A limp cloth's bending is relaxed only once in this many substeps.
    calming: Scalar  # The least stiffness ratio with which it resists the rate of bending.
    yielding: Scalar  # The share of a push that is left to a node which is firmly attached.
    leeway: Scalar  # How far a node may stray from its course before contacts are sought again.

    @staticmethod
    def read(uniforms: Uniforms) -> Step:
        return Step(*uniforms[: len(Step._fields)])
