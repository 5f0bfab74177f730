"""The force of a row, as a function of its value at the end of a step.

It has a linear part: a spring, a damper and a constant push. The rest is a staircase. Friction
holds the row at its origin with so much force, a motor at its goal with so much, and limits with
any. A row that is locked has two limits that meet.
"""

import math

from pliant.compute.jit import helper, inlined
from pliant.geometry.quaternions import quaternion_at, set_quaternion
from pliant.geometry.vectors import NULL, Vector, add, dot, norm, row, scale
from pliant.solvers.joints.mechanism import (
    AFTER,
    AIM,
    AXIAL,
    BEFORE,
    BRAKING,
    BROKEN,
    CAP,
    CARRYING,
    CEILING,
    DAMPING,
    EFFORT,
    FLOOR,
    FRICTION,
    GOAL,
    HELD,
    HIGH,
    HOLDS,
    IMPLICIT,
    IS_VELOCITY,
    LAST_STEP,
    LEVEL,
    LOADS,
    LOW,
    LOWER,
    MOST_SPEED,
    ORIGIN,
    POSITION,
    PULL,
    PUSH,
    PUSHED,
    REST,
    ROWS,
    SPEED,
    STIFFNESS,
    STRAIN,
    STRENGTHS,
    TURNS,
    UPPER,
    VALUE,
    WORK,
    Mechanism,
)
from pliant.solvers.joints.rows import begin_rows, geared, triple

_APPROACH = 0.03  # Seconds in which a motor closes all but 1/e of its lag.
# A joint that is further than this from closed, as in an edited pose, closes over so many seconds.
_AJAR, _CLOSING = 1e-3, 0.05
_MOMENT = 0.02  # Seconds over which the load that breaks a joint is averaged, whatever the step.


@inlined
def _goal(m: Mechanism, r: int, h: float, is_still: bool) -> float:
    """It keeps up with its target's own motion, and nears it no faster than it can brake."""
    law, origin = m.laws[r], m.rows[r, ORIGIN]
    rate = (law[AFTER] - law[BEFORE]) / m.clock[1]
    now, then = min(m.clock[0], m.clock[1]), min(m.clock[0] + h, m.clock[1])
    speed, lag = law[BEFORE] + rate * 0.5 * (now + then), law[BEFORE] + rate * now - origin
    if not law[IS_VELOCITY]:
        closing = min(
            -abs(lag) * math.expm1(-h / _APPROACH) / h, math.sqrt(2 * law[BRAKING] * abs(lag))
        )
        speed = (lag / h if is_still else math.copysign(closing, lag)) + rate * (then - now) / h
    return float(origin + h * min(max(speed, -law[MOST_SPEED]), law[MOST_SPEED]))


