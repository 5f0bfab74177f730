"""Rigid bodies, in float64. Live keeps them wholly rigid.

Relaxed like a soft element, a body of four nodes would give under a blow by what it travels in a
substep, which turns a thin one inside out. So contacts shift and twist it whole.

A body is a row of vectors. Moments are for a unit of mass.
"""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from pliant.arrays import Array, Float64, Int64, arange
from pliant.compute.declared import (
    Constant,
    Input,
    InWorld,
    Output,
    State,
)
from pliant.compute.jit import helper, inlined
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, norm, put, row, scale, subtract

CENTRE, VELOCITY, MOMENTUM, ARMS = range(4)  # Four arms lead from the centre to the nodes.
GRAVITY, TRAITS, TURN = range(7, 10)  # Traits: velocity kept, leeway and a ball's radius.
SHIFT, TWIST, KICK = range(10, 13)  # What contacts have added in this substep.
INVERSE = 13  # Three columns of the inverse inertia.
COURSE = 16  # For each node, the place and the velocity that contacts were sought for.
FIELDS = 24
Rigids: TypeAlias = Annotated[
    Float64, InWorld(lambda centre: np.outer(arange(FIELDS) == CENTRE, centre))
]


class Bodies(NamedTuple):
    """What an impulse on any node of the model needs to know."""

    owners: Constant[Int64]  # By node.
    firsts: Constant[Int64]  # By body: its first node,
    rows: Constant[Int64]  # its row of `states` if it is rigid, or else -1,
    inverse_masses: Input[Float64]  # and one over its unit of mass.
    axles: Constant[Float64]  # By row; see `rims`.
    states: Output[Input[State[Rigids]]]


def place(state: Array, rest: Array, positions: Array, velocities: Array) -> None:
    """Sets a body's row to the rigid motion that best fits its nodes."""
    arms, centre = rest - rest.mean(axis=0), positions.mean(axis=0)
    left, _, right = np.linalg.svd(arms.T @ (positions - centre))
    left[:, 2] *= np.sign(np.linalg.det(left @ right))
    state[ARMS : ARMS + 4] = arms @ left @ right
    state[CENTRE], state[VELOCITY] = centre, velocities.mean(axis=0)
    state[MOMENTUM] = np.cross(state[ARMS : ARMS + 4], velocities).mean(axis=0)


def nodes_of(states: Array) -> tuple[Array, Array]:
    """Positions and velocities, shape (bodies, 4, 3)."""
    arms = states[:, ARMS : ARMS + 4]
    second = arms.swapaxes(1, 2) @ arms / 4
    inertia = np.trace(second, axis1=1, axis2=2)[:, None, None] * np.eye(3) - second
    spin = np.linalg.solve(inertia, states[:, MOMENTUM, :, None]).swapaxes(1, 2)
    return states[:, [CENTRE]] + arms, states[:, [VELOCITY]] + np.cross(spin, arms)


@helper
def turned(turn: Vector, v: Vector) -> Vector:
    """By Cayley's formula."""
    across = cross(turn, v)
    return add(v, scale(4 / (4 + dot(turn, turn)), add(across, scale(0.5, cross(turn, across)))))


@helper
def spin_of(states: Array, first: int, momentum: Vector) -> Vector:
    """`first` is the body's first vector."""
    first += INVERSE
    a, b, c = row(states, first), row(states, first + 1), row(states, first + 2)
    return dot(a, momentum), dot(b, momentum), dot(c, momentum)


@inlined
def nudge(states: Array, first: int, shift: Vector, kick: Vector) -> None:
    """Applies an impulse, given as the move and the moment that it makes for a unit of mass."""
    put(states, first + SHIFT, add(row(states, first + SHIFT), shift))
    put(states, first + KICK, add(row(states, first + KICK), kick))
    put(states, first + TWIST, add(row(states, first + TWIST), spin_of(states, first, kick)))


