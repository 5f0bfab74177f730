"""The pairs that are held apart, with their estimates of force.

A pair joins when a trial motion would make it collide or bring it close. Between trials its force
is updated as in the method of multipliers; `contact.response` has the formulas.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.contact.ccd import NEVER
from pliant.contact.detection import Hits
from pliant.contact.narrow_phase import CLEAR
from pliant.contact.pairs import VERTEX_GROUND, corners_of, first_key
from pliant.contact.planes import place_planes
from pliant.contact.response import Response, Springs, respond
from pliant.model.model import LEAST_GAP
from pliant.solvers.final.world import World

GAP_TOLERANCE = 0.1  # Of the resting gap.
_IDLE_TRIALS = 12  # A pair that has borne nothing for this many is forgotten.
_MOST_BOOST = 1e8
GRIP = 1.0
FREEZE = 6


class Pairs(NamedTuple):
    keys: Array
    push: Array
    grip: Array
    load: Array  # The normal force that bounds friction.
    moment: Array  # Where along the trial motion its plane stands.
    idle: Array
    shortfall: Array  # By how much its gap was too small after the last trial.

    @staticmethod
    def new(keys: Array) -> Pairs:
        zeros = [np.zeros(len(keys)) for _ in range(4)]
        return Pairs(keys, zeros[0], np.zeros((len(keys), 3)), zeros[1], zeros[2], zeros[3], np.full(len(keys), np.inf))

    def take(self, which: Array) -> Pairs:
        return Pairs(*(column[which] for column in self))


class Contacts:
    def __init__(self, world: World, pairs: Pairs, boost: Array, start: Array, give: Array, firmest: float) -> None:
        """`give` is each vertex's compliance in m/N, and `boost` by how much it has been cut."""
        self.world, self.pairs, self.boost = world, Pairs(*(column.copy() for column in pairs)), boost
        self._start, self._give, self._firmest, self._trials = start, give, firmest, 0

    def renew(self, hits: Hits, before: Array, after: Array) -> float:
        """Takes in a motion's hits and places every plane. Returns the worst error in a gap."""
        world, known = self.world, np.isin(hits.keys, self.pairs.keys, assume_unique=True)
        fresh = Pairs.new(hits.keys[~known & self._leading(hits)])
        pairs = Pairs(*map(np.concatenate, zip(self.pairs, fresh, strict=True)))
        pairs = pairs.take(np.argsort(pairs.keys, kind="stable"))
        times, slots = np.full(len(pairs.keys), CLEAR), np.isin(hits.keys, pairs.keys, assume_unique=True)
        times[np.searchsorted(pairs.keys, hits.keys[slots])] = hits.times[slots]
        wanted = (pairs.idle < _IDLE_TRIALS) | (times < CLEAR)
        self.pairs = pairs = pairs.take(wanted)
        self.planes = place_planes(world.surface, world.rules, pairs.keys, times[wanted], pairs.moment, before, after)
        self._set_springs()
        self.energy(after)
        error = np.minimum(self.response.gap - self.springs.target, pairs.push / self.springs.stiffness)
        self.errors = abs(error) * self._movable / self.planes.resting
        return float(self.errors.max(initial=0))

    def _leading(self, hits: Hits) -> Array:
        """Which hits are the first for one of their vertices. The rest may lie behind those."""
        corners = corners_of(self.world.surface, hits.keys)
        first = np.full(len(self.boost), CLEAR)
        np.minimum.at(first, corners.ravel(), np.repeat(hits.times, 4))
        return (hits.times >= NEVER) | (hits.times <= first[corners].max(axis=1))

    def _set_springs(self) -> None:
        world, pairs, (corners, weights, _, _, resting) = self.world, self.pairs, self.planes
        give = np.einsum("pc,pc->p", weights * weights, self._give[corners])
        self._movable = give > 0
        stiffness = np.minimum(self.boost[corners].max(axis=1, initial=1) / (give + 1e-300), self._firmest)
        sides = world.surface.body[corners[:, 0]], np.where(pairs.keys >= first_key(VERTEX_GROUND), -1, world.surface.body[corners[:, 3]])
        target, normal_stiffness = resting, stiffness
        if world.table.resistance.any():
            # The gap closes along a hyperbola, from the resting gap toward the least.
            halving = world.table.resistance[sides] * world.surface.area[corners[:, [0, 3]]].min(axis=1)
            ease = np.divide(2, halving, out=np.zeros_like(halving), where=halving > 0)
            left = 1 / (1 + ease * pairs.push)
            target = resting * (LEAST_GAP + (1 - LEAST_GAP) * left)
            normal_stiffness = 1 / (1 / stiffness + resting * (1 - LEAST_GAP) * ease * left * left)
        limit = world.table.friction[sides] * pairs.load
        self.springs = Springs(normal_stiffness, GRIP * stiffness, target, limit, pairs.push, pairs.grip)
        self.response = Response.empty(len(limit))

    def energy(self, vertices: Array) -> float:
        """Also leaves the forces there in `response`."""
        return respond(self.planes, self.springs, self._start, vertices, self.response)

    def learn(self) -> None:
        """Takes the forces in `response` as the new estimates."""
        pairs, response = self.pairs, self.response
        self._trials += 1
        pairs.push[:], pairs.grip[:] = response.push * self._movable, response.grip
        # Friction and normal force feed each other, and can chase each other for ever. Averaging
        # more and more stops that.
        pairs.load[:] += min(1.0, FREEZE / self._trials) * (pairs.push - pairs.load)
        pairs.idle[:] = np.where(pairs.push > 0, 0, pairs.idle + 1)

        # A light thing pinched by a heavy one needs a stiffer spring than its own mass suggests.
        shortfall = (self.springs.target - response.gap) * self._movable
        slow = (shortfall > GAP_TOLERANCE * self.planes.resting) & (shortfall > 0.4 * pairs.shortfall)
        pairs.shortfall[:] = np.where(shortfall > 0, shortfall, np.inf)
        vertices = self.planes.corners[slow]
        self.boost[vertices] = np.minimum(3 * self.boost[vertices], _MOST_BOOST)

    def advance(self, share: float) -> None:
        """Notes that this share of the trial motion has been made."""
        self.pairs.moment[:] = np.maximum(self.pairs.moment - share, 0) / (1 - share) if share < 1 else 0

    def lasting(self) -> Pairs:
        """The pairs to start the next step with."""
        pairs = self.pairs.take((self.pairs.push > 0) | (self.response.gap < 2 * self.planes.resting))
        pairs.shortfall[:], pairs.moment[:], pairs.load[:] = np.inf, 0, pairs.push
        return pairs
