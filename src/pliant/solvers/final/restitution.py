"""Gives rigid bodies their `bounce`, by Newton's law, from the speed at the moment of touching.

A corner that strikes a fixture is lifted off it in the next step, where friction can act. A ball's
spin would use up that lift, so a ball is sent back at once, as are bodies that strike each other.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, norms
from pliant.contact.friction import ROLLING
from pliant.solvers.final.contact.active_set import Rebounds
from pliant.solvers.final.contact.held_pairs import are_hard, held_sides, parts_of, relative_motion
from pliant.solvers.final.multistep import History
from pliant.solvers.final.potential import Potential
from pliant.solvers.final.reflections import Reflections, chained

_LONGEST_HOP = 0.1  # Seconds. What takes longer to cross the gap is only the solve's own noise.
_STAYING = 0.1  # Of a blow's speed.


class Blows(NamedTuple):
    """By pair that holds."""

    is_struck: Array
    is_leaving: Array  # After a blow in the last step.
    is_central: Array  # Whether a fixture pushes a body about through its centre.
    speeds: Array  # At which it is to part,
    pulls: Array  # and the acceleration that slows it.


def blows_of(potential: Potential, x: Array) -> Blows:
    """For a step that ends at `x`."""
    island, held, prediction = potential.island, potential.contacts.holding, potential.prediction
    if not island.bounce.any():
        return Blows(*np.zeros((3, len(held.keys)), np.bool_), *np.zeros((2, len(held.keys))))
    before, moves = prediction.history, x - prediction.history.x
    velocities = np.where(island.free[:, None], before.v, moves / prediction.h)
    arms = relative_motion(held, _about_centres(potential, x))
    aside, lengths = np.linalg.norm([np.cross(arms, held.normal), arms], axis=2)
    is_central = (aside < ROLLING * lengths) & (_rigid_sides(potential).sum(axis=1) == 1)
    speed, pull, closed = (
        _parting(potential, each, is_central) for each in (velocities, before.curvature, moves)
    )
    pull = np.minimum(pull, 0)
    leaving = _bounces(potential) * np.sqrt(speed * speed + 2 * pull * np.minimum(closed, 0))
    # A hop that is lower than the gap, or over within a step, is no bounce.
    slowest = np.maximum(np.sqrt(-2 * pull * island.gap), -2 * pull * prediction.h)
    swings = _about_centres(potential, before.v)[held.corners[:, [0, 3]]]
    swings = np.linalg.norm(np.cross(swings, held.normal[:, None]), axis=2)
    is_struck = -speed > ROLLING * (swings * _rigid_sides(potential)).sum(axis=1)
    is_struck &= leaving > np.maximum(slowest, island.gap / _LONGEST_HOP)
    is_leaving = np.isin(held.keys, potential.motion.rebounds.keys)
    return Blows(is_struck & ~is_leaving, is_leaving, is_central, leaving, pull)


def rebounded(
    potential: Potential, history: History, blows: Blows
) -> tuple[History, Rebounds, float]:
    """Also the pairs that are still to part, and the fastest blow between two bodies."""
    if not (blows.is_struck | blows.is_leaving).any():
        return history, Rebounds.none(), 0.0
    sides, held, fastest = held_sides(potential), potential.contacts.holding, 0.0
    bouncing = blows.is_struck | blows.is_leaving
    mutual = chained(potential.island, sides, are_hard(potential), bouncing, blows.is_central)
    if mutual.any():
        history, fastest = _passed_on(potential, history, mutual, bouncing)
    left = blows.is_struck & ~mutual
    bodies = np.where(_rigid_sides(potential)[:, 0], sides[:, 0], sides[:, 1])
    central = left & ~np.isin(bodies, bodies[left & ~blows.is_central])
    if central.any():
        history = history.kicked(_sent_back(potential, history, blows, central, bodies[central]))
    left &= ~central
    # What has passed a blow on is squeezed, and would push its neighbours off in the next step.
    # So the pairs that stay close are reflected once more, and are owed nothing.
    parting = _parting(potential, history.v, blows.is_central)
    is_close = mutual & (parting < _STAYING * fastest) & (mutual & blows.is_struck).any()
    kept = left | is_close
    speeds, pulls = (blows.speeds * left)[kept], (blows.pulls * left)[kept]
    return history, Rebounds(held.keys[kept], speeds, pulls), fastest


def _sent_back(
    potential: Potential, history: History, blows: Blows, own: Array, bodies: Array
) -> Array:
    """The least change of these bodies' travel that parts these pairs."""
    island, held = potential.island, potential.contacts.holding
    ways = (np.where(_rigid_sides(potential)[:, :1], 1, -1) * held.normal)[own]
    wanted = np.maximum(blows.speeds - _parting(potential, history.v, blows.is_central), 0)[own]
    count = len(island.bodies)
    metric, right = np.zeros((count, 3, 3)), np.zeros((count, 3, 1))
    np.add.at(metric, bodies, ways[:, :, None] * ways[:, None])
    np.add.at(right, bodies, (wanted[:, None] * ways)[:, :, None])
    # Normals that differ only as a ball's facets do count as one.
    return np.asarray((np.linalg.pinv(metric, ROLLING**2) @ right)[island.owner, :, 0])


def _passed_on(
    potential: Potential, history: History, own: Array, bouncing: Array
) -> tuple[History, float]:
    island, held = potential.island, potential.contacts.holding
    past, owed = potential.motion.rebounds, np.zeros(len(own))
    _, here, there = np.intersect1d(held.keys, past.keys, True, return_indices=True)
    owed[here] = past.speeds[there]
    start = np.where(island.free[:, None], potential.prediction.history.v, history.v)
    reflections = Reflections(potential.contacts, held_sides(potential), own, history.x)
    kick = reflections.kick(start, owed, history.v, _bounces(potential))
    speeds = norms(relative_motion(held, potential.contacts.points(start))[own & bouncing])
    return history.kicked(kick), float(speeds.max())


def _bounces(potential: Potential) -> Array:
    """By pair, its restitution."""
    (first, second), held = held_sides(potential).T, potential.contacts.holding
    return np.asarray(potential.island.bounce[first, np.where(held.is_grounded, -1, second)])


def _rigid_sides(potential: Potential) -> Array:
    """By pair and side, whether that is a rigid body that forces move."""
    is_rigid = potential.island.is_rigid[held_sides(potential)]
    is_rigid[:, 1] &= ~potential.contacts.holding.is_grounded
    return np.asarray(is_rigid)


def _about_centres(potential: Potential, by_node: Array) -> Array:
    """By vertex: a rigid body's values less their mean, or else zero."""
    island, own = potential.island, np.zeros_like(by_node)
    own[island.rigid] = by_node[island.rigid] - by_node[island.rigid].mean(axis=1, keepdims=True)
    return potential.contacts.points(own)


def _parting(potential: Potential, by_node: Array, is_central: Array) -> Array:
    """By pair, along its normal. Where that is central, turning does not count."""
    held = potential.contacts.holding
    whole = parts_of(held, potential.contacts.points(by_node))[0]
    return np.asarray(whole - is_central * parts_of(held, _about_centres(potential, by_node))[0])
