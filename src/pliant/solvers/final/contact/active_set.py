"""The pairs that are held apart, with their estimates of force.

A pair joins when a trial motion would make it collide or bring it close. Between trials its force
is updated as in the method of multipliers; `augmented_lagrangian` has the formulas.

Planes, friction limits and forces each depend on the others, and in a violent step they can chase
each other for ever. So as the trials go on, planes are moved more reluctantly, limits are averaged
over more of them, and a gap may be further from its target. No gap ever closes.
"""

from __future__ import annotations

from functools import cached_property
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, inner
from pliant.contact.candidates import VERTEX_GROUND, corners_of, split_keys
from pliant.contact.narrow_phase.ccd_pairs import CLEAR
from pliant.contact.narrow_phase.detector import Detector, Hits
from pliant.solvers.final.contact.augmented_lagrangian import Penalties, Response, respond
from pliant.solvers.final.contact.linearisation import Planes, place_planes
from pliant.solvers.final.contact.multipliers import (
    Multipliers,
    Softness,
    add_cushions,
    along_moves,
    carry_over,
    merge_keys,
    set_springs,
)
from pliant.solvers.final.island import Island
from pliant.solvers.step_record import StepRecord

_GAP_TOLERANCE, _MOST_SHORTFALL, _LEAST_LEFT = 0.1, 0.7, 0.15  # Of the resting gap.
_OF_THE_MOVE, _STRICTEST = 0.02, 15  # Between slow bodies it is less, by that factor at most.
_LIFT_TOLERANCE = 0.003  # Of the distance by which a pair rebounds in a step.
# In trials: planes follow their pairs; only those that are far off do; limits follow the forces.
_FREE, _RELUCTANT, _EAGER = 3, 10, 6
# The forces are steady once they change by less than this share of the whole load. After a few
# trials that share grows with each, so that a contact which chatters cannot stall a step.
_STEADY, _PATIENT_TRIALS, _EASING, _MOST_EASINGS = 2e-4, 4, 5.0, 9
_OF_THE_UPHEAVAL = 0.01  # Of how much they have changed in this step, which is allowed besides.
_RUNNING, _DELICATE_TRIALS = 0.9, 20  # The share of the load in a capstan, and its strict trials.
_SHORT_STEP = 0.3  # A line search that stops short of this share has met too stiff a spring.
_CUSHIONED = 0.01  # Of its spring: the least stiffness with which a pair counts as holding.
_LOATH = 5  # In trials: how long a force may take to die away.
_STALLED = 0.6  # A shortfall that keeps this share through a full step needs a stiffer spring.
# Skin dents before it presses hard, so the springs of what it wears are stiffened past this factor
# only after so many trials. Stiffer ones spoil the linear solve, which then stalls more of them.
_MOST_ON_SKIN, _TRIALS_ON_SKIN = 25.0, 12


class Rebounds(NamedTuple):
    """The pairs that have just struck, and must part in the next step."""

    keys: Array  # In rising order.
    speeds: Array
    accelerations: Array

    @staticmethod
    def none() -> Rebounds:
        return Rebounds(np.zeros(0, np.int64), np.zeros(0), np.zeros(0))


class Holding(NamedTuple):
    """The pairs that push, as the last linear system had them."""

    keys: Array
    is_grounded: Array
    is_pressed: Array  # If not, it has only just let go.
    corners: Array
    weights: Array
    normal: Array
    stiffness: Array
    sticking: Array  # The stiffness of its friction, or 0 if it slides.
    push: Array
    sliding: Array  # Its friction, or 0 if it sticks.
    met: Array  # Two bodies for each pair that has pushed at any time in the step.


