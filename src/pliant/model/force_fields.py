"""What a force field does to a unit of mass, as element maths over a row of numbers."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import ZERO, Scalar, Vec3, select, total
from pliant.compute.angles import turn_sine
from pliant.geometry.rotations import rotation_matrix
from pliant.scene.field import Falloff, Field, FieldKind, FieldShape, ZDirection

_ENDLESS = 1e18
_CORE = 0.1  # In falloff lengths: nearer than this, an inverse square grows no further.
# Turbulence is three octaves of three waves. The longest waves' amplitude, and their cycles for
# each `size`, give it the spread and the correlation length that Blender's noise has.
_WAVES, _AMPLITUDE, _CYCLES = 9, 0.216, 0.72
_WAVE_FIELDS = 7  # Cycles a metre along each axis, the phase, and the push.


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
WIDTH = TERMS + _WAVES * _WAVE_FIELDS


def row_of(field: Field, values: Mapping[str, Any]) -> Array:
    """`values` are the field's inputs for a frame."""
    kind, strength = field.kind, values["strength"]
    is_flat = kind in (FieldKind.WIND, FieldKind.VORTEX)
    shape = field.shape or (FieldShape.PLANE if is_flat else FieldShape.POINT)
    whirls = kind is FieldKind.VORTEX and shape is not FieldShape.POINT
    shape = FieldShape.LINE if whirls else shape
    (x, y, z), axis = values["location"], rotation_matrix(values["rotation"])[:, 2]
    terms = Terms(
        x=x,
        y=y,
        z=z,
        gain=values["influence"],
        axis_x=axis[0],
        axis_y=axis[1],
        axis_z=axis[2],
        along=shape is not FieldShape.LINE,
        across=shape is not FieldShape.PLANE,
        side={ZDirection.POSITIVE: 1, ZDirection.NEGATIVE: -1}.get(field.z_direction, 0),
        outward=strength * (kind is FieldKind.FORCE),
        blowing=strength * (kind is FieldKind.WIND),
        circling=strength * (kind is FieldKind.VORTEX and not whirls),
        whirling=strength * whirls,
        stirring=strength * (kind is FieldKind.TURBULENCE),
        flow=kind is FieldKind.WIND if values["flow"] is None else values["flow"],
        calming=whirls,
        squared=field.inverse_square,
        per_length=1 / field.falloff_length,
        nearest=values["min_distance"],
        furthest=_ENDLESS if values["max_distance"] is None else values["max_distance"],
        power=values["falloff_power"],
        is_radial=field.falloff is not Falloff.SPHERE,
        is_cone=field.falloff is Falloff.CONE,
        radial_nearest=values["radial_min"],
        radial_furthest=_ENDLESS if values["radial_max"] is None else values["radial_max"],
        radial_power=values["radial_power"],
    )
    waves = _waves(field.seed).copy()
    waves[:, :3] /= values["size"]
    if field.global_pattern:
        waves[:, 3] = (waves[:, 3] + waves[:, :3] @ (x, y, z)) % 1
    return np.concatenate([np.array(terms, np.float64), waves.ravel()])


@lru_cache(maxsize=256)
def _waves(seed: int) -> Array:
    """Each pushes across the way that it runs, so that the eddies neither gather nor scatter."""
    random, octaves = np.random.RandomState(seed), []
    for octave in range(_WAVES // 3):
        axes = rotation_matrix(random.uniform(0, 360, 3).tolist())
        cycles = _CYCLES * 2**octave * random.uniform(0.8, 1.2, (3, 1)) * axes
        pushes = _AMPLITUDE / 2**octave * np.roll(axes, 1, axis=0)
        octaves.append(np.column_stack([cycles, random.uniform(0, 1, 3), pushes]))
    return np.concatenate(octaves)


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

    `stirs` and `radial` must be set for turbulence, and for a tube or a cone.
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
        waves = (row[at : at + _WAVE_FIELDS] for at in range(TERMS, WIDTH, _WAVE_FIELDS))
        eddies = (turn_sine(Vec3(*w[:3]).dot(offset) + w[3]) * Vec3(*w[4:]) for w in waves)
        return (f.gain * fade * f.stirring) * total([ZERO, *eddies]), drag
    # Rounding leaves a point on the axis or the plane a hair off it, in any direction.
    hair = 1e-6 * abs(height) + 1e-6 * radius + 1e-20
    span = select(f.squared > 0, np.maximum(distance * f.per_length, _CORE), 1.0)
    outward = f.outward / (span * span * (distance + hair))
    around = f.circling * distance / (radius + hair) + f.whirling
    inward = f.whirling * f.whirling * fade
    pushes = outward * away + f.blowing * axis + around * axis.cross(spoke) - inward * spoke
    return (f.gain * fade) * pushes, drag


def push_at(points: Array, row: Array) -> tuple[Array, Array]:
    """`push` on NumPy."""
    f = Terms(*row[:TERMS])
    pushes, drag = push(Vec3(*points.T), row.tolist(), stirs=f.stirring != 0, radial=f.is_radial)
    return np.stack([*pushes], axis=1), drag


def most_push(row: Array, centres: Array, radii: Array) -> Array:
    """A bound on the acceleration of a point at rest within each of some spheres."""
    f = Terms(*row[:TERMS].tolist())
    offsets = centres - (f.x, f.y, f.z)
    heights = offsets @ (f.axis_x, f.axis_y, f.axis_z)
    squares = f.across * (offsets * offsets).sum(axis=1) + (f.along - f.across) * heights**2
    distances = np.sqrt(abs(squares))
    least = np.maximum((abs(heights) if f.is_radial else distances) - radii, 0)
    fade = (1 + f.per_length * np.maximum(least - f.nearest, 0)) ** -f.power * (least <= f.furthest)
    span = np.maximum((distances - radii) * f.per_length, _CORE) if f.squared else 1.0
    turning = abs(f.circling) + abs(f.whirling) + f.whirling**2 * fade
    steady = abs(f.outward) / span**2 + abs(f.blowing) + abs(f.stirring)
    most: Array = f.gain * fade * (steady + turning * (distances + radii))
    return most
