"""The incremental potential of one step, whose minimum is the step's end (Kane et al. 2000)."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, inner
from pliant.solvers.final import conjugate_gradients
from pliant.solvers.final.contacts import Contacts
from pliant.solvers.final.coupling import add_contacts
from pliant.solvers.final.drive import Drive
from pliant.solvers.final.glue import GlueSprings
from pliant.solvers.final.inertia import Pulls, add_pulls, pull_energy
from pliant.solvers.final.pair_springs import Pairs
from pliant.solvers.final.servos import Servos
from pliant.solvers.final.sticking import HoldSprings
from pliant.solvers.final.turning import along_arcs
from pliant.solvers.final.world import World
from pliant.solvers.record import StepRecord

_STILL = 10.0  # Seconds. A quasistatic iteration is a step this long that starts from rest.
_MOST_LINEAR_ITERATIONS = 2000


class Motion(NamedTuple):
    """What a world carries from one step to the next."""

    x: Array
    v: Array
    acceleration: Array  # Only for a first guess.
    pairs: Pairs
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
        world: World,
        motion: Motion,
        h: float,
        drive: Drive,
        rigs: tuple[Array, Array],
        still: bool,
    ) -> None:
        """`rigs` is where animation wants the nodes at the step's start and at its end."""
        self.world, self.motion, self.h = world, motion, h
        x, v, masses = motion.x, motion.v, world.masses * world.free
        self.still = still
        if world.damping.any() and not self.still:
            v = v - np.expm1(-h * world.damping)[:, None] * (
                world.damper.rigid_velocities(x, v) - v
            )
        self.servos = Servos(world, x, *rigs, np.inf if still else h) if world.servos else None
        if self.servos:
            v = self.servos.paced(v, motion.pace)
        self.velocity = v * world.free[:, None] * (not self.still)
        pull, flow = world.loads.at(x)  # Fields push as they do where the step starts.
        drag = 1 + h * (world.drag + flow)
        self.falling = pull * (world.free / (1 + h * flow))[:, None]
        self.inertia = masses / _STILL**2 if self.still else masses * drag / h**2
        self.coasting = x + h * self.velocity / drag[:, None]
        self.weight = masses[:, None] * pull
        self.weight += masses[:, None] * world.flesh.thrust(x, self.velocity, h)
        rates, anchors = world.flesh.tethers(x, *rigs, np.inf if still else h)
        self.tethers, self.anchors = masses * rates, np.ascontiguousarray(anchors)
        self.glue = GlueSprings(world, x, np.inf if still else h) if world.bonds else None

        # A contact's spring must outdo the inertia, weight and stiffness of what it pushes.
        gap, fall = (
            world.scene.contact_distance,
            float(np.linalg.norm(pull[masses > 0], axis=1).max(initial=0)),
        )
        rate = 15 / (_STILL if self.still else h) ** 2 + fall / gap
        tied = self.tethers.copy()
        if self.glue:
            tied[self.glue.nodes] += self.glue.stiffness
        if self.servos:
            tied[world.links] += self.servos.stiffness
            tied[world.rigid] += self.servos.most_force / gap  # Any of them may be pinched.
        stiffness = (masses * rate + 0.3 * world.stiffness + 3 * tied) * world.free

        self.drive = drive
        self.travel = drive.travel + h * abs(v).max() + fall * h * h + gap  # A typical move.
        self.travel += abs(rigs[1] - rigs[0])[rates > 0].max(initial=0)
        give = np.divide(
            world.free, stiffness, out=world.driven / self.drive.stiffness, where=world.free
        )
        holds = HoldSprings(world, x, drive, give) if len(world.holds.body) else None
        self._sprung = [each for each in (holds, self.glue) if each]
        give = np.einsum("vc,vc->v", world.carriers.weights**2, give[world.carriers.nodes])
        boost = np.maximum(1, 0.5 * motion.boost)
        firmest = 10 * (masses.sum() * rate + stiffness.max() + tied.sum())
        firmest += 0.1 * world.driven.any() * self.drive.strength / gap
        self.contacts = Contacts(world, x, motion.pairs, give, boost, firmest)
        self.tolerances = h * world.speed_tolerances()

    def first_guess(self) -> Array:
        """The best of a few: keeping the last acceleration, falling, coasting and standing."""
        world, motion, h = self.world, self.motion, self.h
        coast, free = h * self.velocity, world.free[:, None]
        steps = [
            coast + h * h * motion.acceleration * free,
            coast + h * h * self.falling,
            coast,
            0 * coast,
        ]
        guesses = [
            along_arcs(motion.x, step, world.rigid, stretch=False)
            for step in steps[3 * self.still :]
        ]
        guess = min(guesses, key=self._drawn_in)
        if self.glue:
            self.glue.follow(guess)
        return guess

    def _drawn_in(self, guess: Array) -> float:
        """Moves a guess as its drives, tethers and glue would, and gives its value."""
        guess[self.world.driven] = self.drive.targets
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
        world, total = self.world, pull_energy(self._pulls(), x)
        total += self.drive.value(x) + world.elasticity.energy(x)
        total += sum(each.value(x) for each in self._sprung)
        total += self.servos.value(x) if self.servos else 0.0
        return total + self.contacts.energy(world.carriers.apply(x))

    def newton_step(self, x: Array, record: StepRecord) -> Descent:
        world, pattern = self.world, self.world.pattern
        if self.still:
            self.coasting = x
        with record.timing("assembly"):
            value, gradient = self.value(x), np.zeros_like(x)
            blocks = world.elasticity.assemble(x, gradient, fresh=record.newton_iterations == 1)
            add_pulls(self._pulls(), pattern, x, gradient, blocks)
            self.drive.assemble(x, gradient, blocks)
            if self.servos:
                self.servos.assemble(x, gradient, blocks)
            self.contacts.anticipate()
            pairs = world.carriers, self.contacts.planes, self.contacts.response
            for each in self._sprung:
                pairs = each.springs(x).beside(*pairs)
            links = add_contacts(pattern, *pairs, gradient, blocks)
        with record.timing("linear solve"):
            if not world.cholesky.factorise(blocks, world.shifts):
                return Descent(value, x + np.nan, 0.0)
            step, iterations = conjugate_gradients.solve(
                world.team,
                conjugate_gradients.System(pattern, blocks, links, world.cholesky.factor),
                -gradient,
                # The glue's large residual would hide that of its partner.
                world.tolerances.linear_tolerance * (0.1 if self.glue else 1),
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
        world, tolerances = self.world, self.tolerances
        if world.tolerances.lenient and not self.still:
            change = np.maximum.reduceat(
                _largest_entries(x - self.coasting) * world.free, world.firsts
            )
            tolerances = np.maximum(
                tolerances, min(0.25, 0.02 + 0.006 * iteration) * change[world.owner]
            )
        return bool((_largest_entries(step) <= tolerances).all())
