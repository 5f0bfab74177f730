"""The damped spring of attachment and glue. It is element maths, for both solvers.

It is given as a frequency, so it acts alike on light and heavy nodes and at any resolution.
"""

import numpy as np

from pliant.compute.algebra import Scalar, Vec3

_HALFWAY = 25.0  # rad/s, at a stiffness of a half.
# At a stiffness of one. A rig must outdo the flesh where a joint crushes it. Glue need not, and
# firmer glue between two moving bodies would only be harder to solve.
RIG, GLUE = 20_000.0, 3000.0


def frequency(stiffness: Scalar, firmest: float) -> Scalar:
    """In rad/s, for a stiffness from 0 to 1."""
    return _HALFWAY * stiffness / (1 - stiffness + _HALFWAY / firmest * stiffness)


def spring(
    stiffness: Scalar, damping: Scalar, h: Scalar, firmest: float, *, is_euler: bool = True
) -> tuple[Scalar, Scalar]:
    """An implicit step's stiffness over mass in 1/s², and the share of its lag that it keeps.

    A backward Euler step damps by itself, and that counts toward the damping ratio. So the
    swing is the same at any step short enough to show it.
    """
    omega = frequency(stiffness, firmest)
    viscous = np.maximum(2 * damping * omega / h - is_euler * omega * omega, 0.0)
    rate = omega * omega + viscous
    return rate, viscous / (rate + 1e-20)


def with_pin(
    x: Vec3, before: Vec3, after: Vec3, attached: tuple[Scalar, Scalar], pin: Vec3, pinned: Scalar
) -> tuple[Scalar, Vec3]:
    """The rate and the anchor of one spring that does the work of an attachment and a soft pin.

    In this step the node starts at `x`, and its target moves from `before` to `after`.
    """
    rate, kept = attached
    share = rate / (rate + pinned + 1e-20)
    return rate + pinned, pin + share * (after + kept * (x - before) - pin)
