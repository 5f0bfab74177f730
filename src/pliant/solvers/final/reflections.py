"""Passes a blow along rigid bodies that touch, by generalised reflections (Smith et al. 2012).

Newton's law, applied to all contacts at once, would send a row of balls off together. So only the
pairs that approach are reflected, until none does.
"""

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.geometry.components import components
from pliant.solvers.final.contact.active_set import ActiveSet
from pliant.solvers.final.contact.held_pairs import parts_of
from pliant.solvers.final.island import Island
from pliant.solvers.final.rigid_update import turns_of

_MOST_REFLECTIONS = 200
_NEGLIGIBLE = 1e-3  # Of the fastest approach, and of the push of a pair that has let go.
_TOGETHER = 0.3  # Slower ones wait their turn, or they would act as joints.
_JAMMED = 1e-5  # Of a contact's mobility: what it keeps where joints leave it none.
_MOST_ROWS = 64  # A larger heap has no order that a blow could follow.


def chained(
    island: Island, sides: Array, is_hard: Array, is_struck: Array, is_central: Array
) -> Array:
    """By pair, whether it is in a struck heap of rigid bodies or a centrally struck mechanism."""
    is_mutual = is_hard & island.is_rigid[sides].all(axis=1) & (sides[:, 0] != sides[:, 1])
    heaps = components(np.concatenate([sides[is_mutual], island.jointed]), len(island.bodies))
    bodies = np.where(island.is_rigid[sides[:, 0]], sides[:, 0], sides[:, 1])
    own, is_link = heaps[bodies], is_mutual | (is_hard & is_central & island.is_jointed[bodies])
    _, firsts = np.unique(np.sort(sides[is_link]), axis=0, return_index=True)
    links = np.bincount(own[is_link][firsts], None, len(heaps))
    is_few = (links > 0) & (links <= _MOST_ROWS)
    return np.asarray(is_hard & is_few[own] & np.isin(own, own[is_struck]))


class Reflections:
    """The pairs between two bodies count as one contact, at their centre of pressure.

    A ball is struck through its centre, and two meet as spheres. A facet would spin them.
    """

    def __init__(self, contacts: ActiveSet, sides: Array, own: Array, x: Array) -> None:
        island, held, carriers = contacts.island, contacts.holding, contacts.embedding
        self._island, self._contacts, self._own = island, contacts, own
        ends, rows = np.unique(np.sort(sides[own]), axis=0, return_inverse=True)
        self._rows = rows.ravel()
        pushes = (held.push * np.where(held.is_pressed, 1, _NEGLIGIBLE))[own]
        self._shares = pushes / np.bincount(self._rows, pushes)[self._rows]
        ways = self._shares[:, None] * held.normal[own]
        corners, places = held.corners[own], np.full(len(x), island.rigid.size)
        places[island.rigid.ravel()] = arange(island.rigid.size)
        weights = held.weights[own, :, None] * carriers.weights[corners]
        forces = np.zeros((self._rows.max() + 1, island.rigid.size + 1, 3))
        where = self._rows[:, None, None], places[carriers.nodes[corners]]
        np.add.at(forces, where, weights[..., None] * ways[:, None, None])
        forces = forces[:, :-1].reshape(len(forces), -1, 4, 3)

        centres, is_ball = x[island.rigid].mean(axis=1), island.radii[island.rigid_bodies] > 0
        self._twisting = (forces - forces.mean(axis=2, keepdims=True)) * is_ball[:, None, None]
        forces -= self._twisting
        self._are_round = (island.radii[ends] > 0).all(axis=1) & (ends[:, 0] != ends[:, 1])
        rows = np.flatnonzero(self._are_round)
        first, second = places[island.firsts[ends[rows]]].T // 4
        apart = units(centres[first] - centres[second])[:, None] / 4
        forces[rows, first], forces[rows, second] = apart, -apart
        self._forces, arms = forces, x[island.rigid] - centres[:, None]
        moves = forces / island.masses[island.rigid, None]
        turns = turns_of(arms, moves)[:, :, None]
        # By contact, the velocities that a unit of impulse there gives.
        self._responses = moves.mean(axis=2, keepdims=True) + np.cross(turns, arms)
        self._mobility = np.tensordot(forces, self._responses, ((1, 2, 3), (1, 2, 3)))
        if island.linkage:
            allowed = np.array([self._allowed(each)[island.rigid] for each in self._responses])
            least = _JAMMED * np.diag(self._mobility.diagonal())
            self._mobility = np.tensordot(forces, allowed, ((1, 2, 3), (1, 2, 3))) + least

    def _allowed(self, by_rigid_node: Array) -> Array:
        """By node, what the joints make of this change of velocity."""
        island, change = self._island, np.zeros_like(self._island.anchors)
        change[island.rigid] = by_rigid_node
        return island.linkage.unresisted(change, False) if island.linkage else change

    def _mean(self, by_pair: Array) -> Array:
        return np.bincount(self._rows, self._shares * by_pair[self._own])

    def _partings(self, v: Array) -> Array:
        by_pair = parts_of(self._contacts.holding, self._contacts.points(v))[0]
        central, spun = np.tensordot([self._forces, self._twisting], v[self._island.rigid], 3)
        return np.where(self._are_round, central, self._mean(by_pair) - spun)

    def _impulses(self, which: Array, change: Array) -> Array:
        impulses, mobility = np.zeros(len(which)), self._mobility[np.ix_(which, which)]
        impulses[which] = np.linalg.lstsq(mobility, change[which], 1e-9)[0]
        return impulses

    def kick(self, before: Array, owed: Array, after: Array, bounce: Array) -> Array:
        """The change of the nodes' velocities, given those `before` and `after` the step.

        The others are by pair. Some were `owed` a rebound in the step.
        """
        speeds, bounce, owed = self._partings(before), self._mean(bounce), self._mean(owed)
        speeds += self._mobility @ self._impulses(owed > 0, owed - speeds)
        least = _NEGLIGIBLE * abs(speeds).max()
        for _ in range(_MOST_REFLECTIONS):
            if not (approaching := speeds < min(_TOGETHER * speeds.min(), -least)).any():
                break
            speeds += self._mobility @ self._impulses(approaching, -(1 + bounce) * speeds)
        every = np.ones(len(speeds), np.bool_)
        impulses = self._impulses(every, np.maximum(speeds, 0) - self._partings(after))
        return self._allowed(np.tensordot(impulses, self._responses, 1))
