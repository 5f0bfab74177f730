"""Keeps the integrator's errors out of what rolls.

A loose ball on a fixture is left with the velocities of a sphere under the same push, with Coulomb
friction. So it needs no short steps, and rolls on even where `contact.rims` leaves it its facets.
"""

import numpy as np

from pliant.arrays import Array, norms
from pliant.contact.friction import ROLLING
from pliant.solvers.final.contact.held_pairs import held_sides, relative_motion
from pliant.solvers.final.multistep import History
from pliant.solvers.final.potential import Potential
from pliant.solvers.final.rigid_update import moving_rigidly, turns_of

_GYRATION = 0.4  # A ball's inertia, in its mass times its radius squared.
_MISSED = 2.0  # A margin on that estimate.
_FLAT = 1 - ROLLING**2 / 8  # The mean of a plane's normals is at least this long.


def rolled_on(potential: Potential, history: History, bouncing: Array) -> History:
    """For the balls that touch one plane of a fixture, and nothing else. `bouncing` is by pair."""
    island, held = potential.island, potential.contacts.holding
    if not (island.radii.any() and len(held.keys)):
        return history
    sides, count = held_sides(potential), len(island.bodies)
    is_first = island.is_movable[sides[:, 0]]
    bodies, signs = np.where(is_first, *sides.T), np.where(is_first, 1, -1)[:, None]
    shares = held.push / np.bincount(bodies, held.push)[bodies]

    def mean(by_pair: Array) -> Array:
        return np.column_stack([np.bincount(bodies, shares * k, count) for k in by_pair.T])

    normals = mean(signs * held.normal)
    lengths = norms(normals)
    is_alone = (lengths > _FLAT) & (island.radii > 0) & ~island.is_jointed
    is_alone[island.owner[island.constraints.nodes]] = False
    met = held.met[held.met[:, 0] != held.met[:, 1]]
    is_alone[met[island.is_movable[met].all(axis=1)]] = False
    if not len(own := np.flatnonzero(is_alone)):
        return history

    nodes, n = island.rigid[is_alone[island.rigid_bodies]], normals[own]
    n, radii, h = n / lengths[own, None], island.radii[own, None], potential.prediction.h
    v_before, spin_before = _motion(potential.prediction.history, nodes, radii)
    v, spin = _motion(history, nodes, radii)
    pull, flow = (each[nodes].mean(axis=1) for each in island.loads.at(history.x))
    kept = np.exp(-h * (island.drag[nodes[:, 0]] + flow))[:, None]
    v_free, spin_free = kept * v_before + h * pull, kept * spin_before
    fixtures = island.points(history.v * ~island.free[:, None])
    floor = -mean(signs * relative_motion(held, fixtures))[own]

    # The rise and fall of its centre from facet to facet is no motion.
    rise = _along(n, v - floor)
    rise *= abs(rise) < ROLLING * np.linalg.norm(np.cross(n, spin), axis=1, keepdims=True)
    push = _along(n, v - v_free) - rise
    slip = v_free - floor + np.cross(n, spin_free)
    slip -= _along(n, slip) * n
    friction = island.table.friction[sides[:, 0], np.where(held.is_grounded, -1, sides[:, 1])]
    for side in (held.weights.clip(0), (-held.weights).clip(0)):
        friction *= np.sqrt((1 - (side * island.surface.slickness[held.corners]).sum(1)).clip(0))
    most = mean(friction[:, None])[own] * np.maximum(push, 0)
    speeds = np.linalg.norm(slip, axis=1, keepdims=True) + 1e-300
    grip = -slip * np.minimum(_GYRATION / (1 + _GYRATION), most / speeds)

    turn = spin_free - np.cross(n, grip) / _GYRATION - spin
    turn -= _along(n, turn) * n  # A pivot is slowed by its facets alone.
    # Of the friction, only what its weight can bear goes on into the next step.
    force = grip / h * np.minimum(abs(_along(n, pull)) * h / (abs(push) + 1e-300), 1)
    stays = mean(bouncing[:, None])[own] == 0
    motion = v_free + push * n + grip, (spin + turn) / radii
    borne = stays * (force - _along(n, pull) * n)
    loads = pull + borne, -np.cross(n, borne) / (_GYRATION * radii)
    return moving_rigidly(history, nodes, *motion, *loads)


def unseen_slips(potential: Potential) -> Array | float:
    """By pair that holds: how far a wheel's rim seems to slip in a step, though it rolls.

    The history's parabolas miss its circle by the cube of its turn. Taken for an impact, that
    would push the wheel on in every step.
    """
    island, contacts, history = potential.island, potential.contacts, potential.prediction.history
    if contacts.embedding is island.embedding:
        return 0.0
    nodes = island.rigid[island.rims.nodes[island.rigid_bodies] >= 0]
    arms = history.x[nodes] - history.x[nodes].mean(axis=1, keepdims=True)
    turns = potential.prediction.h * turns_of(arms, history.v[nodes])[:, None]
    misses = np.zeros_like(history.x)
    misses[nodes] = np.square(turns).sum(axis=2, keepdims=True) * np.cross(turns, arms)
    return _MISSED * norms(relative_motion(contacts.holding, contacts.points(misses)))


def _along(normals: Array, vectors: Array) -> Array:
    return np.asarray((normals * vectors).sum(axis=1, keepdims=True))


def _motion(history: History, nodes: Array, radii: Array) -> tuple[Array, Array]:
    """By ball: its velocity, and its spin times its radius."""
    x, v = history.x[nodes], history.v[nodes]
    return v.mean(axis=1), radii * turns_of(x - x.mean(axis=1, keepdims=True), v)
