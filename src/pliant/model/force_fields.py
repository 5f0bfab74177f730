"""A force field's settings on one frame, as the row of numbers that `materials` reads."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Vec3
from pliant.geometry.rotations import rotation_matrix
from pliant.materials.force_field import (
    CORE,
    TERMS,
    WAVES,
    Terms,
    push,
)
from pliant.scene.field import Falloff, Field, FieldKind, FieldShape, ZDirection

_ENDLESS = 1e18
# The longest waves' amplitude, and their cycles for each `size`, give turbulence the spread and the
# correlation length that Blender's noise has.
_AMPLITUDE, _CYCLES = 0.216, 0.72
_GUSTING = 1.9  # With a noise of 1, gusts then have a spread of a third of the wind.
_GUSTS = np.outer([1, 2, 4], [0.31, 0.43, 0.57]).ravel()  # Of each wave, in cycles a second.


def row_of(field: Field, values: Mapping[str, Any], seconds: float) -> Array:
    """`values` are the field's inputs for a frame, which ends so many `seconds` into the shot."""
    kind, strength = field.kind, values["strength"]
    gusts = _GUSTING * values["noise"]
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
        stirring=strength * (gusts if kind is FieldKind.WIND else kind is FieldKind.TURBULENCE),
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
    if kind is FieldKind.WIND:
        waves[:, 3] = (waves[:, 3] + seconds * _GUSTS) % 1
    return np.concatenate([np.array(terms, np.float64), waves.ravel()])


@lru_cache(maxsize=256)
def _waves(seed: int) -> Array:
    """Each pushes across the way that it runs, so that the eddies neither gather nor scatter."""
    random, octaves = np.random.RandomState(seed), []
    for octave in range(WAVES // 3):
        axes = rotation_matrix(random.uniform(0, 360, 3).tolist())
        cycles = _CYCLES * 2**octave * random.uniform(0.8, 1.2, (3, 1)) * axes
        pushes = _AMPLITUDE / 2**octave * np.roll(axes, 1, axis=0)
        octaves.append(np.column_stack([cycles, random.uniform(0, 1, 3), pushes]))
    return np.concatenate(octaves)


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
    span = np.maximum((distances - radii) * f.per_length, CORE) if f.squared else 1.0
    turning = abs(f.circling) + abs(f.whirling) + f.whirling**2 * fade
    steady = abs(f.outward) / span**2 + abs(f.blowing) + abs(f.stirring)
    most: Array = f.gain * fade * (steady + turning * (distances + radii))
    return most
