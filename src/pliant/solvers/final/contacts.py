"""The pairs that are held apart, with their estimates of force.

A pair joins when a trial motion would make it collide or bring it close. Between trials its force
is updated as in the method of multipliers; `contact.response` has the formulas.

Planes, friction limits and forces each depend on the others, and in a violent step they can chase
each other for ever. So as the trials go on, planes are moved more reluctantly, limits are averaged
over more of them, and a gap may be further from its target. No gap ever closes.
"""

from __future__ import annotations

from typing import NamedTuple, TypeVar

import numpy as np

from pliant.arrays import Array, inner
from pliant.contact.ccd import NEVER
from pliant.contact.detection import Detector, Hits
from pliant.contact.narrow_phase import CLEAR
from pliant.contact.pairs import VERTEX_GROUND, corners_of, first_key
from pliant.contact.planes import Planes, place_planes
from pliant.contact.response import Response, Springs, respond
from pliant.model.model import LEAST_GAP
from pliant.solvers.final.world import World
from pliant.solvers.record import StepRecord

_GAP_TOLERANCE, _MOST_SHORTFALL = 0.1, 0.7  # Of the resting gap.
# In trials: planes follow their pairs; only those that are far off do; limits follow the forces;
# a pair that bears nothing is forgotten.
_FREE, _RELUCTANT, _EAGER, _IDLE = 3, 10, 6, 12


class Pairs(NamedTuple):
    keys: Array
    push: Array
    grip: Array
    load: Array  # The normal force that limits friction.
    recent: Array  # The normal force of late, fading.
    moment: Array  # Where along the trial motion its plane stands.
    idle: Array

    @staticmethod
    def new(keys: Array) -> Pairs:
        (push, load, recent, idle), moment = np.zeros((4, len(keys))), np.ones(len(keys))
        return Pairs(keys, push, np.zeros((len(keys), 3)), load, recent, moment, idle)


T = TypeVar("T", Pairs, Planes, Response)


def _taken(table: T, rows: Array) -> T:
    return type(table)(*(column[rows] for column in table))


def joined(first: T, second: T) -> T:
    return type(first)(*map(np.concatenate, zip(first, second, strict=True)))


