"""The incremental potential of one step, whose minimum is the step's end (Kane et al. 2000)."""

from collections.abc import Iterable
from functools import reduce
from operator import add
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, inner
from pliant.solvers.final.contact.active_set import ActiveSet
from pliant.solvers.final.contact.multipliers import Multipliers
from pliant.solvers.final.island import Island
from pliant.solvers.final.linear import pcg
from pliant.solvers.final.rigid_update import along_arcs
from pliant.solvers.final.terms.constraints import ConstraintSprings
from pliant.solvers.final.terms.contact import Contact
from pliant.solvers.final.terms.dirichlet import Dirichlet
from pliant.solvers.final.terms.inertia import Inertia
from pliant.solvers.final.terms.motors import Motors
from pliant.solvers.final.terms.node_kernels import Pulls
from pliant.solvers.final.terms.term import Assembly
from pliant.solvers.step_record import StepRecord

_STILL = 10.0  # Seconds. A quasistatic iteration is a step this long that starts from rest.
_MOST_LINEAR_ITERATIONS = 2000
# A contact's first stiffness, in the inertia, the elasticity and the ties of its nodes. Softer, the
# multipliers need more iterations; stiffer, the linear solve does.
_OUTDOING, _ELASTIC, _TIED = 15, 0.3, 3
# The share of a step's own correction that the default accuracy leaves: at first, more with each
# iteration, and at most.
_LENIENCE, _RISING, _MOST_LENIENT = 0.02, 0.006, 0.25


class Motion(NamedTuple):
    """What an island carries from one step to the next."""

    x: Array
    v: Array
    acceleration: Array  # Only for a first guess.
    pairs: Multipliers
    boost: Array
    pace: Array  # Of the drives' targets.


class Descent(NamedTuple):
    value: float
    step: Array  # To the minimum of the potential's quadratic model.
    slope: float  # Of the potential along the step.


def _largest_entries(vectors: Array) -> Array:
    """NumPy is slow to reduce an axis as short as three."""
    x, y, z = abs(vectors).T
    return np.maximum(np.maximum(x, y), z)


def _in_order(values: Iterable[float]) -> float:
    """Python's own sum rounds differently from 3.12 on."""
    return reduce(add, values)


