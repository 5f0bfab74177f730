"""The incremental potential of one step, whose minimum is the step's end (Kane et al. 2000)."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, inner
from pliant.solvers.final.contact.active_set import ActiveSet
from pliant.solvers.final.contact.assembly import add_contacts
from pliant.solvers.final.contact.multipliers import Multipliers
from pliant.solvers.final.island import Island
from pliant.solvers.final.linear import pcg
from pliant.solvers.final.rigid_update import along_arcs
from pliant.solvers.final.terms.adhesion import HoldSprings
from pliant.solvers.final.terms.dirichlet import Dirichlet
from pliant.solvers.final.terms.glue import GlueSprings
from pliant.solvers.final.terms.inertia import Pulls, add_pulls, pull_energy
from pliant.solvers.final.terms.motors import Motors
from pliant.solvers.step_record import StepRecord

_STILL = 10.0  # Seconds. A quasistatic iteration is a step this long that starts from rest.
_MOST_LINEAR_ITERATIONS = 2000


class Motion(NamedTuple):
    """What a world carries from one step to the next."""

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


class Potential:
    """Inertia, loads, tethers, glue, elasticity, contact, holds, and the pull of animation."""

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
        self.still = still
        if island.damping.any() and not self.still:
            v = v - np.expm1(-h * island.damping)[:, None] * (
                island.damper.rigid_velocities(x, v) - v
            )
        self.motors = Motors(island, x, *rigs, np.inf if still else h) if island.motors else None
        if self.motors:
            v = self.motors.paced(v, motion.pace)
        self.velocity = v * island.free[:, None] * (not self.still)
        pull, flow = island.loads.at(x)  # Fields push as they do where the step starts.
        drag = 1 + h * (island.drag + flow)
        self.falling = pull * (island.free / (1 + h * flow))[:, None]
        self.inertia = masses / _STILL**2 if self.still else masses * drag / h**2
        self.coasting = x + h * self.velocity / drag[:, None]
        self.weight = masses[:, None] * pull
        self.weight += masses[:, None] * island.flesh.thrust(x, self.velocity, h)
        rates, anchors = island.flesh.tethers(x, *rigs, np.inf if still else h)
        self.tethers, self.anchors = masses * rates, np.ascontiguousarray(anchors)
        self.glue = GlueSprings(island, x, np.inf if still else h) if island.bonds else None

        # A contact's spring must outdo the inertia, weight and stiffness of what it pushes.
        gap, fall = (
            island.scene.contact_distance,
            float(np.linalg.norm(pull[masses > 0], axis=1).max(initial=0)),
        )
        rate = 15 / (_STILL if self.still else h) ** 2 + fall / gap
        tied = self.tethers.copy()
        if self.glue:
            tied[self.glue.nodes] += self.glue.stiffness
        if self.motors:
            tied[island.links] += self.motors.stiffness
            tied[island.rigid] += self.motors.most_force / gap  # Any of them may be pinched.
        stiffness = (masses * rate + 0.3 * island.stiffness + 3 * tied) * island.free

        self.drive = drive
        self.travel = drive.travel + h * abs(v).max() + fall * h * h + gap  # A typical move.
        self.travel += abs(rigs[1] - rigs[0])[rates > 0].max(initial=0)
        compliance = np.divide(
            island.free, stiffness, out=island.driven / self.drive.stiffness, where=island.free
        )
        holds = HoldSprings(island, x, drive, compliance) if len(island.holds.body) else None
        self._sprung = [each for each in (holds, self.glue) if each]
        compliance = np.einsum(
            "vc,vc->v", island.embedding.weights**2, compliance[island.embedding.nodes]
        )
        boost = np.maximum(1, 0.5 * motion.boost)
        firmest = 10 * (masses.sum() * rate + stiffness.max() + tied.sum())
        firmest += 0.1 * island.driven.any() * self.drive.strength / gap
        self.contacts = ActiveSet(island, x, motion.pairs, compliance, boost, firmest)
        self.tolerances = h * island.speed_tolerances()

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
        guess = min(guesses, key=self._drawn_in)
        if self.glue:
            self.glue.follow(guess)
        return guess

    def _drawn_in(self, guess: Array) -> float:
        """Moves a guess as its drives, tethers and glue would, and gives its value."""
        guess[self.island.driven] = self.drive.targets
        if self.tethers.any():
            share = self.tethers / (self.tethers + self.inertia + 1e-300)
            guess += share[:, None] * (self.anchors - guess)
        if not self.glue:
            return self.value(guess)
        # What a layer would rather do must not choose its partner's guess.
        self.glue.follow(guess)
        value = self.value(guess.copy()) - self.glue.value(guess)
        self.glue.draw_in(guess, self.inertia)
        return value

    def _pulls(self) -> Pulls:
        return Pulls(self.inertia, self.coasting, self.weight, self.tethers, self.anchors)

    def value(self, x: Array) -> float:
        """Also leaves the contact forces at `x` in `contacts.response`."""
        island, total = self.island, pull_energy(self._pulls(), x)
        total += self.drive.value(x) + island.elasticity.energy(x)
        total += sum(each.value(x) for each in self._sprung)
        total += self.motors.value(x) if self.motors else 0.0
        return total + self.contacts.energy(island.embedding.apply(x))

    def newton_step(self, x: Array, record: StepRecord) -> Descent:
        island, pattern = self.island, self.island.pattern
        if self.still:
            self.coasting = x
        with record.timing("assembly"):
            value, gradient = self.value(x), np.zeros_like(x)
            blocks = island.elasticity.assemble(x, gradient, fresh=record.newton_iterations == 1)
            add_pulls(self._pulls(), pattern, x, gradient, blocks)
            self.drive.assemble(x, gradient, blocks)
            if self.motors:
                self.motors.assemble(x, gradient, blocks)
            self.contacts.anticipate()
            pairs = island.embedding, self.contacts.planes, self.contacts.response
            for each in self._sprung:
                pairs = each.springs(x).beside(*pairs)
            links = add_contacts(pattern, *pairs, gradient, blocks)
        with record.timing("linear solve"):
            if not island.cholesky.factorise(blocks, island.shifts):
                return Descent(value, x + np.nan, 0.0)
            step, iterations = pcg.solve(
                island.team,
                pcg.System(pattern, blocks, links, island.cholesky.factor),
                -gradient,
                # The glue's large residual would hide that of its partner.
                island.tolerances.linear_tolerance * (0.1 if self.glue else 1),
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
                _largest_entries(x - self.coasting) * island.free, island.firsts
            )
            tolerances = np.maximum(
                tolerances, min(0.25, 0.02 + 0.006 * iteration) * change[island.owner]
            )
        return bool((_largest_entries(step) <= tolerances).all())