@inlined
def angular_compliance(states: Array, first: int, arm: Vector, way: Vector) -> float:
    """How far turning moves the end of an arm along a unit impulse, for a unit of mass."""
    moment = cross(arm, way)
    return dot(moment, spin_of(states, first, moment))


@inlined
def angular_compliance_bound(states: Array, first: int, arm: Vector) -> float:
    """Summed over three axes, which bounds it for any."""
    x, y, z = (1.0, 0.0, 0.0), (0.0, 1.0, 0.0), (0.0, 0.0, 1.0)
    compliance = angular_compliance(states, first, arm, x) + angular_compliance(
        states, first, arm, y
    )
    return compliance + angular_compliance(states, first, arm, z)


@helper
def invert_inertia(states: Array, first: int) -> None:
    a = b = c = NULL
    for k in range(4):
        r = scale(0.5, row(states, first + ARMS + k))
        a = add(a, subtract((dot(r, r), 0.0, 0.0), scale(r[0], r)))
        b = add(b, subtract((0.0, dot(r, r), 0.0), scale(r[1], r)))
        c = add(c, subtract((0.0, 0.0, dot(r, r)), scale(r[2], r)))
    share = 1 / dot(a, cross(b, c))
    put(states, first + INVERSE, scale(share, cross(b, c)))
    put(states, first + INVERSE + 1, scale(share, cross(c, a)))
    put(states, first + INVERSE + 2, scale(share, cross(a, b)))


@helper
def begin(states: Array, first: int, lines: Array, node: int, time: float, h: float) -> None:
    """Predicts the substep that starts at `time`, and writes the lines of the nodes from `node`."""
    invert_inertia(states, first)
    drag = row(states, first + TRAITS)[0]
    velocity = add(row(states, first + VELOCITY), scale(h, row(states, first + GRAVITY)))
    velocity, momentum = scale(drag, velocity), scale(drag, row(states, first + MOMENTUM))
    turn = scale(h, spin_of(states, first, momentum))
    for _ in range(2):  # The spin halfway through the substep.
        halfway = spin_of(states, first, turned(scale(-0.5, turn), momentum))
        turn = scale(h, turned(scale(0.5, turn), halfway))
    put(states, first + VELOCITY, velocity)
    put(states, first + MOMENTUM, momentum)
    put(states, first + TURN, turn)
    for field in (SHIFT, TWIST, KICK):
        put(states, first + field, NULL)
    for k in range(4):
        arm = row(states, first + ARMS + k)
        speed = add(velocity, scale(1 / h, subtract(turned(turn, arm), arm)))
        start = add(row(states, first + CENTRE), arm)
        put(lines, 2 * (node + k), subtract(start, scale(time, speed)))
        put(lines, 2 * (node + k) + 1, speed)


@helper
def set_course(states: Array, first: int, lines: Array, node: int) -> None:
    for k in range(8):
        put(states, first + COURSE + k, row(lines, 2 * node + k))


@helper
def end(states: Array, first: int, h: float) -> None:
    """Completes the substep."""
    velocity = add(row(states, first + VELOCITY), scale(1 / h, row(states, first + SHIFT)))
    momentum = add(row(states, first + MOMENTUM), scale(1 / h, row(states, first + KICK)))
    turn = add(row(states, first + TURN), row(states, first + TWIST))
    put(states, first + VELOCITY, velocity)
    put(states, first + MOMENTUM, momentum)
    put(states, first + CENTRE, add(row(states, first + CENTRE), scale(h, velocity)))
    for k in range(4):
        put(states, first + ARMS + k, turned(turn, row(states, first + ARMS + k)))


@helper
def has_strayed(states: Array, first: int, time: float) -> bool:
    """From the course along which its contacts were sought."""
    centre, strayed = row(states, first + CENTRE), False
    for k in range(4):
        arm, course = row(states, first + ARMS + k), first + COURSE + 2 * k
        expected = add(row(states, course), scale(time, row(states, course + 1)))
        strayed |= norm(subtract(add(centre, arm), expected)) > row(states, first + TRAITS)[1]
    return strayed
