"""Newton's restitution for rigid bodies, by generalised reflections (Smith et al. 2012).

A pair that is about to strike is made to part in the same substep. A neighbour that the blow drives
a body into gives way for that substep, and is struck in the next. So a blow travels along a row of
balls, and each reflection keeps or loses energy.
"""

import math

from pliant.compute.jit import helper, inlined
from pliant.contact.candidates import VERTEX_GROUND, pair_kind, pair_parts
from pliant.contact.friction import ROLLING
from pliant.geometry.vectors import Vector, across, add, cross, dot, norm, put, row, scale
from pliant.solvers.live import rigid_body
from pliant.solvers.live.collision.data import CollisionData
from pliant.solvers.live.collision.pair_cache import REBOUND, UNTANGLE, VERTEX_FIELD
from pliant.solvers.live.constraints.impulses import rigid_drift
from pliant.solvers.live.constraints.rows import (
    ARMS,
    DRIFT,
    ERROR,
    IMPULSE,
    LAW,
    MOST_PUSH,
    NORMAL,
    PAIR,
    RIGID,
    SHARES,
    TERMS,
)

_SLOWEST = 6.0  # In speeds that gravity gives in a substep. Anything slower is resting.
_GROWTH = 5.0  # The most that two unstruck bodies push with, in their guess and their own need.
_REGAINED = 0.5  # Of the energy that a blow loses: the most that its friction may give back.


@inlined
def _bounce_of(c: CollisionData, pair: int) -> float:
    key, owners = c.pairs.keys[pair], c.mesh.surface.body
    other = owners[c.pairs.corners[pair, 3]]
    if pair_kind(key) == VERTEX_GROUND:
        other = -1
    elif pair_kind(key) == VERTEX_FIELD:
        other = pair_parts(key)[1]
    return float(c.bounce[owners[c.pairs.corners[pair, 0]], other] * (pair_kind(key) != UNTANGLE))


@inlined
def _swing(c: CollisionData, r: int, normal: Vector) -> float:
    """How far spin carries the two surfaces along in a substep."""
    swing = 0.0
    for side in range(2):
        body = c.rows.links[r, RIGID + side]
        if body >= 0:
            turn = row(c.bodies.states, rigid_body.FIELDS * c.bodies.rows[body] + rigid_body.TURN)
            swing += norm(cross(cross(turn, row(c.rows.terms, TERMS * r + ARMS + side)), normal))
    return swing


@helper
def reflect(c: CollisionData, r: int, h: float) -> None:
    """For a row with a rigid body, before a substep's first sweep."""
    pair, terms = c.rows.links[r, PAIR], c.rows.terms
    bounce = _bounce_of(c, pair)
    if bounce == 0:
        return
    own = rigid_body.FIELDS * c.bodies.rows[c.rows.links[r, RIGID]]
    gravity = row(c.bodies.states, own + rigid_body.GRAVITY)
    fall = h * h * norm(gravity)
    normal, is_mutual = row(terms, TERMS * r + NORMAL), c.rows.links[r, RIGID + 1] >= 0
    slowest = _SLOWEST * fall + ROLLING * _swing(c, r, normal)
    error = row(terms, TERMS * r + ERROR)
    # Between two bodies, the row's drift also holds its recovery from having given way.
    drift = rigid_drift(c.bodies, c.rows, r, h) if is_mutual else row(terms, TERMS * r + DRIFT)
    approach, depth = -dot(drift, normal), -dot(error, normal)
    need = max(min(depth, approach), 0.0)
    is_struck = depth > 0 and approach > slowest
    if is_struck:
        # This substep's fall comes after the impact. It leaves from a little too high up.
        pull = -h * h * terms[r, SHARES, 0] * dot(gravity, normal) * (not is_mutual)
        early = 2 * pull * max(approach - depth, 0.0) * (1 - bounce * bounce)
        need = approach + math.sqrt(max((bounce * (approach - fall)) ** 2 - early, 0.0))
        c.pairs.state[pair, REBOUND] = need - depth
        put(terms, TERMS * r + ERROR, add(error, scale(depth - need, normal)))
    if is_mutual:
        guess = dot(row(terms, TERMS * r + IMPULSE), normal)
        own_push = terms[r, LAW, 1] * (need + _SLOWEST * h * h * abs(dot(gravity, normal)))
        terms[r, SHARES, MOST_PUSH] = math.inf if is_struck else _GROWTH * (guess + own_push)


@helper
def without_gain(c: CollisionData, r: int, push: float, grip: Vector) -> Vector:
    """The friction of a row, less what would drive a rebound on along its slip.

    A contact that sticks while it is made to part can lever a linkage to any speed (Kane 1984).
    """
    pair = c.rows.links[r, PAIR]
    if c.pairs.state[pair, REBOUND] == 0:
        return grip
    normal, drift = row(c.rows.terms, TERMS * r + NORMAL), row(c.rows.terms, TERMS * r + DRIFT)
    slip, lost = across(drift, normal), push * (1 - _bounce_of(c, pair)) * abs(dot(drift, normal))
    excess = max(dot(grip, slip) - _REGAINED * lost, 0.0)
    return add(grip, scale(-excess / (dot(slip, slip) + 1e-300), slip))
