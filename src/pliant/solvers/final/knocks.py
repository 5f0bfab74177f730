"""Lets rigid bodies forget a knock, and keeps only the push that bears them.

A knock is over within a step. Remembered as a force, it would go on pushing a body in the air, and
would drive a wheel whose facets knock in every step. So what they remember is found afresh, from
the step's own forces.
"""

import numpy as np

from pliant.arrays import Array, norms
from pliant.geometry.embedding import Embedding
from pliant.solvers.final.contact.held_pairs import are_hard, held_sides
from pliant.solvers.final.island import Island
from pliant.solvers.final.multistep import History
from pliant.solvers.final.potential import Potential
from pliant.solvers.final.rigid_update import moving_rigidly, rigid_part, torques_of, turns_of
from pliant.solvers.final.step_kernels import spread_forces

_TURNING, _TUMBLING = 0.01, 0.1  # Radians a step.
_LASTING = 2.0  # In its own loads: the most push that a body is taken to bear for good.


def contact_accelerations(
    island: Island, carriers: Embedding, x: Array, corners: Array, weights: Array, forces: Array
) -> Array:
    """By node, from these forces at pairs alone. They strain no rigid body, and open no joint."""
    by_node = np.zeros_like(x)
    spread_forces(corners, weights, carriers.nodes, carriers.weights, forces, by_node)
    masses = (island.masses * island.free)[:, None]
    by_node = np.divide(by_node, masses, out=np.zeros_like(x), where=masses > 0)
    by_node[island.rigid] = rigid_part(x[island.rigid], by_node[island.rigid])
    return island.linkage.unresisted(by_node, False) if island.linkage else by_node


def are_turning(potential: Potential) -> Array:
    """By body, whether it or a rigid body in its mechanism turns enough to change its contacts."""
    island, history = potential.island, potential.prediction.history
    groups, x = island.mechanisms, history.x[island.rigid]
    spins = norms(turns_of(x - x.mean(axis=1, keepdims=True), history.v[island.rigid]))
    nodes = island.rigid[potential.prediction.h * spins > _TURNING, 0]
    own = island.owner[np.setdiff1d(nodes, island.links)]  # A drive decides how its link turns.
    return np.isin(groups, groups[own])


def without_knocks(
    potential: Potential, history: History, struck: Array, bouncing: Array
) -> History:
    """For the bodies with these nodes, and those that tumble. `bouncing` is by pair that holds."""
    island, x = potential.island, history.x
    groups = island.mechanisms
    if not len(nodes := _knocked(potential, history, struck)):
        return history
    pairs, planes = potential.contacts.pairs, potential.contacts.planes
    stays = ~np.isin(pairs.keys, potential.contacts.holding.keys[bouncing])[:, None]
    pushes = pairs.push[:, None] * planes.normal
    whole, staying, bearing = (
        contact_accelerations(
            island, potential.contacts.embedding, x, planes.corners, planes.weights, forces
        )
        for forces in (pushes + pairs.grip, stays * (pushes + pairs.grip), stays * pushes)
    )
    free = potential.prediction.acceleration_to(x) - whole
    # In a heap the solve leaves much of a knock unbalanced, but a lone body's own load is known.
    is_lone = (potential.unhindered & ~island.is_jointed)[island.owner, None]
    free = np.where(is_lone, island.loads.at(x)[0], free)
    # The share of those forces that would just keep each mechanism, or lone body, from sinking in.
    sinking, lifting, loaded, pushed = (
        np.bincount(groups[island.owner], island.masses * (a * b).sum(axis=1))
        for a, b in ((-free, bearing), (staying, bearing), (free, free), (staying, staying))
    )
    most = np.minimum(_LASTING * np.sqrt(loaded / (pushed + 1e-30)), 1)
    shares = (sinking / np.maximum(lifting, 1e-30)).clip(0, most)[groups[island.owner[nodes]]]
    a, v = free[nodes] + shares[..., None] * staying[nodes], history.v[nodes]
    arms = x[nodes] - x[nodes].mean(axis=1, keepdims=True)
    spins = turns_of(arms, v)
    loads = a.mean(axis=1), torques_of(arms, spins, a)
    return moving_rigidly(history, nodes, v.mean(axis=1), spins, *loads)


def _knocked(potential: Potential, history: History, struck: Array) -> Array:
    """By rigid body, its nodes."""
    island, groups = potential.island, potential.island.mechanisms
    sides = groups[held_sides(potential)]
    own, x = groups[island.rigid_bodies], history.x[island.rigid]
    is_knocked = np.isin(island.rigid[:, 0], struck)
    others = np.append(sides[~are_hard(potential)], groups[island.owner[island.links]])
    if (touches := np.isin(own, np.setdiff1d(sides, others))).any():
        spins = turns_of(x - x.mean(axis=1, keepdims=True), history.v[island.rigid])
        is_tumbling = touches & (potential.prediction.h * norms(spins) > _TUMBLING)
        is_knocked |= np.isin(own, own[is_tumbling])
    return np.asarray(island.rigid[is_knocked])
