"""Where a ball or a wheel is truly touched, whatever its facets."""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined
from pliant.geometry.vectors import NULL, Vector, across, add, dot, norm, row, scale, subtract
from pliant.geometry.wheel import LEAST_TILT, Wheel
from pliant.solvers.live.rigid_body import ARMS, FIELDS, TRAITS, Bodies

HUB, AXIS, LEAST = 0, 4, 8  # Columns of `Bodies.axles`; see `Wheel`.
# The cosine of a normal with its spoke below which it is within a hoop. The side of a quick wheel
# has planes as well, since a vertex there is foreseen to go straight on.
_WITHIN = -0.7


def axles_of(wheels: Sequence[Wheel | None]) -> Array:
    axles = np.full((len(wheels), LEAST + 1), -1.0)
    for own, wheel in zip(axles, wheels, strict=True):
        if wheel:
            own[:] = *wheel.hub, *wheel.axis, wheel.least
    return axles


@inlined
def is_wheel(b: Bodies, body: int) -> bool:
    return bool(b.axles[b.rows[body], LEAST] >= 0)


@inlined
def axle_vector(b: Bodies, body: int, column: int) -> Vector:
    """A wheel's axis, or the arm of its hub."""
    own, vector = b.rows[body], NULL
    for k in range(4):
        vector = add(
            vector, scale(b.axles[own, column + k], row(b.states, FIELDS * own + ARMS + k))
        )
    return vector


@inlined
def is_on_rim(b: Bodies, body: int, spoke: Vector, outward: Vector) -> bool:
    """`outward` is the part of a contact's normal that lies across the axis."""
    tilt, radius = norm(outward), norm(spoke)
    is_outside = dot(spoke, outward) > _WITHIN * radius * tilt
    return bool(is_outside and tilt > LEAST_TILT and radius > b.axles[b.rows[body], LEAST])


@helper
def true_arm(b: Bodies, body: int, arm: Vector, outward: Vector) -> Vector:
    """To where a plane with this normal touches the round shape. It is zero for any other."""
    radius = row(b.states, FIELDS * b.rows[body] + TRAITS)[2]
    if not is_wheel(b, body):
        return scale(radius if dot(arm, outward) > 0 else -radius, outward)
    axis = axle_vector(b, body, AXIS)
    spoke, way = across(subtract(arm, axle_vector(b, body, HUB)), axis), across(outward, axis)
    if not is_on_rim(b, body, spoke, way):
        return NULL
    return add(subtract(arm, spoke), scale(norm(spoke) / norm(way), way))