class Contacts:
    def __init__(
        self, world: World, x: Array, pairs: Pairs, give: Array, boost: Array, firmest: float
    ) -> None:
        """`give` is each vertex's compliance in m/N, and `boost` the factor that cuts it."""
        self.world, self.pairs, self.planes = world, pairs, Planes.empty(len(pairs.keys))
        self.boost, self._give, self._firmest = boost, give, firmest
        self._start, self._trials = world.carriers.apply(x), 0
        self._detector = Detector(
            world.bundles, world.surface, world.rules, world.team, world.exceptions
        )
        self.hits = Hits(np.zeros(0, np.int64), np.zeros(0))
        self._renew(self._start, self._start)

    def look_ahead(self, safe: Array, trial: Array, unrest: float, record: StepRecord) -> float:
        """Takes in what lies between two poses, and returns the share of the way that is clear.

        `unrest` is how far the trial last moved.
        """
        before, after = self.world.carriers.apply(safe), self.world.carriers.apply(trial)
        with record.timing("collision detection"):
            self.hits = self._detector.detect(before, after, unrest)
        with record.timing("contacts"):
            self._renew(before, after)
        return self.hits.reach

    def _renew(self, before: Array, after: Array) -> None:
        """Also sets `errors`, each gap's distance from its target as a share of what is allowed."""
        world, hits = self.world, self.hits
        fresh = hits.keys[
            ~np.isin(hits.keys, self.pairs.keys, assume_unique=True) & self._leading()
        ]
        pairs = joined(self.pairs, Pairs.new(fresh))
        planes = joined(self.planes, Planes.empty(len(fresh)))
        order, times = np.argsort(pairs.keys, kind="stable"), np.full(len(pairs.keys), CLEAR)
        listed = np.isin(hits.keys, pairs.keys, assume_unique=True)
        times[order[np.searchsorted(pairs.keys[order], hits.keys[listed])]] = hits.times[listed]
        order = order[((pairs.idle < _IDLE) | (times < CLEAR))[order]]
        self.pairs, self.planes = pairs, planes = _taken(pairs, order), _taken(planes, order)
        slack = 0.0 if self._trials <= _FREE else 1.0 if self._trials <= _RELUCTANT else np.inf
        place_planes(
            world.surface,
            world.rules,
            pairs.keys,
            world.exceptions.rooms(pairs.keys),
            times[order],
            pairs.moment,
            before,
            after,
            slack,
            planes,
        )

        self._set_springs()
        self.energy(after)
        self._shortfall = (self.springs.target - self.response.gap) * self._movable / planes.resting
        excess = np.minimum(
            -self._shortfall, pairs.push / (self.springs.stiffness * planes.resting)
        )
        allowed = _GAP_TOLERANCE * max(1, self._trials / 2 - 1)
        self.errors = np.maximum(excess / allowed, self._shortfall / min(allowed, _MOST_SHORTFALL))

    def _leading(self) -> Array:
        """Which hits are the first for one of their vertices. The rest may lie behind those."""
        corners, times = corners_of(self.world.surface, self.hits.keys), self.hits.times
        first = np.full(len(self.boost), CLEAR)
        np.minimum.at(first, corners.ravel(), np.repeat(times, 4))
        return (times >= NEVER) | (times <= first[corners].max(axis=1))

    def _set_springs(self) -> None:
        world, pairs, (corners, weights, _, _, resting) = self.world, self.pairs, self.planes
        give = np.einsum("pc,pc->p", weights * weights, self._give[corners])
        self._movable = give > 0
        stiffness = np.minimum(self.boost[corners].max(axis=1) / (give + 1e-200), self._firmest)
        first, second = world.surface.body[corners[:, [0, 3]]].T
        sides = first, np.where(pairs.keys >= first_key(VERTEX_GROUND), -1, second)
        target, normal_stiffness = resting, stiffness
        if world.table.resistance.any():
            # The gap closes along a hyperbola, from the resting gap toward the least.
            halving = world.table.resistance[sides] * world.surface.area[corners[:, [0, 3]]].min(
                axis=1
            )
            ease = np.divide(2, halving, out=np.zeros_like(halving), where=halving > 0)
            left = 1 / (1 + ease * pairs.push)
            target = resting * (LEAST_GAP + (1 - LEAST_GAP) * left)
            normal_stiffness = 1 / (1 / stiffness + resting * (1 - LEAST_GAP) * ease * left * left)
        self._friction = world.table.friction[sides]
        limit = self._friction * pairs.load
        # Closing a leftover shortfall at once would kick the bodies, and a stack would never rest.
        first = np.einsum("pc,pcx,px->p", weights, self._start[corners], self.planes.normal)
        target = target - 0.9 * np.clip(target + self.planes.offset - first, 0, 0.3 * target)
        self.springs = Springs(normal_stiffness, stiffness, target, limit, pairs.push, pairs.grip)
        self.response = Response.empty(len(limit))

    def energy(self, vertices: Array) -> float:
        """Also leaves the forces there in `response`."""
        return respond(self.planes, self.springs, self._start, vertices, self.response)

    def forces(self) -> Array:
        return self.response.push[:, None] * self.planes.normal + self.response.grip

    def anticipate(self) -> None:
        """Adds stiffness to `response` against two things that Newton's model does not foresee.

        A pair that has just let go gets force over room, as a barrier has, or the step would carry
        it far through. A pinched pair gets the stiffness of a plane that tilts as it slides, or
        the light body would shoot out sideways. Neither changes the minimum.
        """
        response, springs, normal = self.response, self.springs, self.planes.normal
        self._holding = response.push > 0, response.slip < 0
        recent = self.pairs.recent[:] = np.maximum(response.push, 0.3 * self.pairs.recent)
        room = np.maximum(response.gap - springs.target - springs.push / springs.stiffness, 1e-200)
        cushion = np.minimum(springs.stiffness, recent / room) * (response.push == 0)
        pinched = self.boost[self.planes.corners].max(axis=1) > 30
        tilting = 3 * pinched * recent / self.world.surface.spacing
        response.hessian[:] += np.einsum("p,pi,pj->pij", cushion, normal, normal)
        response.hessian[:] += tilting[:, None, None] * np.eye(3)

    def learn(self, share: float) -> None:
        """Takes the forces in `response`, after this share of a Newton step, as the estimates."""
        pairs, response = self.pairs, self.response
        self._trials += 1
        pairs.push[:], pairs.grip[:] = response.push * self._movable, response.grip
        change = min(1.0, _EAGER / self._trials) * (pairs.push - pairs.load)
        pairs.load[:] += change
        # Sliding is often a fine balance of friction and weight, so its total must be steady. And
        # a Newton step is small, yet far from the end, if it was held by springs that then let go.
        pressed, stuck = self._holding
        unforeseen = abs(inner((response.slip >= 0) * self._friction, change))
        unforeseen += response.pull[pressed].sum() + np.maximum(response.slip[stuck], 0).sum()
        self._steady = (
            unforeseen <= 2e-4 * 5.0 ** min(max(self._trials - 4, 0), 9) * pairs.load.sum()
        )
        pairs.idle[:] = np.where(pairs.push > 0, 0, pairs.idle + 1)
        if share >= 1:
            self._stiffen()
        elif share < 0.3:
            self.boost[:] = np.maximum(1, self.boost / 3)

    def _stiffen(self) -> None:
        """A light thing pinched by a heavy one needs a stiffer spring than its mass suggests."""
        before = self._shortfall
        after = (self.springs.target - self.response.gap) / self.planes.resting
        slow = (np.minimum(before, after) > _GAP_TOLERANCE) & (after > 0.6 * before)
        self.boost[self.planes.corners[slow & (self.springs.grip_stiffness < self._firmest)]] *= 3

    @property
    def settled(self) -> bool:
        return bool(self._steady and self.errors.max(initial=0) <= 1)

    def advance(self, share: float) -> None:
        """Notes that this share of the trial motion has been made."""
        moment = self.pairs.moment
        moment[:] = np.maximum(moment - share, 0) / (1 - share) if share < 1 else 1

    def lasting(self) -> Pairs:
        """The pairs to start the next step with."""
        pairs = _taken(self.pairs, self.pairs.push > 0)
        pairs.load[:] = pairs.push
        return pairs
