"""An arctangent for float64 lanes, where `np.arctan2` calls the C library once for each lane."""

import numpy as np

from pliant.compute.algebra import Scalar, select


def long_arctan2(y: Scalar, x: Scalar) -> Scalar:
    """Good to float64. Turning by 45 degrees leaves a tangent under 0.42 for the series."""
    low, high = np.minimum(abs(x), abs(y)), np.maximum(abs(x), abs(y))
    wide = low > (np.sqrt(2) - 1) * high
    tangent = select(wide, low - high, low) / (select(wide, low + high, high) + 1e-300)
    square, series = tangent * tangent, 0.0
    for odd in range(39, 0, -2):
        series = 1 / odd - square * series
    angle = tangent * series + select(wide, 0.25 * np.pi, 0.0)
    angle = select(abs(y) > abs(x), 0.5 * np.pi - angle, angle)
    angle = select(x < 0, np.pi - angle, angle)
    return select(y < 0, -angle, angle)