class ActiveSet:
    def __init__(
        self,
        island: Island,
        x: Array,
        pairs: Multipliers,
        compliance: Array,
        boost: Array,
        firmest: float,
        rebounds: Rebounds,
        h: float,
        moves: Array,
    ) -> None:
        """`compliance` is each vertex's compliance in m/N, and `boost` the factor that cuts it.

        `moves` is how far each body is about to go in this step.
        """
        self._moves = np.where(island.is_thin[island.firsts], np.inf, moves)
        self._haste = min(1.0, h * island.scene.fps * island.scene.final_substeps)
        self._is_lenient = island.tolerances.lenient and not island.scene.quasistatic
        self.is_delicate = False  # Whether the forces are in a fine balance.
        self._lifted, self._strictness = rebounds.keys, np.ones(1)
        self._lifts = np.maximum(h * (rebounds.speeds + 0.5 * h * rebounds.accelerations), 1e-12)
        self.island, self.pairs, self.planes = island, pairs, Planes.empty(len(pairs.keys))
        self.boost, self._firmest = boost, firmest
        surface = island.surface
        self._softness = Softness(
            surface.body, surface.area, surface.slickness, compliance, boost, firmest
        )
        self._start, self._trials, self._upheaval = island.embedding.apply(x), 0, 0.0
        self._detector = Detector(
            island.bundles, island.surface, island.rules, island.team, island.exceptions
        )
        self.hits = Hits(np.zeros(0, np.int64), np.zeros(0))
        self._renew(self._start, self._start)

    def look_ahead(self, safe: Array, trial: Array, unrest: float, record: StepRecord) -> float:
        """Takes in what lies between two poses, and returns the share of the way that is clear.

        `unrest` is how far the trial last moved.
        """
        before, after = self.island.embedding.apply(safe), self.island.embedding.apply(trial)
        with record.timing("collision detection"):
            self.hits = self._detector.detect(before, after, unrest)
        with record.timing("contacts"):
            self._renew(before, after)
        return self.hits.reach

    def _renew(self, before: Array, after: Array) -> None:
        """Also sets `errors`, each gap's distance from its target as a share of what is allowed."""
        island, times = self.island, self._take_in_hits()
        pairs, planes = self.pairs, self.planes
        slack = 0.0 if self._trials <= _FREE else 1.0 if self._trials <= _RELUCTANT else np.inf
        place_planes(
            island.surface,
            island.rules,
            pairs.keys,
            island.exceptions.rooms(pairs.keys),
            times,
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
        room = np.clip(self.springs.target / planes.resting - _LEAST_LEFT, 0.1, _MOST_SHORTFALL)
        self.errors = np.maximum(excess / allowed, self._shortfall / np.minimum(allowed, room))
        if self._trials <= _RELUCTANT:
            self.errors *= np.maximum(self._strictness, self._strictness_at_rest())

    def _strictness_at_rest(self) -> Array:
        """What is left of an error moves the bodies, and would keep a slow pile trembling."""
        corners = self.planes.corners[:, [0, 3]]
        moves = self._moves[self.island.surface.body[corners]].max(axis=1)
        room = _GAP_TOLERANCE * self.planes.resting
        return np.asarray(np.clip(room / (_OF_THE_MOVE * moves + 1e-300), 1, _STRICTEST))

    def _take_in_hits(self) -> Array:
        """Returns each pair's time of impact."""
        (keys, times), old = self.hits, (self.pairs, self.planes)
        merged = np.empty((3, len(keys) + len(self.pairs.keys)), np.int64)
        corners, first = (
            corners_of(self.island.surface, keys),
            np.full(len(self.boost), CLEAR),
        )
        count = merge_keys(self.pairs, keys, times, corners, first, merged)
        self.pairs, self.planes = Multipliers.new(merged[0, :count]), Planes.empty(count)
        carry_over(merged[1, :count], *old, self.pairs, self.planes)
        return np.append(times, CLEAR)[merged[2, :count]]

    def _set_springs(self) -> None:
        pairs, count = self.pairs, len(self.pairs.keys)
        self.springs = Penalties._make((*np.empty((4, count)), pairs.push, pairs.grip))
        self._friction, self._movable = np.empty((2, count))
        given = self._softness, self.island.table, pairs, self.planes, self._start
        set_springs(*given, self._haste, self.springs, self._friction, self._movable)
        if len(self._lifted):
            _, own, lifted = np.intersect1d(pairs.keys, self._lifted, True, return_indices=True)
            self.springs.target[own] += self._lifts[lifted]
            self._strictness = np.ones(count)
            room = _GAP_TOLERANCE * self.planes.resting[own]
            self._strictness[own] = np.clip(
                room / (_LIFT_TOLERANCE * self._lifts[lifted]), 1, _STRICTEST
            )
        self.response = Response.empty(count)

    def energy(self, vertices: Array) -> float:
        """Also leaves the forces there in `response`."""
        return respond(self.planes, self.springs, self._start, vertices, self.response)

    def along(self, moves: Array) -> tuple[float, float]:
        return along_moves(self.planes, self.response, moves)

    def anticipate(self) -> None:
        """Adds stiffness to `response` against what Newton's model does not foresee.

        That does not change the minimum.
        """
        response, spacing = self.response, self.island.surface.spacing
        self._holding = response.push > 0, response.slip < 0
        self._assembled = self.pairs, self.planes, self.springs
        add_cushions(self.boost, spacing, self.pairs.recent, self.planes, self.springs, response)
        self._room = response.gap - self.springs.target - self.springs.push / self.springs.stiffness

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
        unforeseen += pairs.push[pairs.recent == 0].sum()
        self.is_delicate = self._trials <= _DELICATE_TRIALS and self._is_capstan()
        easings = min(max(self._trials - _PATIENT_TRIALS, 0), _MOST_EASINGS)
        self._upheaval += abs(change).sum() * self._is_lenient
        allowed = _STEADY * pairs.load.sum()
        if not self.is_delicate:
            allowed = _EASING**easings * allowed + _OF_THE_UPHEAVAL * self._upheaval
        self._steady = unforeseen <= allowed
        pairs.idle[:] = np.where(pairs.push > 0, 0, pairs.idle + 1)
        if share >= 1:
            self._stiffen()
        elif share < _SHORT_STEP:
            self.boost[:] = np.maximum(1, self.boost / 3)

    def _is_capstan(self) -> bool:
        """Whether cloth or a rope that runs over a fixture bears nearly all the load.

        Its friction and its tension feed each other, and what is left of their balance moves it.
        """
        island, sides = self.island, self.island.surface.body[self.planes.corners[:, [0, 3]]]
        runs = island.is_thin[island.firsts][sides].any(axis=1) & island.is_fixture[sides].any(
            axis=1
        )
        load = self.pairs.load
        return bool(load[runs & (self.response.slip >= 0)].sum() > _RUNNING * load.sum())

    def _stiffen(self) -> None:
        """A light thing pinched by a heavy one needs a stiffer spring than its mass suggests."""
        before = self._shortfall
        after = (self.springs.target - self.response.gap) / self.planes.resting
        slow = (np.minimum(before, after) > _GAP_TOLERANCE) & (after > _STALLED * before)
        # So does one that is held too far off by a force which its spring is slow to give up.
        is_loath = self.pairs.push > -_LOATH * after * self.springs.stiffness * self.planes.resting
        slow |= is_loath & (before < -_MOST_SHORTFALL) & (after < _STALLED * before)
        self.boost[self.planes.corners[slow & (self.springs.grip_stiffness < self._firmest)]] *= 3
        if self.island.is_dressed and self._trials <= _TRIALS_ON_SKIN:
            np.minimum(self.boost, _MOST_ON_SKIN, out=self.boost)

    @property
    def touching(self) -> Array:
        """By body, whether something pushes it."""
        bodies = self.island.surface.body[self.planes.corners[self.response.push > 0]]
        return np.bincount(bodies.ravel(), minlength=len(self.island.bodies)) > 0

    @property
    def settled(self) -> bool:
        return bool(self._steady and self.errors.max(initial=0) <= 1)

    def advance(self, share: float) -> None:
        """Notes that this share of the trial motion has been made."""
        moment = self.pairs.moment
        moment[:] = np.maximum(moment - share, 0) / (1 - share) if share < 1 else 1

    @cached_property
    def holding(self) -> Holding:
        """Once the step is solved."""
        (pairs, planes, springs), (pressed, stuck) = self._assembled, self._holding
        # One that has just let go, but by so little that its cushion still holds it, counts too.
        cushions = np.minimum(springs.stiffness, pairs.recent / np.maximum(self._room, 1e-200))
        stiffness = np.where(pressed, springs.stiffness, cushions)
        own = np.flatnonzero((stiffness > _CUSHIONED * springs.stiffness) & (pairs.recent > 0))
        keys, push = pairs.keys, np.where(pairs.push > 0, pairs.push, pairs.recent)
        is_met = (self.pairs.recent > 0) | (self.pairs.push > 0)
        return Holding(
            keys[own],
            split_keys(keys[own])[0] == VERTEX_GROUND,
            pressed[own],
            planes.corners[own],
            planes.weights[own],
            planes.normal[own],
            stiffness[own],
            springs.grip_stiffness[own] * (stuck & pressed)[own],
            push[own],
            springs.grip[own] * ~stuck[own, None],
            self.island.surface.body[self.planes.corners[is_met][:, [0, 3]]],
        )

    def lasting(self) -> Multipliers:
        """The pairs to start the next step with."""
        kept = (self.pairs.push > 0) & ~np.isin(self.pairs.keys, self._lifted)
        pairs = Multipliers(*(column[kept] for column in self.pairs))
        pairs.load[:] = pairs.push
        return pairs
