"""The coordinates of joints, and their derivatives by the motion of the mounts.

Turns are measured from the pose in which the step begins, as a rotation vector in the second
mount's frame. So they have no singularity, and a hinge counts its whole turns.
"""

import math

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined
from pliant.geometry.quaternions import (
    Quaternion,
    inverse,
    product,
    quaternion_at,
    rotated,
    rotation_vector,
    set_quaternion,
)
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, norm, put, row, scale, subtract
from pliant.solvers.joints.mechanism import (
    ANCHORS,
    AXIAL,
    BY_LENGTH,
    BY_SWING,
    FRAME,
    LEADER,
    MEASURE,
    OFFSET,
    ORIGIN,
    POSITION,
    RATIO,
    ROWS,
    SIDES,
    SLIDE,
    SWING,
    TURN,
    VALUE,
    Mechanism,
)
from pliant.solvers.joints.mounts import centre_of

_X, _Y, _Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
_LEAST_COSINE = 0.2  # Of half a swing. Twist has no meaning once a ball points backward.


@inlined
def triple(table: Array, index: int, column: int) -> Vector:
    return table[index, column], table[index, column + 1], table[index, column + 2]


@inlined
def lever_of(m: Mechanism, joint: int, side: int) -> Vector:
    """From the centre of one of its mounts to its place on that."""
    turn = quaternion_at(m.turns, m.sides[joint, side], 0)
    return rotated(turn, triple(m.frames, joint, ANCHORS + 3 * side))


@inlined
def frame_of(m: Mechanism, joint: int, side: int) -> Quaternion:
    turn = quaternion_at(m.turns, m.sides[joint, side], 0)
    return product(turn, quaternion_at(m.frames, joint, FRAME))


@helper
def _relative(m: Mechanism, joint: int) -> tuple[Vector, Quaternion]:
    """The first side's place and turn in the second's frame."""
    centres = subtract(centre_of(m, m.sides[joint, 0]), centre_of(m, m.sides[joint, 1]))
    offset = add(centres, subtract(lever_of(m, joint, 0), lever_of(m, joint, 1)))
    back = inverse(frame_of(m, joint, 1))
    return rotated(back, offset), product(back, frame_of(m, joint, 0))


@helper
def begin_rows(m: Mechanism) -> None:
    """With the mounts in the pose in which a step begins."""
    for joint in range(len(m.sides)):
        first, (offset, turn) = ROWS * joint, _relative(m, joint)
        set_quaternion(m.begun, joint, 0, turn)
        for k, axis in enumerate((_X, _Y, _Z)):
            put(m.bases, first + SLIDE + k, axis)
            put(m.bases, first + TURN + k, axis)
            m.rows[first + SLIDE + k, ORIGIN] = offset[k]
        twist, lean = 2 * math.atan2(turn[1], turn[0]), rotated(turn, _X)
        sine = math.hypot(lean[1], lean[2])
        swing, about = math.atan2(sine, lean[0]), _Y
        if sine > 1e-12:
            about = 0.0, -lean[2] / sine, lean[1] / sine
        m.rows[first + SWING, ORIGIN] = swing * about[1]
        m.rows[first + SWING + 1, ORIGIN] = swing * about[2]
        if m.kinds[joint, MEASURE] == BY_SWING:
            cosine = math.cos(swing / 2)
            halfway = add(scale(cosine, _X), scale(math.sin(swing / 2), cross(about, _X)))
            put(m.bases, first + TURN, scale(1 / max(cosine, _LEAST_COSINE), halfway))
            put(m.bases, first + SWING, about)
            put(m.bases, first + SWING + 1, cross(halfway, about))
            m.rows[first + SWING, ORIGIN], m.rows[first + SWING + 1, ORIGIN] = swing, 0.0
        elif m.kinds[joint, MEASURE] == BY_LENGTH:
            m.rows[first + SLIDE, ORIGIN] = norm(offset)
            put(m.bases, first + SLIDE, scale(1 / (norm(offset) + 1e-300), offset))
        is_turning = m.kinds[joint, AXIAL] == TURN
        last = m.state[joint, POSITION] - m.frames[joint, OFFSET] if is_turning else 0.0
        m.rows[first + TURN, ORIGIN] = twist + math.tau * math.floor(
            (last - twist) / math.tau + 0.5
        )
        m.rows[first + m.kinds[joint, AXIAL], ORIGIN] += m.frames[joint, OFFSET]


