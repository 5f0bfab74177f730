"""Fits a garment that is cut too small, as a tailor would.

It is sewn as if it were of a soft fabric. Then it is let out wherever its own would pull harder
than a snug garment does. Otherwise it would ride up, and press on its wearer like a tourniquet.
"""

import math
from typing import Any

import numpy as np

from pliant.arrays import Array, units
from pliant.materials.energy import Settings, own_or
from pliant.materials.membrane import MEMBRANE, membrane_rest

_SOFT, _MOST_SOFTENING = 300.0, 30.0  # N/m, and the factor that may be taken to reach it.
_SNUG = 30.0  # N/m.
_SHEAR = 0.25  # The most that is left, a little past where threads jam.


def softened(settings: Settings) -> dict[str, Any]:
    """The settings that differ while it is sewn."""
    share = min(max(_SOFT / MEMBRANE.moduli(settings)[0], 1 / _MOST_SOFTENING), 1.0)
    return scaled(settings, share) | {"stretch_stiffening": 0.0}


def scaled(settings: Settings, share: float) -> dict[str, Any]:
    """The settings that leave a fabric this share of its stiffness against stretching."""
    weft = share * own_or(settings, "weft_young", "young")
    shear = min(own_or(settings, "shear_young", "young"), young := share * settings["young"])
    bending = own_or(settings, "bending_young", "young")
    return {"young": young, "weft_young": weft, "shear_young": shear, "bending_young": bending}


def let_out(
    pattern: Array, warp: Array | None, corners: Array, settings: Settings
) -> tuple[Array, float]:
    """For faces that now have these corners. Also gives about the share by which the most grew."""
    stretch, _, _, stiffening, weft, _ = MEMBRANE.moduli(settings)
    loads = _SNUG / (stretch * np.array([1, weft**2]))
    snug = 1 + 2 * loads / (1 + np.sqrt(1 + 4 * stiffening * loads))
    slopes = membrane_rest(pattern, warp)[:, :4].reshape(-1, 2, 2)
    threads = slopes @ (corners[:, 1:] - corners[:, :1])
    lengths = np.linalg.norm(threads, axis=2)
    cosines = np.clip(units(threads).prod(axis=1).sum(axis=1), -0.99, 0.99)
    most = _SHEAR if stiffening else math.inf
    rows = np.flatnonzero((lengths > snug).any(axis=1) | (abs(cosines) > most))

    def planar(lengths: Array, cosines: Array) -> Array:
        ways = np.stack([1 + 0 * cosines, 0 * cosines, cosines, np.sqrt(1 - cosines**2)], axis=1)
        return np.asarray(lengths[:, :, None] * ways.reshape(-1, 2, 2))

    now = planar(lengths[rows] + 1e-9, cosines[rows])
    left = planar(np.minimum(lengths[rows], snug) + 1e-9, cosines[rows].clip(-most, most))
    axes = slopes[rows] @ (pattern[rows, 1:] - pattern[rows, :1])
    pattern = pattern.copy()
    spans = np.linalg.solve(slopes[rows], now @ np.linalg.solve(left, axes))
    pattern[rows, 1:] = pattern[rows, :1] + spans
    return pattern, float(np.quantile((lengths / snug).max(axis=1), 0.98) - 1)
