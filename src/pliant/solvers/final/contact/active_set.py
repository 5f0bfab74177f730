"""The pairs that are held apart, with their estimates of force.

A pair joins when a trial motion would make it collide or bring it close. Between trials its force
is updated as in the method of multipliers; `augmented_lagrangian` has the formulas.

Planes, friction limits and forces each depend on the others, and in a violent step they can chase
each other for ever. So as the trials go on, planes are moved more reluctantly, limits are averaged
over more of them, and a gap may be further from its target. No gap ever closes.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.crew import MOST_CHUNKS
from pliant.contact.candidates import VERTEX_GROUND, corners_of, split_keys
from pliant.contact.narrow_phase.ccd_pairs import CLEAR
from pliant.contact.narrow_phase.detector import Detector, Hits
from pliant.solvers.final.contact import trials
from pliant.solvers.final.contact.augmented_lagrangian import (
    Penalties,
    Response,
    respond,
    trace_lines,
    work_along,
)
from pliant.solvers.final.contact.linearisation import Planes, place_planes
from pliant.solvers.final.contact.load_sharing import gives_of
from pliant.solvers.final.contact.multipliers import (
    Multipliers,
    Softness,
    add_cushions,
    carry_over,
    merge_keys,
    set_springs,
)
from pliant.solvers.final.contact.rims import on_rims, reachable_gaps
from pliant.solvers.final.contact.trials import GAP_TOLERANCE, STRICTEST, Trial
from pliant.solvers.final.island import Island
from pliant.solvers.step_record import StepRecord

_LIFT_TOLERANCE = 0.003  # Of the distance by which a pair rebounds in a step.
# In trials: planes follow their pairs; only those that are far off do; limits follow the forces.
_FREE, _RELUCTANT, _EAGER = 3, 10, 6
# The forces are steady once they change by less than this share of the whole load. After a few
# trials that share grows with each, so that a contact which chatters cannot stall a step.
_STEADY, _PATIENT_TRIALS, _EASING, _MOST_EASINGS = 2e-4, 4, 5.0, 9
_OF_THE_UPHEAVAL = 0.01  # Of how much they have changed in this step, which is allowed besides.
_RUNNING, _DELICATE_TRIALS = 0.9, 20  # The share of the load in a capstan, and its strict trials.
_SHORT_STEP = 0.3  # A line search that stops short of this share has met too stiff a spring.
_FLUNG = 0.4  # Of its radius in a step. A ball that rolls moves less.
_CUSHIONED = 0.01  # Of its spring: the least stiffness with which a pair counts as holding.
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
        expected: Array,
        pairs: Multipliers,
        compliance: Array,
        boost: Array,
        firmest: float,
        rebounds: Rebounds,
        h: float,
        moves: Array,
    ) -> None:
        """`compliance` is each vertex's compliance in m/N, and `boost` the factor that cuts it.

        The nodes start at `x`, and are `expected` to end there. `moves` is by body.
        """
        self._moves = np.where(island.is_thin[island.firsts], np.inf, moves)
        self._is_flung = (island.radii > 0) & (moves > _FLUNG * island.radii)
        self._haste = min(1.0, h * island.scene.fps * island.scene.final_substeps)
        self._is_lenient = island.tolerances.lenient and not island.scene.quasistatic
        self.is_delicate = False  # Whether the forces are in a fine balance.
        self._lifted = rebounds.keys
        self._lifts = np.maximum(h * (rebounds.speeds + 0.5 * h * rebounds.accelerations), 1e-12)
        self.island, self.pairs, self.planes = island, pairs, Planes.empty(len(pairs.keys))
        self.boost, self._firmest = boost, firmest
        surface = island.surface
        self._softness = Softness(
            surface.body, surface.area, surface.slickness, compliance, boost, firmest
        )
        # Cloth or a rope that runs over a fixture.
        is_thin, is_fixture = island.is_thin[island.firsts], island.is_fixture
        self._runs = np.outer(is_thin, is_fixture) | np.outer(is_fixture, is_thin)
        self._runs |= np.logical_or.outer(is_thin & is_fixture, is_thin & is_fixture)
        self._x, self._h, self._trials, self._upheaval = x, h, 0, 0.0
        self.embedding, self._start = island.embedding, island.points(x)
        self._detector = Detector(
            island.bundles,
            surface,
            island.rules,
            island.crew,
            island.exceptions,
            island.rims.sagittas,
        )
        self.hits = Hits(np.zeros(0, np.int64), np.zeros(0))
        self._renew(self._start, self._start, expected)

    def points(self, by_node: Array) -> Array:
        """By vertex, as forces meet them; see `rims`."""
        is_true = self.embedding is self.island.embedding
        return self.island.points(by_node) if is_true else self.embedding.apply(by_node)

    def look_ahead(self, safe: Array, trial: Array, unrest: float, record: StepRecord) -> float:
        """Takes in what lies between two poses, and returns the share of the way that is clear.

        `unrest` is how far the trial last moved.
        """
        before, after = self.island.points(safe), self.island.points(trial)
        with record.timing("collision detection"):
            self.hits = self._detector.detect(before, after, unrest)
        with record.timing("contacts"):
            self._renew(before, after, trial)
        return self.hits.reach

    def _renew(self, before: Array, after: Array, trial: Array) -> None:
        """Also sets `errors`, each gap's distance from its target as a share of what is allowed."""
        island, times = self.island, self._take_in_hits()
        pairs, planes = self.pairs, self.planes
        slack = 0.0 if self._trials <= _FREE else 1.0 if self._trials <= _RELUCTANT else np.inf
        place_planes(
            island.crew.ready,
            len(pairs.keys),
            island.surface,
            island.rules,
            island.rings,
            pairs.keys,
            island.exceptions.rooms(pairs.keys),
            times,
            pairs.moment,
            before,
            after,
            slack,
            planes,
        )
        ceilings: Array | float = np.inf
        if island.rims.sagittas.any():
            self.embedding = on_rims(
                island.rims, island.embedding, island.surface.body, planes, trial, self._is_flung
            )
            on_mesh, self._start, after = after, self.points(self._x), self.points(trial)
            ceilings = reachable_gaps(planes, self._start, after, on_mesh, self._h)

        self._set_springs(ceilings)
        self.energy(after)
        count, allowed = len(pairs.keys), GAP_TOLERANCE * max(1, self._trials / 2 - 1)
        known = pairs, planes, self.springs, self.response, self._friction, self._movable
        self._trial, self.errors = Trial(*known, np.empty(count)), np.empty(count)
        strictness = self._strictness[: count * (self._trials <= _RELUCTANT)]
        given = self._trial, island.surface.body, self._moves, allowed, strictness, self.errors
        trials.judge_gaps(island.crew.ready, count, *given)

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
        carry_over(self.island.crew.ready, count, merged[1, :count], *old, self.pairs, self.planes)
        return np.append(times, CLEAR)[merged[2, :count]]

    def _set_springs(self, ceilings: Array | float) -> None:
        pairs, count = self.pairs, len(self.pairs.keys)
        self.springs = Penalties._make((*np.empty((4, count)), pairs.push, pairs.grip))
        self._friction, self._movable = np.empty((2, count))
        given = self._softness, self.island.table, pairs, self.planes, self._start
        set_springs(
            self.island.crew.ready,
            count,
            *given,
            gives_of(self.island, self.planes, pairs.push),
            self._haste,
            self.springs,
            self._friction,
            self._movable,
        )
        np.minimum(self.springs.target, ceilings, out=self.springs.target)
        self._strictness = np.ones(count)
        if len(self._lifted):
            _, own, lifted = np.intersect1d(pairs.keys, self._lifted, True, return_indices=True)
            self.springs.target[own] += self._lifts[lifted]
            room = GAP_TOLERANCE * self.planes.resting[own]
            self._strictness[own] = np.clip(
                room / (_LIFT_TOLERANCE * self._lifts[lifted]), 1, STRICTEST
            )
        self.response = Response.empty(count)

    def energy(self, vertices: Array) -> float:
        """Also leaves the forces there in `response`."""
        given = self.planes, self.springs, self._start, vertices, self.response
        return respond(self.island.crew.ready, len(self.pairs.keys), *given)

    def along(self, vertices: Array, moves: Array) -> tuple[Callable[[float], float], float]:
        """The work over some moves of the forces at a share of them, and the stiffness at first."""
        crew, count = self.island.crew.ready, len(self.pairs.keys)
        given, lines = (self.planes, self.springs, self.response), np.empty((count, 3, 3))
        curvature = trace_lines(crew, count, *given, self._start, vertices, moves, lines)
        return partial(work_along, crew, count, self.springs, lines), curvature

    def anticipate(self) -> None:
        """Adds stiffness to `response` against what Newton's model does not foresee.

        That does not change the minimum.
        """
        response, spacing = self.response, self.island.surface.spacing
        self._holding = response.push > 0, response.slip < 0
        self._assembled = self.pairs, self.planes, self.springs
        given = self._softness, spacing, self.pairs.recent, self.planes, self.springs, response
        self._room = np.empty(len(response.gap))
        self.touching = np.zeros(len(self.island.bodies), np.bool_)  # Whether anything pushes each.
        found = self._room, self.touching
        add_cushions(self.island.crew.ready, len(response.gap), *given, *found)

    def learn(self, share: float) -> None:
        """Takes the forces in `response`, after this share of a Newton step, as the estimates."""
        self._trials += 1
        needs_boost, sums = (
            np.zeros(len(self.boost), np.bool_),
            np.zeros((MOST_CHUNKS, trials.SUMS)),
        )
        given = (
            self._trial,
            self._softness,
            *self._holding,
            self._runs,
            min(1.0, _EAGER / self._trials),
        )
        trials.learn_forces(self.island.crew.ready, len(self.pairs.keys), *given, needs_boost, sums)
        totals = sums.sum(axis=0).tolist()
        # Where a capstan bears nearly all the load, its friction and its tension feed each other,
        # and what is left of their balance moves it.
        is_capstan = totals[trials.CAPSTAN] > _RUNNING * totals[trials.LOAD]
        self.is_delicate = self._trials <= _DELICATE_TRIALS and is_capstan
        easings = min(max(self._trials - _PATIENT_TRIALS, 0), _MOST_EASINGS)
        self._upheaval += totals[trials.UPHEAVAL] * self._is_lenient
        allowed = _STEADY * totals[trials.LOAD]
        if not self.is_delicate:
            allowed = _EASING**easings * allowed + _OF_THE_UPHEAVAL * self._upheaval
        # Sliding is often a fine balance of friction and weight, so its total must be steady. And
        # a Newton step is small, yet far from the end, if it was held by springs that then let go.
        self._steady = abs(totals[trials.SLIDING]) + totals[trials.UNFORESEEN] <= allowed
        if share >= 1:
            self.boost[needs_boost] *= 3
            if self.island.is_dressed and self._trials <= _TRIALS_ON_SKIN:
                np.minimum(self.boost, _MOST_ON_SKIN, out=self.boost)
        elif share < _SHORT_STEP:
            self.boost[:] = np.maximum(1, self.boost / 3)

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
