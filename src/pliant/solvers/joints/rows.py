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
    LOWER,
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
    UPPER,
    VALUE,
    Mechanism,
)
from pliant.solvers.joints.mounts import centre_of

_X, _Y, _Z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
_LEAST_COSINE = 0.2  # Of half a swing. Twist has no meaning once a ball points backward.
_MOST_SWING, _NEAR_LIMIT = 2.7, 0.3  # Radians, and a share. Swing has no gradient at zero.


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
def _twist_of(turn: Quaternion, near: float) -> float:
    twist = 2 * math.atan2(turn[1], turn[0])
    return twist + math.tau * math.floor((near - twist) / math.tau + 0.5)


@helper
def _swing_of(turn: Quaternion) -> tuple[float, Vector]:
    """How far the axis leans, and about what."""
    lean = rotated(turn, _X)
    sine = math.hypot(lean[1], lean[2])
    return math.atan2(sine, lean[0]), (0.0, -lean[2] / sine, lean[1] / sine) if sine > 1e-12 else _Y


@helper
def _halfway(swing: float, about: Vector) -> Vector:
    return add(scale(math.cos(swing / 2), _X), scale(math.sin(swing / 2), cross(about, _X)))


@helper
def _twist_axis(swing: float, about: Vector) -> Vector:
    """The gradient of the twist."""
    return scale(1 / max(math.cos(swing / 2), _LEAST_COSINE), _halfway(swing, about))


@inlined
def _is_true(m: Mechanism, r: int) -> bool:
    """Whether it is a ball's twist or swing that a limit may meet, and so is measured exactly."""
    first, law = r - r % ROWS, m.laws[r]
    if m.kinds[r // ROWS, MEASURE] != BY_SWING or m.rows[first + SWING, ORIGIN] > _MOST_SWING:
        return False
    if r == first + SWING:
        return bool(m.rows[r, ORIGIN] > _NEAR_LIMIT * law[UPPER])
    return bool(r == first + TURN and (law[LOWER] > -math.inf or law[UPPER] < math.inf))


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
        swing, about = _swing_of(turn)
        m.rows[first + SWING, ORIGIN] = swing * about[1]
        m.rows[first + SWING + 1, ORIGIN] = swing * about[2]
        if m.kinds[joint, MEASURE] == BY_SWING:
            put(m.bases, first + TURN, _twist_axis(swing, about))
            put(m.bases, first + SWING, about)
            put(m.bases, first + SWING + 1, cross(_halfway(swing, about), about))
            m.rows[first + SWING, ORIGIN], m.rows[first + SWING + 1, ORIGIN] = swing, 0.0
        elif m.kinds[joint, MEASURE] == BY_LENGTH:
            m.rows[first + SLIDE, ORIGIN] = norm(offset)
            put(m.bases, first + SLIDE, scale(1 / (norm(offset) + 1e-300), offset))
        is_turning = m.kinds[joint, AXIAL] == TURN
        last = m.state[joint, POSITION] - m.frames[joint, OFFSET] if is_turning else 0.0
        m.rows[first + TURN, ORIGIN] = _twist_of(turn, last)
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
        if _is_true(m, first + TURN):
            m.rows[first + TURN, VALUE] = _twist_of(turn, m.rows[first + TURN, ORIGIN])
        if _is_true(m, first + SWING):
            m.rows[first + SWING, VALUE] = _swing_of(turn)[0]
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
            if _is_true(m, r):
                swing, about = _swing_of(turn)
                way = about if r == first + SWING else _twist_axis(swing, about)
            _set_jacobian(m, r, 0, NULL, rotated(frame, way))
            _set_jacobian(m, r, 1, NULL, rotated(frame, scale(-1.0, way)))
    for joint in range(len(m.sides)):
        leader, ratio = m.kinds[joint, LEADER], -m.frames[joint, RATIO]
        for k in range(4 * (leader >= 0)):
            own_row = jacobian_at(ROWS * joint + m.kinds[joint, AXIAL], 2)
            put(
                m.jacobians, own_row + k, scale(ratio, row(m.jacobians, jacobian_at(leader, 0) + k))
            )
