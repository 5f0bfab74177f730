"""Coulomb's law of friction."""

import numpy as np

from pliant.compute.algebra import Scalar, Vec3

# A ball rolls onto its next facet at under this share of the speed of its surface. That is no blow.
ROLLING = 0.25


def pair_friction(a: Scalar, b: Scalar) -> Scalar:
    """The coefficient between two surfaces."""
    return np.sqrt(a * b)


def within_cone(grip: Vec3, limit: Scalar) -> Vec3:
    """The tangential impulse `grip`, shortened to `limit` if it is longer."""
    return np.minimum(1.0, limit / np.maximum(grip.norm(), 1e-30)) * grip
