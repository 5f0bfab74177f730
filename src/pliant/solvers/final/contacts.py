"""The pairs that are held apart, with their estimates of force.

A pair joins when a trial motion would make it collide or bring it close. Between trials its force
is updated as in the method of multipliers; `contact.response` has the formulas.
"""

from __future__ import annotations

from typing import NamedTuple, TypeVar

import numpy as np

from pliant.arrays import Array
from pliant.contact.ccd import NEVER
from pliant.contact.detection import Hits
from pliant.contact.narrow_phase import CLEAR
from pliant.contact.pairs import VERTEX_GROUND, corners_of, first_key
from pliant.contact.planes import Planes, place_planes
from pliant.contact.response import Response, Springs, respond
from pliant.model.model import LEAST_GAP
from pliant.solvers.final.world import World

GAP_TOLERANCE = 0.1  # Of the resting gap.
_IDLE_TRIALS = 12  # A pair that has borne nothing for this many is forgotten.
_MOST_BOOST = 1e8
GRIP = 1.0
FREEZE = 6
FREE=3
GHOST=10
SLACK=1.0
SLOW=.6
DECAY=.3
ANT=1.
STOP=1000
T = TypeVar("T", "Pairs", Planes)


class Pairs(NamedTuple):
    keys: Array
    push: Array
    grip: Array
    load: Array  # The normal force that bounds friction.
    moment: Array  # Where along the trial motion its plane stands.
    idle: Array
    recent: Array  # The force that it bore of late, or was about to.

    @staticmethod
    def new(keys: Array) -> Pairs:
        zeros = [np.zeros(len(keys)) for _ in range(4)]
        return Pairs(keys, zeros[0], np.zeros((len(keys), 3)), zeros[1], zeros[2], zeros[3], np.zeros(len(keys)))


def _taken(table: T, rows: Array) -> T:
    return type(table)(*(column[rows] for column in table))


def _joined(first: T, second: T) -> T:
    return type(first)(*map(np.concatenate, zip(first, second, strict=True)))


class Contacts:
    def __init__(self, world: World, pairs: Pairs, boost: Array, start: Array, give: Array, firmest: float) -> None:
        """`give` is each vertex's compliance in m/N, and `boost` by how much it has been cut."""
        self.world, self.pairs, self.boost = world, Pairs(*(column.copy() for column in pairs)), boost
        self._start, self._give, self._firmest, self._trials = start, give, firmest, 0
        self.planes = Planes.empty(len(pairs.keys))

    def renew(self, hits: Hits, before: Array, after: Array) -> float:
        """Takes in a motion's hits and moves planes. Returns the worst error in a gap."""
        world, known = self.world, np.isin(hits.keys, self.pairs.keys, assume_unique=True)
        fresh = hits.keys[~known & self._leading(hits)]
        keys = np.concatenate([self.pairs.keys, fresh])
        order, times = np.argsort(keys, kind="stable"), np.full(len(keys), CLEAR)
        listed = np.isin(hits.keys, keys, assume_unique=True)
        times[order[np.searchsorted(keys[order], hits.keys[listed])]] = hits.times[listed]
        pairs, planes = _joined(self.pairs, Pairs.new(fresh)), _joined(self.planes, Planes.empty(len(fresh)))
        order = order[((pairs.idle < _IDLE_TRIALS) | (times < CLEAR))[order]]
        self.pairs, self.planes = _taken(pairs, order), _taken(planes, order)
        slack = 0.0 if self._trials <= FREE else SLACK if self._trials <= GHOST else np.inf
        place_planes(world.surface, world.rules, self.pairs.keys, times[order], self.pairs.moment, before, after, slack, self.planes)
        self._set_springs()
        self.energy(after)
        self._shortfall = self.springs.target - self.response.gap
        error = np.minimum(-self._shortfall, self.pairs.push / self.springs.stiffness)
        allowed = GAP_TOLERANCE * (1 + 0.5 * max(0, self._trials - 4))
        error *= self._movable / self.planes.resting
        self.errors = GAP_TOLERANCE * np.maximum(error / allowed, -error / min(allowed, 0.7))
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
        self.last = respond(self.planes, self.springs, self._start, vertices, self.response)
        return self.last

    def learn(self, share: float) -> None:
        """Takes the forces in `response` as the new estimates."""
        pairs, response = self.pairs, self.response
        self._trials += 1
        pairs.push[:], pairs.grip[:] = response.push * self._movable, response.grip
        # Friction and normal force feed each other, and can chase each other for ever. Averaging
        # more and more stops that.
        pairs.load[:] += min(1.0, FREEZE / self._trials) * (self._trials <= STOP) * (pairs.push - pairs.load)
        pairs.idle[:] = np.where(pairs.push > 0, 0, pairs.idle + 1)

        # A light thing pinched by a heavy one needs a stiffer spring than its own mass suggests.
        shortfall = (self.springs.target - response.gap) * self._movable
        slow = (shortfall > GAP_TOLERANCE * self.planes.resting) & (shortfall > SLOW * self._shortfall) & (self._shortfall > GAP_TOLERANCE * self.planes.resting)
        vertices = self.planes.corners[slow & (self.springs.grip_stiffness < GRIP * self._firmest) & (share >= 1)]
        if share < 0.3:
            self.boost[:] = np.maximum(1, self.boost / 3)
        self.boost[vertices] = np.minimum(3 * self.boost[vertices], _MOST_BOOST)

    def anticipate(self) -> None:
        r, pairs, springs = self.response, self.pairs, self.springs
        pairs.recent[:] = np.maximum(r.push, DECAY * pairs.recent)
        room = r.gap - springs.target - springs.push / springs.stiffness
        k = np.where(r.push > 0, 0, np.minimum(springs.stiffness, ANT * pairs.recent / np.maximum(room, 1e-300)))
        r.hessian[:] += k[:, None, None] * self.planes.normal[:, :, None] * self.planes.normal[:, None]

    def advance(self, share: float) -> None:
        """Notes that this share of the trial motion has been made."""
        self.pairs.moment[:] = np.maximum(self.pairs.moment - share, 0) / (1 - share) if share < 1 else 0

    def lasting(self) -> Pairs:
        """The pairs to start the next step with."""
        pairs = _taken(self.pairs, (self.pairs.push > 0) | (self.response.gap < 2 * self.planes.resting))
        pairs.moment[:], pairs.load[:] = 0, pairs.push
        return pairs