@helper
def begin_step(m: Mechanism, h: float, is_still: bool) -> None:
    """With the mounts fitted to the pose in which it begins. Each row has its last force."""
    begin_rows(m)
    m.clock[2] = h
    for r in range(len(m.rows)):
        joint, own, basis = r // ROWS, m.rows[r], row(m.bases, r)
        m.gone[joint], origin = m.state[joint, BROKEN], own[ORIGIN]
        origin -= geared(m, joint, ORIGIN) if r % ROWS == m.kinds[joint, AXIAL] else 0.0
        lower, upper, left = m.laws[r, LOWER], m.laws[r, UPPER], _CLOSING / (_CLOSING + h)
        ajar = origin - min(max(origin, lower), upper)
        kept = math.copysign(max(left * abs(ajar) - _AJAR, 0.0), ajar)
        is_locked = lower == upper
        own[FLOOR] = lower + (kept if is_locked else min(kept, 0.0))
        own[CEILING] = upper + (kept if is_locked else max(kept, 0.0))
        own[GOAL] = _goal(m, r, h, is_still) if m.laws[r, CAP] else own[ORIGIN]
        load = triple(m.state, joint, LOADS + 3 * (r % ROWS // 3))
        own[PULL] = 0.0 if m.gone[joint] else dot(load, basis) / (dot(basis, basis) + 1e-300)
        advance = own[GOAL] - own[ORIGIN]
        if advance * own[PULL] > abs(advance) * m.laws[r, CARRYING]:
            own[GOAL] -= m.stall[0] * advance
        own[LOW], own[HIGH], own[IMPLICIT] = -math.inf, math.inf, 1.0


@inlined
def slope_of(m: Mechanism, r: int, h: float) -> float:
    """Of the linear part."""
    slope = m.rows[r, IMPLICIT] * m.laws[r, STIFFNESS] + m.laws[r, DAMPING] / h
    return 0.0 if m.gone[r // ROWS] else float(slope)


@inlined
def linear_force(m: Mechanism, r: int, h: float) -> float:
    law, origin = m.laws[r], m.rows[r, ORIGIN]
    at_origin = law[PUSH] - law[STIFFNESS] * (origin - law[REST])
    force = at_origin - slope_of(m, r, h) * (m.rows[r, VALUE] - origin)
    return 0.0 if m.gone[r // ROWS] else float(force)


@inlined
def energy_of(m: Mechanism, r: int, h: float) -> float:
    """Of the linear part at its value, and of the staircase at its aim."""
    law, own = m.laws[r], m.rows[r]
    move, stretch = own[VALUE] - own[ORIGIN], own[VALUE] - law[REST]
    energy = 0.5 * (law[STIFFNESS] * stretch * stretch + law[DAMPING] / h * move * move)
    energy += law[FRICTION] * abs(own[AIM] - own[ORIGIN]) + law[CAP] * abs(own[AIM] - own[GOAL])
    return 0.0 if m.gone[r // ROWS] else float(energy - law[PUSH] * move)


@helper
def choose_piece(m: Mechanism, r: int, force: float, stiffness: float) -> None:
    """The point of the staircase that a spring from its value finds, which already has this force.

    That is the staircase's proximal map. `LEVEL` gets the force there.
    """
    own, is_gone = m.rows[r], m.gone[r // ROWS] != 0
    friction, cap = (0.0, 0.0) if is_gone else (m.laws[r, FRICTION], m.laws[r, CAP])
    floor, ceiling = (-math.inf, math.inf) if is_gone else (own[FLOOR], own[CEILING])
    origin, goal = own[ORIGIN] if friction else own[GOAL], own[GOAL]
    first, second, most = min(origin, goal), max(origin, goal), friction + cap
    between = cap - friction if origin < goal else friction - cap
    free, low, high, level, is_held = (
        own[VALUE] - force / stiffness,
        -math.inf,
        math.inf,
        0.0,
        False,
    )
    aim = free
    if most > 0:
        if free + most / stiffness < first:
            level, high = most, first
        elif free - most / stiffness > second:
            level, low = -most, second
        elif first < free + between / stiffness < second:
            level, low, high = between, first, second
        else:
            is_held = True
        aim = free + level / stiffness
        if is_held:
            aim = first if aim + between / stiffness <= first else second
    is_held |= not floor < aim < ceiling
    aim = min(max(aim, floor), ceiling)
    if is_held:
        level, low, high = force + stiffness * (aim - own[VALUE]), -math.inf, math.inf
    else:
        low, high = max(low, floor), min(high, ceiling)
    own[HELD], own[AIM], own[LEVEL], own[LOW], own[HIGH] = is_held, aim, level, low, high


@helper
def pivot(m: Mechanism, r: int, value: float, force: float, stiffness: float, slack: float) -> bool:
    """Moves a row to the next piece, if it is free and this value is off its own by the slack, or
    held and this force is more than it can bear. A spring of that stiffness must reach no further.
    """
    own = m.rows[r]
    if not own[HELD]:
        within = min(max(value, own[LOW]), own[HIGH])
        is_past = abs(within - value) > slack
        if is_past:
            own[HELD], own[AIM], own[LOW], own[HIGH] = 1.0, within, -math.inf, math.inf
        return bool(is_past)
    if own[FLOOR] == own[CEILING]:
        return False
    kept, own[VALUE] = own[VALUE], own[AIM]
    choose_piece(m, r, force, stiffness)
    own[VALUE] = kept
    return bool(own[HELD] == 0)


@inlined
def _effort(m: Mechanism, r: int, h: float) -> float:
    """Friction is taken to bear nothing while the motor holds the row still."""
    own, cap = m.rows[r], m.laws[r, CAP]
    if own[AIM] != own[GOAL]:
        return math.copysign(cap, own[GOAL] - own[AIM])
    is_moving = abs(own[AIM] - own[ORIGIN]) > 1e-6 * h
    friction = math.copysign(m.laws[r, FRICTION], own[AIM] - own[ORIGIN]) * is_moving
    return float(min(max(own[PULL] - linear_force(m, r, h) + friction, -cap), cap))


@inlined
def _load(m: Mechanism, joint: int, part: int) -> Vector:
    """Its force, or its torque."""
    load = NULL
    for r in range(ROWS * joint + 3 * part, ROWS * joint + 3 * part + 3):
        load = add(load, scale(m.rows[r, PULL], row(m.bases, r)))
    return load


@inlined
def _strain(m: Mechanism, joint: int, part: int, h: float) -> Vector:
    kept = math.exp(-h / _MOMENT)
    before = triple(m.state, joint, STRAIN + 3 * part)
    return add(scale(kept, before), scale(1 - kept, _load(m, joint, part)))


@helper
def break_joints(m: Mechanism, h: float) -> bool:
    """Says whether any has broken, in which case the step is still to be solved."""
    has_broken = False
    for joint in range(len(m.sides)):
        for part in range(2):
            strength = m.frames[joint, STRENGTHS + part]
            if strength < math.inf and not m.gone[joint]:
                m.gone[joint] = norm(_strain(m, joint, part, h)) >= strength
                has_broken |= m.gone[joint] != 0
    return has_broken


@helper
def end_step(m: Mechanism, h: float, span: float) -> None:
    """Keeps what the rows were left with. `span` is `h`, or infinite in a step with no inertia."""
    for joint in range(len(m.sides)):
        r, state = ROWS * joint + m.kinds[joint, AXIAL], m.state[joint]
        state[POSITION] = m.rows[r, VALUE] + geared(m, joint, VALUE)
        state[SPEED] = (state[POSITION] - m.rows[r, ORIGIN]) / span
        m.rows[r, EFFORT] = 0.0 if m.gone[joint] else _effort(m, r, span) + m.laws[r, PUSH]
        state[WORK] += h * m.rows[r, EFFORT]
        state[BROKEN], state[PUSHED], state[LAST_STEP] = m.gone[joint], m.laws[r, PUSH], h
        state[HOLDS] = 0.0
        for k in range(ROWS):
            state[HOLDS] += m.rows[ROWS * joint + k, HELD] * (1 << k)
        for part in range(2):
            load, strain = _load(m, joint, part), _strain(m, joint, part, span)
            for k in range(3):
                state[LOADS + 3 * part + k], state[STRAIN + 3 * part + k] = load[k], strain[k]
            turn = quaternion_at(m.turns, m.sides[joint, part], 0)
            set_quaternion(m.state, joint, TURNS + 4 * part, turn)
    m.clock[0] += h