class Potential:
    """A sum of terms. Only building it knows which they are."""

    def __init__(
        self,
        island: Island,
        motion: Motion,
        h: float,
        drive: Dirichlet,
        rigs: tuple[Array, Array],
        still: bool,
    ) -> None:
        """`rigs` is where animation wants the nodes at the step's start and at its end."""
        self.island, self.motion, self.h = island, motion, h
        x, v, masses = motion.x, motion.v, island.masses * island.free
        self.still, span = still, np.inf if still else h  # Nothing is damped over an endless span.
        if island.damping.any() and not self.still:
            v = v - np.expm1(-h * island.damping)[:, None] * (
                island.damper.rigid_velocities(x, v) - v
            )
        self.motors = Motors(island, x, *rigs, span) if island.motors else None
        if self.motors:
            v = self.motors.paced(v, motion.pace)
        self.velocity = v * island.free[:, None] * (not self.still)
        pull, flow = island.loads.at(x)  # Fields push as they do where the step starts.
        drag = 1 + h * (island.drag + flow)
        self.falling = pull * (island.free / (1 + h * flow))[:, None]
        inertia = masses / _STILL**2 if self.still else masses * drag / h**2
        coasting = x + h * self.velocity / drag[:, None]
        weight = masses[:, None] * pull
        weight += masses[:, None] * island.flesh.thrust(x, self.velocity, h)
        rates, anchors = island.flesh.tethers(x, *rigs, span)
        pulls = Pulls(inertia, coasting, weight, masses * rates, np.ascontiguousarray(anchors))
        self._inertia, gap = Inertia(pulls, island.pattern), island.scene.contact_distance
        rows = island.constraints
        self.constraints = ConstraintSprings(rows, x, span, gap) if len(rows.nodes) else None

        # A contact's spring must outdo the inertia, weight and stiffness of what it pushes.
        fall = float(np.linalg.norm(pull[masses > 0], axis=1).max(initial=0))
        rate = _OUTDOING / (_STILL if self.still else h) ** 2 + fall / gap
        tied = pulls.tethers.copy()
        if self.constraints:
            self.constraints.add_stiffness(tied)
        if self.motors:
            tied[island.links] += self.motors.stiffness
            tied[island.rigid] += self.motors.most_force / gap  # Any of them may be pinched.
        stiffness = (masses * rate + _ELASTIC * island.stiffness + _TIED * tied) * island.free

        self.travel = drive.travel + h * abs(v).max() + fall * h * h + gap  # A typical move.
        self.travel += abs(rigs[1] - rigs[0])[rates > 0].max(initial=0)
        compliance = np.divide(
            island.free, stiffness, out=island.driven / drive.stiffness, where=island.free
        )
        if self.constraints:
            self.constraints.set_scales(inertia, compliance, drive.strength)
        compliance = np.einsum(
            "vc,vc->v", island.embedding.weights**2, compliance[island.embedding.nodes]
        )
        boost = np.maximum(1, 0.5 * motion.boost)
        firmest = 10 * (masses.sum() * rate + stiffness.max() + tied.sum())
        firmest += 0.1 * island.driven.any() * drive.strength / gap
        self.contacts = ActiveSet(island, x, motion.pairs, compliance, boost, firmest)
        self.tolerances = h * island.speed_tolerances()
        optional = filter(None, (self.constraints, self.motors))
        self._terms = [island.elasticity, drive, self._inertia, *optional, Contact(self.contacts)]

    def first_guess(self) -> Array:
        """The best of a few: keeping the last acceleration, falling, coasting and standing."""
        island, motion, h = self.island, self.motion, self.h
        coast, free = h * self.velocity, island.free[:, None]
        steps = [
            coast + h * h * motion.acceleration * free,
            coast + h * h * self.falling,
            coast,
            0 * coast,
        ]
        guesses = [
            along_arcs(motion.x, step, island.rigid, stretch=False)
            for step in steps[3 * self.still :]
        ]
        guess = min(guesses, key=self._merit).copy()
        for term in self._terms:
            term.begin(guess)
        return guess

    def _merit(self, guess: Array) -> float:
        for term in self._terms:
            term.attract(guess)
        return _in_order(term.merit(guess) for term in self._terms)

    def value(self, x: Array) -> float:
        """Also leaves the contact forces at `x` in `contacts.response`."""
        return _in_order(term.value(x) for term in self._terms)

    def keeps_up(self, x: Array) -> bool:
        return all(term.keeps_up(x) for term in self._terms)

    def newton_step(self, x: Array, record: StepRecord) -> Descent:
        island, pattern = self.island, self.island.pattern
        if self.still:
            self._inertia.pulls = self._inertia.pulls._replace(coasting=x)
        with record.timing("assembly"):
            value, system = self.value(x), Assembly(np.zeros_like(x), record.newton_iterations == 1)
            for term in self._terms:
                term.assemble(x, system)
        gradient, blocks, cross_blocks = system.gradient, system.blocks, system.cross_blocks
        assert cross_blocks
        with record.timing("linear solve"):
            if not island.cholesky.factorise(blocks, island.shifts):
                return Descent(value, x + np.nan, 0.0)
            step, iterations = pcg.solve(
                island.team,
                pcg.System(pattern, blocks, cross_blocks, island.cholesky.factor),
                -gradient,
                island.tolerances.linear_tolerance * min(term.tightening for term in self._terms),
                _MOST_LINEAR_ITERATIONS,
            )
        record.linear_iterations += iterations
        if iterations == _MOST_LINEAR_ITERATIONS:
            record.hit("linear iterations")
        return Descent(value, step, inner(gradient, step))

    def is_small(self, step: Array, x: Array, iteration: int) -> bool:
        """Whether a Newton step is within the tolerance.

        In a collision, the time step's own error is as large as the change that the forces make.
        The default accuracy then settles for a share of that change, rising from 2% to 25% as the
        iterations go on. A body at rest or in steady motion has no such change.
        """
        island, tolerances = self.island, self.tolerances
        if island.tolerances.lenient and not self.still:
            change = np.maximum.reduceat(
                _largest_entries(x - self._inertia.pulls.coasting) * island.free, island.firsts
            )
            tolerances = np.maximum(
                tolerances,
                min(_MOST_LENIENT, _LENIENCE + _RISING * iteration) * change[island.owner],
            )
        return bool((_largest_entries(step) <= tolerances).all())