@inlined
def _turned_since(m: Mechanism, joint: int, turn: Quaternion) -> Vector:
    return rotation_vector(product(turn, inverse(quaternion_at(m.begun, joint, 0))))


@helper
def measure_rows(m: Mechanism) -> None:
    """A geared row's value is what it has beyond its leader's share."""
    for joint in range(len(m.sides)):
        first, (offset, turn) = ROWS * joint, _relative(m, joint)
        since = _turned_since(m, joint, turn)
        for k in range(3):
            r = first + TURN + k
            m.rows[first + SLIDE + k, VALUE] = offset[k]
            m.rows[r, VALUE] = m.rows[r, ORIGIN] + dot(row(m.bases, r), since)
        if m.kinds[joint, MEASURE] == BY_LENGTH:
            m.rows[first + SLIDE, VALUE] = norm(offset)
        elif m.kinds[joint, AXIAL] == SLIDE:
            m.rows[first + SLIDE, VALUE] += m.frames[joint, OFFSET]
    for joint in range(len(m.sides)):
        m.rows[ROWS * joint + m.kinds[joint, AXIAL], VALUE] -= geared(m, joint, VALUE)


@inlined
def geared(m: Mechanism, joint: int, column: int) -> float:
    """Its leader's share of a column."""
    leader = m.kinds[joint, LEADER]
    return float(m.frames[joint, RATIO] * m.rows[leader, column]) if leader >= 0 else 0.0


@inlined
def jacobian_at(r: int, side: int) -> int:
    """The vector of the force. That of the torque follows it."""
    return 2 * (SIDES * r + side)


@inlined
def _set_jacobian(m: Mechanism, r: int, side: int, force: Vector, torque: Vector) -> None:
    put(m.jacobians, jacobian_at(r, side), force)
    put(m.jacobians, jacobian_at(r, side) + 1, torque)


@helper
def linearise_rows(m: Mechanism) -> None:
    for joint in range(len(m.sides)):
        first, (offset, turn), frame = ROWS * joint, _relative(m, joint), frame_of(m, joint, 1)
        own, other = lever_of(m, joint, 0), add(lever_of(m, joint, 1), rotated(frame, offset))
        since = _turned_since(m, joint, turn)
        square = dot(since, since)
        bend = 1 / 12 + square / 720 + square * square / 30240  # Of the inverse left Jacobian.
        if m.kinds[joint, MEASURE] == BY_LENGTH:
            put(m.bases, first + SLIDE, scale(1 / (norm(offset) + 1e-300), offset))
        for r in range(first + SLIDE, first + TURN):
            way = rotated(frame, row(m.bases, r))
            _set_jacobian(m, r, 0, way, cross(own, way))
            _set_jacobian(m, r, 1, scale(-1.0, way), cross(way, other))
        for r in range(first + TURN, first + ROWS):
            across = cross(since, row(m.bases, r))
            way = add(add(row(m.bases, r), scale(0.5, across)), scale(bend, cross(since, across)))
            _set_jacobian(m, r, 0, NULL, rotated(frame, way))
            _set_jacobian(m, r, 1, NULL, rotated(frame, scale(-1.0, way)))
    for joint in range(len(m.sides)):
        leader, ratio = m.kinds[joint, LEADER], -m.frames[joint, RATIO]
        for k in range(4 * (leader >= 0)):
            own_row = jacobian_at(ROWS * joint + m.kinds[joint, AXIAL], 2)
            put(
                m.jacobians, own_row + k, scale(ratio, row(m.jacobians, jacobian_at(leader, 0) + k))
            )
