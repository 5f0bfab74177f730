"""Fits each mount's frame to its points, and shares a force and a torque out among them.

The frame is the rotation of the polar decomposition, found by Newton's method from the last. A load
is shared as the points' inertia would be, so a joint strains no rigid body and pins no soft one.
"""

import math

from pliant.compute.jit import helper, inlined
from pliant.geometry.quaternions import normalised, product, quaternion_at, rotated, set_quaternion
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, put, row, scale, subtract
from pliant.solvers.joints.mechanism import CENTRE, INVERSE, MOUNT_FIELDS, TRAITS, Mechanism

_MOST_ITERATIONS = 24
_CONVERGED = 1e-15  # A squared angle. The step that is this small leaves its square.


@inlined
def inverse_mass(m: Mechanism, mount: int) -> float:
    return float(m.mounts[mount, TRAITS, 0])


@inlined
def centre_of(m: Mechanism, mount: int) -> Vector:
    return row(m.mounts, MOUNT_FIELDS * mount + CENTRE)


@inlined
def arm_of(m: Mechanism, mount: int, point: int) -> Vector:
    return rotated(quaternion_at(m.turns, mount, 0), row(m.arms, point))


@inlined
def spin_of(m: Mechanism, mount: int, moment: Vector) -> Vector:
    """For a unit of mass."""
    first = MOUNT_FIELDS * mount + INVERSE
    a, b, c = row(m.mounts, first), row(m.mounts, first + 1), row(m.mounts, first + 2)
    return dot(a, moment), dot(b, moment), dot(c, moment)


@inlined
def _invert_inertia(m: Mechanism, mount: int, is_rigid: bool) -> tuple[Vector, bool]:
    """Of its arms with its points, or with themselves. Gives the misfit, and if it is definite."""
    centre, moment = centre_of(m, mount), NULL
    xx = yy = zz = xy = xz = yz = 0.0
    for point in range(m.starts[mount], m.starts[mount + 1]):
        arm, x = arm_of(m, mount, point), subtract(row(m.points, point), centre)
        r = scale(m.shares[point], arm)
        moment, x = add(moment, cross(r, x)), arm if is_rigid else x
        xx, yy, zz = xx + r[0] * x[0], yy + r[1] * x[1], zz + r[2] * x[2]
        xy -= 0.5 * (r[0] * x[1] + r[1] * x[0])
        xz -= 0.5 * (r[0] * x[2] + r[2] * x[0])
        yz -= 0.5 * (r[1] * x[2] + r[2] * x[1])
    slack = m.mounts[mount, TRAITS, 1]
    a, b, c = (yy + zz + slack, xy, xz), (xy, xx + zz + slack, yz), (xz, yz, xx + yy + slack)
    volume, first = dot(a, cross(b, c)), MOUNT_FIELDS * mount + INVERSE
    put(m.mounts, first, scale(1 / volume, cross(b, c)))
    put(m.mounts, first + 1, scale(1 / volume, cross(c, a)))
    put(m.mounts, first + 2, scale(1 / volume, cross(a, b)))
    return moment, a[0] > 0 and a[0] * b[1] > xy * xy and volume > 0


@helper
def fit_mount(m: Mechanism, mount: int) -> None:
    centre = NULL
    for point in range(m.starts[mount], m.starts[mount + 1]):
        centre = add(centre, scale(m.shares[point], row(m.points, point)))
    put(m.mounts, MOUNT_FIELDS * mount + CENTRE, centre)
    for _ in range(_MOST_ITERATIONS * (m.starts[mount + 1] > m.starts[mount])):
        moment, is_positive = _invert_inertia(m, mount, False)
        if not is_positive:
            _invert_inertia(m, mount, True)
        step = spin_of(m, mount, moment)  # Its length is the tangent of the angle.
        turn = normalised(1 + math.sqrt(1 + dot(step, step)), step)
        w, x, y, z = product(turn, quaternion_at(m.turns, mount, 0))
        set_quaternion(m.turns, mount, 0, normalised(w, (x, y, z)))
        if not dot(step, step) > _CONVERGED:
            break


@helper
def fit_mounts(m: Mechanism) -> None:
    for mount in range(len(m.mounts)):
        fit_mount(m, mount)
