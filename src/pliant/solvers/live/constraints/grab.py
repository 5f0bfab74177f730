"""A grab: a damped spring of limited force, spread over the nodes around the point that it holds.

It is only a force, so pins, colliders and the ground all win against it.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Float64, Int64
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import helper
from pliant.geometry.vectors import Vector, add, cross, norm, put, row, scale, subtract
from pliant.solvers.live import rigid_body
from pliant.solvers.live.damping import DRIFT, SPIN
from pliant.solvers.live.layout import Layout

_RATE = 25.0  # rad/s, for the whole body's mass.
_MOST = 30.0  # m/s²: three times the body's weight on Earth.
STEADYING = 8.0  # 1/s: the least damping of a body that is held.
_DRIFT, _SPIN = DRIFT.start, SPIN.start


class Grip(NamedTuple):
    nodes: Int64  # Slots. A rigid body has none, but has shares for its four nodes.
    shares: Float64  # By node: its weight in the mean, and its acceleration over the body's.
    goal: Float64  # For the mean, or the point of a rigid body.
    lift: Float64  # What cancels the weight of a body that is not pinned.
    parts: Int64  # A hand also steadies what it holds, so their spin is damped.
    rigid: int  # The first vector of a rigid body, or -1.


NO_GRIP = Grip(
    np.zeros(0, np.int64), np.zeros((0, 2)), np.zeros(3), np.zeros(3), np.zeros(0, np.int64), -1
)


@helper
def spring(grip: Grip, lag: Vector, velocity: Vector, lightness: float, h: float) -> Vector:
    """The change in the whole body's velocity. It is critically damped, and slower where it acts
    on so small a share of the mass that it would overshoot.
    """
    rate = min(_RATE, 0.5 / (h * lightness + 1e-30))
    force = add(subtract(scale(rate * rate, lag), scale(2 * rate, velocity)), row(grip.lift, 0))
    return scale(h * min(1.0, _MOST / (norm(force) + 1e-30)), force)


@helper
def pull(s: Layout, grip: Grip, h: float) -> None:
    if len(grip.nodes):
        place, velocity, lightness = gripped(s, grip, 0, 1)
        change = spring(grip, subtract(row(grip.goal, 0), place), velocity, lightness, h)
        pull_nodes(s, grip, change, 0, 1)


@helper
def gripped(s: Layout, grip: Grip, first: int, step: int) -> tuple[Vector, Vector, float]:
    """What every `step`th node adds to the mean place, the mean velocity and the lightness."""
    place, velocity, lightness = (0.0, 0.0, 0.0), (0.0, 0.0, 0.0), 0.0
    for k in range(first, len(grip.nodes), step):
        slot, weight = grip.nodes[k], grip.shares[k, 0]
        x, v, lane = s.places[slot], s.motion[slot // LANES], slot % LANES
        place = add(place, scale(weight, (x[0], x[1], x[2])))
        velocity = add(velocity, scale(weight, (v[0, lane], v[1, lane], v[2, lane])))
        lightness += weight * grip.shares[k, 1]
    return place, velocity, lightness


@helper
def pull_nodes(s: Layout, grip: Grip, change: Vector, first: int, step: int) -> None:
    for k in range(first, len(grip.nodes), step):
        slot = grip.nodes[k]
        for axis in range(3):
            s.motion[slot // LANES, axis, slot % LANES] += grip.shares[k, 1] * change[axis]
    for k in range(first, len(grip.parts), step):
        part = grip.parts[k]
        for axis in range(3):
            s.rigid[part, _SPIN + axis] = 0
            s.rigid[part, _DRIFT + axis] += change[axis] * (s.pivots[part] < 0)


@helper
def pull_rigid(states: Array, grip: Grip, h: float) -> None:
    first, arm = grip.rigid, (0.0, 0.0, 0.0)
    if first < 0:
        return
    for k in range(4):
        arm = add(arm, scale(grip.shares[k, 0], row(states, first + rigid_body.ARMS + k)))
    rigid_body.invert_inertia(states, first)
    velocity, momentum = (
        row(states, first + rigid_body.VELOCITY),
        row(states, first + rigid_body.MOMENTUM),
    )
    lag = subtract(row(grip.goal, 0), add(row(states, first + rigid_body.CENTRE), arm))
    speed = add(velocity, cross(rigid_body.spin_of(states, first, momentum), arm))
    change = spring(
        grip, lag, speed, 1 + rigid_body.angular_compliance_bound(states, first, arm), h
    )
    put(states, first + rigid_body.VELOCITY, add(velocity, change))
    momentum = scale(1 / (1 + h * STEADYING), add(momentum, cross(arm, change)))
    put(states, first + rigid_body.MOMENTUM, momentum)
