"""The incremental potential of one step, whose minimum is the step's end (Kane et al. 2000)."""

import math
from collections.abc import Iterable
from functools import reduce
from itertools import product
from operator import add
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, inner, norms
from pliant.materials.rod_twist import ROD_TWIST
from pliant.solvers.final.contact.active_set import ActiveSet, Rebounds
from pliant.solvers.final.contact.mass_scaling import borrowed_masses, outdoing, reined_in
from pliant.solvers.final.contact.multipliers import Multipliers
from pliant.solvers.final.island import Island
from pliant.solvers.final.linear import pcg
from pliant.solvers.final.multistep import History, Prediction
from pliant.solvers.final.rigid_update import along_arcs
from pliant.solvers.final.step_kernels import measure_step, spread_forces
from pliant.solvers.final.terms.air import AirDrag
from pliant.solvers.final.terms.constraints import ConstraintSprings
from pliant.solvers.final.terms.contact import Contact
from pliant.solvers.final.terms.dirichlet import Dirichlet
from pliant.solvers.final.terms.gas import GasPressure
from pliant.solvers.final.terms.inertia import Inertia
from pliant.solvers.final.terms.joints import Joints
from pliant.solvers.final.terms.leash import Leash
from pliant.solvers.final.terms.motors import Motors
from pliant.solvers.final.terms.node_kernels import Pulls
from pliant.solvers.final.terms.painted_pressure import PaintedPressure
from pliant.solvers.final.terms.term import Assembly, Term
from pliant.solvers.final.terms.viscosity import Viscosity
from pliant.solvers.step_record import StepRecord

_STILL = 10.0  # Seconds. A quasistatic iteration is a step this long that starts from rest.
_MOST_LINEAR_ITERATIONS = 2000
# For the response of what is worn. Later ones find only how it can shoot out of folds.
_DRESSED_RESPONSE = 15
# A contact's first stiffness, in the elasticity and the ties of its nodes, and in the inertia of
# the mechanism that a link belongs to.
_ELASTIC, _TIED, _CARRIED = 0.3, 3, 50.0
# The share of a step's own correction that the default accuracy leaves: at first, more with each
# iteration, and at most.
_LENIENCE, _RISING, _MOST_LENIENT = 0.05, 0.015, 0.4
# A factor on the linear tolerance. Springs hide the momentum of a whole body.
_BULKY_RESPONSE = 0.1
_WITHOUT_INERTIA = 0.1  # Likewise, since nothing but friction may hold a stiff body in place.
_BUCKLING = 0.3  # Likewise where cloth hangs free: its softest modes decide how many folds it has.
_DELICATE = 0.1  # Of the default tolerance, where friction and tension are in a fine balance.
_UNTOUCHED = 0.1  # Of that share, for a body that touches nothing. Errors there cost it its swing.
_OF_THE_MOVE = 0.5  # For a body in contact, that correction counts as at least this much of it.


class Motion(NamedTuple):
    """What an island carries from one step to the next."""

    history: History
    length: float  # Of the next step, if the motion chooses it.
    pairs: Multipliers
    rebounds: Rebounds
    boost: Array
    dented: Array  # By node.
    surplus: float  # Energy that the integrator has made, or if negative may yet give back.
    pace: Array  # Of the drives' targets.


class Descent(NamedTuple):
    value: float
    step: Array  # To the minimum of the potential's quadratic model.
    slope: float  # Of the potential along the step.
    # By node: the step's largest entry, its length, and the largest entry of the pose's change from
    # coasting.
    entries: Array
    lengths: Array
    changes: Array


def _in_order(values: Iterable[float]) -> float:
    """Python's own sum rounds differently from 3.12 on."""
    return reduce(add, values)


def _viscosities(island: Island, x: Array, start: Array, span: float) -> list[Viscosity]:
    """Hair's is in its bending alone, since that of its stretch would resist a swing."""
    elasticity, found = island.elasticity, []
    if island.retardations.any():
        found.append((elasticity.derivatives(x, np.zeros_like(x)), island.retardations))
    if island.bending_retardations.any():
        found.append((elasticity.stiffness_of(ROD_TWIST, x), island.bending_retardations))
    return [Viscosity(island.pattern, blocks, start, times / span) for blocks, times in found]


