"""Sines and arctangents as series, which run in lanes where the C library's do not."""

import numpy as np

from pliant.compute.algebra import Scalar, select


def turn_sine(turns: Scalar) -> Scalar:
    """`sin(2 pi turns)`, good to float32. Folding leaves a quarter turn for Taylor's series."""
    part = turns - np.floor(turns + 0.5)
    angle = 2 * np.pi * np.maximum(np.minimum(part, 0.5 - part), -0.5 - part)
    square, series = angle * angle, 1.0
    for odd in range(11, 1, -2):
        series = 1 - (1 / (odd * (odd - 1))) * square * series
    return angle * series


def short_arctan2(y: Scalar, x: Scalar) -> Scalar:
    """Good to float32. Halving the angle leaves a tangent under 0.42 for Gregory's series."""
    low, high = np.minimum(abs(x), abs(y)), np.maximum(abs(x), abs(y))
    half = low / (high + np.sqrt(low * low + high * high) + 1e-37)
    square, series = half * half, 0.0
    for odd in range(15, 0, -2):
        series = 2 / odd - square * series
    angle = select(abs(y) > abs(x), 0.5 * np.pi - half * series, half * series)
    angle = select(x < 0, np.pi - angle, angle)
    return select(y < 0, -angle, angle)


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
