"""The arrays that the joints' kernels are given.

A *mount* is a frame that follows the best rigid fit of some nodes: the four of a rigid body, or a
patch of a soft one. A joint has six *rows*, each one coordinate of its first mount in a frame on
its second: three along that frame's axes, and three about them. The frame's X is the joint's axis.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Float64, Int64

SLIDE, TURN, SWING, ROWS = 0, 3, 4, 6  # Rows of a joint.
SIDES = 4  # Its two mounts, and then those of a joint that it is geared to.

# Vectors of a mount. Its traits are one over its mass, which is 0 if forces do not move it, and
# what is added to its inertia so that nodes on a line have one. Then comes the inverse of that
# inertia for a unit of mass, and the force and the torque that a solve has put on it.
CENTRE, TRAITS, INVERSE, FORCE, TORQUE, MOUNT_FIELDS = 0, 1, 2, 5, 6, 7

# Columns of `kinds`: the row that has the joint's value, how the rows are measured, the row that it
# is geared to or -1, and whether it closes a loop.
AXIAL, MEASURE, LEADER, CLOSES = range(4)
BY_AXES, BY_SWING, BY_LENGTH = range(3)
# Columns of `frames`: on each mount the joint's place, then the frame's turn as it starts, the
# value in that pose, the gear ratio, the stiffness in N/m with which it closes a loop, and the
# force and the torque that break it.
ANCHORS, FRAME, OFFSET, RATIO, CLOSING, STRENGTHS, FRAME_FIELDS = 0, 6, 10, 11, 12, 13, 15

# Columns of `laws`, by row; see `law`. A motor's target goes from `BEFORE` to `AFTER` in the frame.
STIFFNESS, REST, DAMPING, FRICTION, LOWER, UPPER, PUSH = range(7)
# An effort beyond `CARRYING` is more than moving its burden can take, so it presses on something.
CAP, IS_VELOCITY, BEFORE, AFTER, MOST_SPEED, BRAKING, CARRYING, LAW_FIELDS = range(7, 15)

# Columns of `rows`. The origin is the value as the step begins, and the goal is where the motor
# would have it end, within the floor and the ceiling. `PULL` is its whole force.
ORIGIN, VALUE, GOAL, FLOOR, CEILING, PULL = range(6)
# The piece of its law that it is on: whether it is held at the aim, and if not the constant force
# and the values between which that holds. The effort is the motor's part of the force.
HELD, AIM, LEVEL, LOW, HIGH, EFFORT = range(6, 12)
# Its mobility, what is added to that in the factor, and the right-hand side, which a solve turns
# into an impulse. Then a sum of those, and what its value has beyond a linear one.
MOBILITY, COMPLIANCE, RIGHT, IMPULSE, REMAINDER = range(12, 17)
# The share of its spring's stretch in a step that the spring feels within that step.
IMPLICIT, ROW_FIELDS = 17, 18

# Columns of `state`, which is all that a joint carries from step to step. `HOLDS` has a bit for
# each row that was held. The work is the sum of effort times seconds in this frame. The loads are
# a force and a torque in the joint's frame, and the strain is their recent mean. The last step has
# no length until there has been one.
POSITION, SPEED, BROKEN, HOLDS, PUSHED, TARGET, WORK, LAST_STEP = range(8)
LOADS, STRAIN, TURNS, STATE_FIELDS = 8, 14, 20, 28


class Mechanism(NamedTuple):
    starts: Int64  # By mount: its first point, and then the end of the last.
    nodes: Int64  # By point.
    shares: Float64  # Of its mount's mass.
    arms: Float64  # From its mount's centre, as the shot starts.
    points: Float64  # Where it is, which the solver writes.
    mounts: Float64
    turns: Float64  # By mount, since the shot's start.

    sides: Int64  # By joint: mounts, or -1.
    kinds: Int64
    frames: Float64
    state: Float64
    begun: Float64  # The turn of its first frame in its second, as the step begins.
    gone: Int64  # Whether it is broken, or has broken within this step.

    laws: Float64  # By row.
    rows: Float64
    bases: Float64  # Its direction in the joint's frame.
    jacobians: Float64  # For each side, the force and the torque that a unit of its own makes.

    couplings: Int64  # A joint and a side, and an earlier or the same with that mount.
    columns: Int64  # By row of the matrix: its first column,
    diagonals: Int64  # and where its last entry is.
    matrix: Float64
    factor: Float64
    clock: Float64  # The seconds of the frame that have passed, all of them, and the step's.
    stall: Float64  # One number: the share of their speed that motors lose while they press.
    size: float  # Of its loops, in metres, or 0 if it has none.


def new_mechanism(mounts: int, points: int, joints: int) -> Mechanism:
    """Its matrix is still to be laid out."""

    def whole(*shape: int) -> Int64:
        return np.zeros(shape, np.int64)

    rows = ROWS * joints
    return Mechanism(
        whole(mounts + 1),
        whole(points),
        np.zeros(points),
        np.zeros((points, 3)),
        np.zeros((points, 3)),
        np.zeros((mounts, MOUNT_FIELDS, 3)),
        np.zeros((mounts, 4)),
        whole(joints, SIDES),
        whole(joints, CLOSES + 1),
        np.zeros((joints, FRAME_FIELDS)),
        np.zeros((joints, STATE_FIELDS)),
        np.zeros((joints, 4)),
        whole(joints),
        np.zeros((rows, LAW_FIELDS)),
        np.zeros((rows, ROW_FIELDS)),
        np.zeros((rows, 3)),
        np.zeros((rows, 2 * SIDES, 3)),
        whole(0, 4),
        whole(rows),
        whole(rows),
        np.zeros(0),
        np.zeros(0),
        np.zeros(3),
        np.zeros(1),
        0.0,
    )


NO_MECHANISM = new_mechanism(0, 0, 0)