class Potential:
    """A sum of terms. Only building it knows which they are."""

    def __init__(
        self,
        island: Island,
        motion: Motion,
        h: float,
        drive: Dirichlet,
        rigs: tuple[Array, Array],
        shares: tuple[float, float],
        still: bool,
    ) -> None:
        """`rigs` is where animation wants the nodes at the step's ends, its `shares` of a frame."""
        self.island, self.motion, history = island, motion, motion.history
        x, masses, free = history.x, island.masses * island.free, island.free[:, None]
        self.still, span = still, np.inf if still else h  # Nothing is damped over an endless span.
        self.motors = Motors(island, x, *rigs, span) if island.motors else None
        if self.motors and not still:
            history = history.kicked(self.motors.change_of_pace(history.v, motion.pace))
        self.prediction = prediction = Prediction(history, h)
        (start, v), euler = prediction.euler_start(), prediction.span
        if island.damping.any() and not still:
            slowed = 1 - 1 / (1 + euler * island.damping[:, None])
            v = v + slowed * (island.damper.rigid_velocities(start, v) - v)
        pull, flow = island.loads.at(x if still else prediction.x)
        drag = 1 + euler * (island.drag + flow)
        self.weight = weight = masses[:, None] * (pull + island.flesh.thrust(x, v * free, euler))
        air = None
        if island.exposure:
            pose, speeds, origin = (x, 0 * x, x) if still else (prediction.x, v, start)
            air = AirDrag(island.exposure, island.loads.winds(pose), pose, speeds, origin, euler)
            if still:
                weight, air = weight + air.steady_force(x), None
        gases = [
            GasPressure(chambers, gas, nodes, island.pattern, x, span)
            if shares is None
            else PaintedPressure(shares, chambers, gas, nodes, island.pattern, x, span)
            for shares, chambers, gas, nodes in island.gases
        ]
        leash = (
            Leash(island.flesh.leashes, island.masses, rigs, h) if island.flesh.leashes else None
        )
        rates, anchors = island.flesh.tethers(x, *rigs, span)
        borrowed = borrowed_masses(island, motion.pairs)
        tethers, masses = masses * rates, masses + borrowed
        inertia = masses / _STILL**2 if still else masses * drag / euler**2
        coasting = x if still else np.where(free, start + euler * v / drag[:, None], x)
        if np.any(borrowed) and not still:
            coasting = reined_in(island, history, h, coasting, borrowed)
        self._falling = coasting + (euler * euler / drag)[:, None] * pull * free
        pulls = Pulls(inertia, coasting, weight, tethers, np.ascontiguousarray(anchors))
        self._inertia, gap = Inertia(pulls, island.pattern, island.crew), island.gap
        rows = island.constraints
        self.constraints = ConstraintSprings(rows, x, span, gap) if len(rows.nodes) else None

        # A contact's spring must outdo the inertia, weight and stiffness of what it pushes.
        fall = float(norms(pull[masses > 0]).max(initial=0))
        rate = outdoing(island, motion.pairs, fall) / (_STILL if still else euler) ** 2 + fall / gap
        tied = pulls.tethers.copy()
        if self.constraints:
            self.constraints.add_stiffness(tied)
        if self.motors:
            tied[island.links] += self.motors.stiffness
            tied[island.rigid] += self.motors.most_force / gap  # Any of them may be pinched.
        self.joints, inertial = None, _STILL if still else euler
        if island.linkage:
            self.joints = Joints(island, x, shares, h, span, inertial, fall)
            tied += island.linkage.carried_masses(len(x)) * (_CARRIED / inertial**2 + fall / gap)
        viscous = island.retardations / (np.inf if still else euler)
        viscosities = [] if still else _viscosities(island, x, start, euler)
        elastic = _ELASTIC * island.stiffness * (1 + viscous)
        stiffness = (masses * rate + elastic + _TIED * tied) * island.free

        self.travel = (
            drive.travel + h * abs(history.v).max() + fall * h * h + gap
        )  # A typical move.
        self.travel += abs(rigs[1] - rigs[0])[(rates > 0) | island.flesh.is_leashed].max(initial=0)
        compliance = np.divide(
            island.free, stiffness, out=island.driven / drive.stiffness, where=island.free
        )
        if self.constraints:
            self.constraints.set_scales(inertia, compliance, drive.strength)
        compliance = np.einsum(
            "vc,vc->v", island.embedding.weights**2, compliance[island.embedding.nodes]
        )
        haste = h * island.scene.fps * island.scene.final_substeps
        boost = np.maximum(1, 0.5 * motion.boost)
        firmest = 10 * (inner(masses, rate) + stiffness.max() + tied.sum())
        # A short step presses in less deeply, yet must soon reach the force that stops a drive.
        firmest += island.driven.any() * drive.strength / (gap * np.clip(10 * haste, 1, 10))
        squares = island.mass_shares * np.einsum("ij,ij->i", history.v, history.v)
        self._moves = h * np.sqrt(np.add.reduceat(squares, island.firsts))  # By body.
        self.contacts = ActiveSet(
            island,
            x,
            x if still else prediction.x,
            motion.pairs,
            compliance,
            boost,
            firmest,
            motion.rebounds,
            h,
            self._moves + (np.inf if still else 0),
        )
        self.tolerances = h * island.speed_tolerances()
        sources = self.motors, self.constraints, tethers.any(), island.flesh.has_muscles
        others = gases, leash, air and air.winds.any(), flow.any(), self.joints
        # Whether only the weight, the driven nodes and contact can change any body's momentum.
        self.is_isolated = not (any(sources) or any(others))
        is_pushed = ~island.free | (tethers > 0) | (drag > 1) | island.flesh.is_leashed
        is_pushed[rows.nodes] = is_pushed[island.links] = True
        is_pushed |= island.is_thin | still
        # By body, whether only its weight, contact and joints change its momentum.
        self.unhindered = ~np.logical_or.reduceat(is_pushed, island.firsts)
        ties = leash, self.constraints, self.motors, self.joints
        optional: list[Term | None] = [island.patches, *viscosities, air, *ties]
        self._terms = [island.elasticity, *gases, drive, self._inertia, *filter(None, optional)]
        self._terms.append(Contact(self.contacts))

    def first_guess(self) -> Array:
        """The best of a few: the prediction, falling, coasting and standing.

        What is worn has only the first and the last.
        """
        island, history = self.island, self.prediction.history
        x, coast = history.x, self.prediction.h * history.v
        steps = [self.prediction.x - x, self._falling - x, coast, 0 * coast]
        steps = steps[3:] if self.still else steps[::3] if island.is_dressed else steps
        guesses = [
            along_arcs(x, step * island.free[:, None], island.rigid, stretch=False)
            for step in steps
        ]
        for guess, term in product(guesses, self._terms):
            term.attract(guess)
        guess = min(guesses, key=self._merit).copy() if len(guesses) > 1 else guesses[0]
        for term in self._terms:
            term.begin(guess)
        return guess

    def _merit(self, guess: Array) -> float:
        return _in_order(term.merit(guess) for term in self._terms)

    def value(self, x: Array) -> float:
        """Also leaves the contact forces at `x` in `contacts.response`."""
        return _in_order(term.value(x) for term in self._terms)

    def longest_share(self, step: Array) -> float:
        return min(term.longest_share(step) for term in self._terms)

    def correct(self, trial: Array, share: float) -> None:
        for term in self._terms:
            term.correct(trial, share)

    def learn(self, share: float) -> None:
        """After this share of a Newton step."""
        for term in self._terms:
            term.learn(self.contacts.planes, self.contacts.response.push)
        self.contacts.learn(share)

    def keeps_up(self, x: Array) -> bool:
        return all(term.keeps_up(x) for term in self._terms)

    def gross_work(self, x: Array) -> float:
        return _in_order(term.gross_work(self.prediction.history.x, x) for term in self._terms)

    def stopped(self, history: History) -> History:
        return reduce(lambda so_far, term: term.stopped(so_far), self._terms, history)

    def newton_step(self, x: Array, record: StepRecord) -> Descent | None:
        """Unless it is not finite."""
        island, pattern = self.island, self.island.pattern
        if self.still:
            self._inertia.pulls = self._inertia.pulls._replace(coasting=x)
        with record.timing("assembly"):
            value, system = self.value(x), Assembly(np.zeros(x.shape))
            for term in self._terms:
                term.assemble(x, system)
        gradient, blocks, cross_blocks = system.gradient, system.blocks, system.cross_blocks
        assert cross_blocks
        factor = island.cholesky.factor
        self._system = pcg.System(pattern, blocks, cross_blocks, factor, system.rank_ones)
        may_buckle = island.is_thin.all() and not len(self.contacts.pairs.keys)
        tightening = _WITHOUT_INERTIA if self.still else _BUCKLING if may_buckle else 1.0
        scale = np.inf  # A revised system's residual is mostly that of its stiffest springs.
        while True:
            with record.timing("linear solve"):
                if not island.cholesky.factorise(blocks, island.shifts):
                    return None
            step, _, scale = self._solve(-gradient, record, tightening, scale=scale)
            if not any(term.revise(step, system) for term in self._terms):
                break
        given, sizes = (step, gradient, x, self._inertia.pulls.coasting), np.empty((3, len(x)))
        slope = measure_step(island.crew.ready, len(x), *given, sizes) + system.unmet
        return Descent(value, step, slope, *sizes) if math.isfinite(slope) else None

    def response_to(self, forces: Array, record: StepRecord) -> Array:
        """How the free nodes move under a force at each pair that holds, by the last system."""
        held, embedding = self.contacts.holding, self.contacts.embedding
        free, right = self.island.free[:, None], np.zeros(self.island.anchors.shape)
        given = held.corners, held.weights, embedding.nodes, embedding.weights
        spread_forces(*given, np.ascontiguousarray(forces), right)
        is_bulky = self.island.is_bulky[held.corners].any()
        right *= free
        most = _DRESSED_RESPONSE if self.island.is_dressed else _MOST_LINEAR_ITERATIONS
        moves = self._solve(right, record, _BULKY_RESPONSE if is_bulky else 1.0, most).x
        return np.asarray(moves * free)

    def _solve(
        self,
        right: Array,
        record: StepRecord,
        tightening: float,
        most: int = _MOST_LINEAR_ITERATIONS,
        scale: float = np.inf,
    ) -> pcg.Solution:
        island, tightening = self.island, min(tightening, *(t.tightening for t in self._terms))
        tolerance = island.tolerances.linear_tolerance * tightening
        with record.timing("linear solve"):
            solution = pcg.solve(island.crew, self._system, right, tolerance, most, scale)
        record.linear_iterations += solution.iterations
        if solution.iterations == _MOST_LINEAR_ITERATIONS:
            record.hit("linear iterations")
        return solution

    def is_small(self, descent: Descent, x: Array, iteration: int) -> bool:
        """Whether a Newton step is within the tolerance.

        In a collision, the time step's own error is as large as the change that the forces make.
        The default accuracy then settles for a share of that change, rising from 5% to 40% as the
        iterations go on. A body at rest or in steady motion has no such change. In what is stiff,
        a short step can still hold much energy, so that is held to the same share.
        """
        island, lengths = self.island, descent.entries
        if self.contacts.is_delicate and island.tolerances.lenient:
            return bool((lengths <= _DELICATE * self.tolerances).all())
        is_strictly = bool((lengths <= self.tolerances).all())
        if is_strictly or self.still or not island.tolerances.lenient:
            return is_strictly
        pulls = self._inertia.pulls
        change = np.maximum.reduceat(descent.changes * island.free, island.firsts)
        in_contact = np.maximum(change, _OF_THE_MOVE * self._moves * (iteration > 1))
        change = np.where(self.contacts.touching, in_contact, _UNTOUCHED * change)
        allowed = min(_MOST_LENIENT, _LENIENCE + _RISING * iteration) * change[island.owner]
        allowed = np.maximum(self.tolerances, allowed) * island.leeways
        if loosest := iteration * max(term.looseness(x) for term in self._terms):
            return bool((lengths <= np.maximum(allowed, loosest)).all())
        return bool(
            (lengths <= allowed).all() and -descent.slope <= inner(pulls.inertia, allowed**2)
        )
