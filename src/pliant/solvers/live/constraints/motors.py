"""The stages that only a scene with driven rigid bodies has."""

import math
from typing import Any

from pliant.arrays import Array
from pliant.compute.jit import helper
from pliant.compute.programs import FRESH, Turn, stage
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, put, row, scale, subtract
from pliant.materials.motor import given_share
from pliant.solvers.live import rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.constraints.motor_state import ERROR, FIELDS, GOAL, LAW, PACE, PULL

_given_share = helper(given_share)


@helper
def _at(lines: Array, line: int, time: float) -> Vector:
    return add(row(lines, line), scale(time, row(lines, line + 1)))


@helper
def _centre(lines: Array, first: int, time: float) -> Vector:
    total = NULL
    for k in range(4):
        total = add(total, _at(lines, first + 2 * k, time))
    return scale(0.25, total)


@helper
def _weighed(states: Array, first: int, spring: int, a: Vector, b: Vector) -> float:
    """The inner product over the body's mass, of two shifts or of two moments."""
    return dot(a, rigid_body.spin_of(states, first, b) if spring else b)


@stage(alone=True, gate=FRESH, both=False)
def steer(group: Group, _contacts: Any, turn: Turn) -> None:
    """Gives each body its target's change of pace. It comes before the bodies are predicted."""
    motors, states, time = group.motors, group.bodies.states, (turn.round + 0.5) * group.h
    for body in group.work.rigids:
        first, own = rigid_body.FIELDS * group.bodies.rows[body], FIELDS * group.bodies.rows[body]
        if row(motors, own + LAW)[2] == 0:
            continue
        if (
            turn.round == 0
        ):  # The kinematics have just written the targets over the body's own lines.
            for k in range(8):
                put(
                    motors,
                    own + GOAL + k,
                    row(group.layout.lines, 2 * group.bodies.firsts[body] + k),
                )
        centre, velocity, momentum = _centre(motors, own + GOAL, time), NULL, NULL
        for line in range(own + GOAL, own + GOAL + 8, 2):
            speed = scale(0.25, row(motors, line + 1))
            velocity = add(velocity, speed)
            momentum = add(momentum, cross(subtract(_at(motors, line, time), centre), speed))
        rigid_body.invert_inertia(states, first)
        for spring in range(2):
            pace, field = momentum if spring else velocity, first + rigid_body.VELOCITY + spring
            change = subtract(pace, row(motors, own + PACE + spring))
            put(motors, own + PACE + spring, pace)
            if row(motors, own + LAW + spring)[0] > 0:
                lack = _weighed(states, first, spring, subtract(pace, row(states, field)), change)
                share = _given_share(lack, _weighed(states, first, spring, change, change))
                put(states, field, add(row(states, field), scale(share, change)))


@helper
def _lag(motors: Array, goal: int, lines: Array, line: int, time: float) -> tuple[Vector, Vector]:
    """Of the predicted body: its centre's, and the moment of the rest."""
    wanted, centre, moment = _centre(motors, goal, time), _centre(lines, line, time), NULL
    for k in range(0, 8, 2):
        arm = subtract(_at(lines, line + k, time), centre)
        moment = add(moment, cross(subtract(_at(motors, goal + k, time), wanted), arm))
    return subtract(centre, wanted), scale(0.25, moment)


@helper
def _closed_share(lag: float, most: float, slack: float) -> float:
    """Solves `left + most * left / hypot(slack, left) = lag` by Newton's method, from below."""
    left = max(lag - most, lag * slack / (slack + most))
    for _ in range(3):
        inverse = 1 / math.sqrt(slack * slack + left * left)
        left -= (left + most * left * inverse - lag) / (1 + most * slack * slack * inverse**3)
    return most / (most + math.sqrt(slack * slack + left * left))


@stage(alone=True, both=False)
def pull(group: Group, _contacts: Any, turn: Turn) -> None:
    """The first time in a substep, it repeats the last pulls. After that, it corrects them."""
    motors, states, lines, h = group.motors, group.bodies.states, group.layout.lines, group.h
    for body in group.work.rigids:
        first, own = rigid_body.FIELDS * group.bodies.rows[body], FIELDS * group.bodies.rows[body]
        if row(motors, own + LAW)[2] == 0:
            continue
        if turn.repeat == 0:
            line, kept = 2 * group.bodies.firsts[body], row(motors, own + LAW)[1]
            before = _lag(motors, own + GOAL, lines, line, turn.round * h)
            after = _lag(motors, own + GOAL, lines, line, (turn.round + 1) * h)
            for spring in range(2):
                error = subtract(after[spring], scale(kept, before[spring]))
                put(motors, own + ERROR + spring, error)
        for spring in range(2):
            change = last = scale(h * h, row(motors, own + PULL + spring))
            if turn.repeat:
                most, _, slack = row(motors, own + LAW + spring)
                nudged = row(states, first + (rigid_body.KICK if spring else rigid_body.SHIFT))
                lag = add(row(motors, own + ERROR + spring), subtract(nudged, last))
                length = math.sqrt(abs(_weighed(states, first, spring, lag, lag)))
                move = scale(-_closed_share(length, most, slack), lag)
                put(motors, own + PULL + spring, scale(1 / (h * h), move))
                change = subtract(move, last)
            shift, kick = (NULL, change) if spring else (change, NULL)
            rigid_body.nudge(states, first, shift, kick)
