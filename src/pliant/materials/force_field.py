"""What a force field does to a unit of mass, as element maths over a row of numbers."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.compute.algebra import ZERO, Scalar, Vec3, select, total
from pliant.compute.angles import turn_sine

CORE = 0.1  # In falloff lengths: nearer than this, an inverse square grows no further.
WAVES = 9  # Turbulence is three octaves of three waves.
WAVE_FIELDS = 7  # Cycles a metre along each axis, the phase, and the push.


class Terms(NamedTuple):
    """One field on one frame. In a row, its waves follow."""

    x: Scalar  # Its origin.
    y: Scalar
    z: Scalar
    gain: Scalar  # Scales all that it does.
    axis_x: Scalar
    axis_y: Scalar
    axis_z: Scalar
    along: Scalar  # 1 or 0: whether distance counts along the axis,
    across: Scalar  # and across it.
    side: Scalar  # 1 or -1 if it acts on one side only.
    outward: Scalar  # The strength of each kind of push.
    blowing: Scalar
    circling: Scalar
    whirling: Scalar
    stirring: Scalar
    flow: Scalar
    calming: Scalar  # Drag that does not fade.
    squared: Scalar  # 1 for an inverse square.
    per_length: Scalar
    nearest: Scalar
    furthest: Scalar
    power: Scalar
    is_radial: Scalar  # Whether it is a tube or a cone.
    is_cone: Scalar
    radial_nearest: Scalar
    radial_furthest: Scalar
    radial_power: Scalar


TERMS = len(Terms._fields)
WIDTH = TERMS + WAVES * WAVE_FIELDS


def _inverse_power(base: Scalar, power: Scalar) -> Scalar:
    """`base ** -power` for a base from 1 up. Roots and squares keep both series short."""
    root = np.sqrt(np.sqrt(np.sqrt(np.sqrt(base))))
    ratio, series = (root - 1) / (root + 1), 0.0
    for odd in range(11, 0, -2):
        series = 2 / odd + ratio * ratio * series
    exponent, growth = np.minimum(power * ratio * series, 3.0), 1.0
    for order in range(7, 0, -1):
        growth = 1 + (1 / order) * exponent * growth
    result = 1 / growth
    for _ in range(4):
        result = result * result
    return result


def _fade(distance: Scalar, unit: Scalar, near: Scalar, far: Scalar, power: Scalar) -> Scalar:
    beyond = unit * np.maximum(distance - near, 0.0)
    return select(distance > far, 0.0, _inverse_power(1 + beyond, power))


def push(place: Vec3, row: Sequence[Scalar], *, stirs: bool, radial: bool) -> tuple[Vec3, Scalar]:
    """The acceleration of a point at rest, and the rate at which its velocity is dragged away.

    `stirs` and `radial` must be set for turbulence or gusts, and for a tube or a cone.
    """
    f = Terms(*row[:TERMS])
    axis, offset = Vec3(f.axis_x, f.axis_y, f.axis_z), place - Vec3(f.x, f.y, f.z)
    height = offset.dot(axis)
    spoke = offset - height * axis
    away = (f.along * height) * axis + f.across * spoke
    distance, radius = away.norm(), spoke.norm()

    fade = _fade(abs(height) if radial else distance, f.per_length, f.nearest, f.furthest, f.power)
    if radial:
        off_axis = select(f.is_cone > 0, (180 / np.pi) * np.arctan2(radius, height), radius)
        unit = select(f.is_cone > 0, 1.0, f.per_length)
        fade = fade * _fade(off_axis, unit, f.radial_nearest, f.radial_furthest, f.radial_power)
    fade = select(f.side * height < 0, 0.0, fade)
    drag = f.gain * (f.flow * fade + select(fade > 0, f.calming, 0.0))

    if stirs:
        waves = (row[at : at + WAVE_FIELDS] for at in range(TERMS, WIDTH, WAVE_FIELDS))
        eddies = (turn_sine(Vec3(*w[:3]).dot(offset) + w[3]) * Vec3(*w[4:]) for w in waves)
        return (f.gain * fade) * (f.blowing * axis + f.stirring * total([ZERO, *eddies])), drag
    # Rounding leaves a point on the axis or the plane a hair off it, in any direction.
    hair = 1e-6 * abs(height) + 1e-6 * radius + 1e-20
    span = select(f.squared > 0, np.maximum(distance * f.per_length, CORE), 1.0)
    outward = f.outward / (span * span * (distance + hair))
    around = f.circling * distance / (radius + hair) + f.whirling
    inward = f.whirling * f.whirling * fade
    pushes = outward * away + f.blowing * axis + around * axis.cross(spoke) - inward * spoke
    return (f.gain * fade) * pushes, drag
