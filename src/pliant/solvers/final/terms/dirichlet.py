"""The pull of animation on colliders and hooks.

A driven node is on a spring so stiff that it lags by a thousandth of the contact distance, until
its force levels off at one that would crush a soft body flat. Then it yields. A collider that keeps
its shape yields as a whole, without turning.

Where a deforming collider pinches cloth, as a rig does that passes through itself, it dents like
flesh instead: under a low pressure, which rises slowly with the depth. That also caps the friction.
"""

import numpy as np

from pliant.arrays import Array, inner, norms
from pliant.solvers.final.contact.linearisation import Planes
from pliant.solvers.final.contact.pinches import Pinches
from pliant.solvers.final.island import Island
from pliant.solvers.final.terms.drive_springs import DriveSprings, add_springs, spring_energy
from pliant.solvers.final.terms.term import Assembly, Term

# A driven body must be able to crush what it meets, and to fling it, but its force must be finite,
# or a pinch would have no solution. These scale the two forces, from stiffness and from inertia.
_CRUSHING, _INERTIA_AS_STIFFNESS, _FLINGING = 0.006, 50, 100
# Below this share of its volume a solid has nothing left to resist with, and would be ground inside
# out. So the force fades as this power of it, down to this share of that share.
_FLATTENED, _FADING, _WEAKEST = 0.25, 8, 0.4
_FULL_FORCE_LAG = 1e-3  # Of the contact distance.
_DENTING = 1.5e3  # Pa: a light grip, which drags cotton without drawing it out.
# In contact distances: the depths at which a dent has that pressure and twice that, and is gone.
_DENT_LAG, _DENT_DOUBLING, _HEALED = 1.0, 20.0, 0.02
# It also doubles in a dent that deepens by this much in a step, or Newton's method would roam.
_DENT_STRIDE = 2.0
_DENT_TOLERANCE = 0.03  # What each iteration adds to the error that may be left in a pinch.
# Skin has no mass, so a dent that contact lets go of springs back at once. After so many
# iterations each adds this much of that viscosity to its Hessian. The minimum stays as it is.
_FREE_ITERATIONS, _CALMING = 3, 2.0
_WARP_BLOCKS = (np.eye(4) - 0.25)[np.tril_indices(4)][:, None, None] * np.eye(3)


class Dirichlet(Term):
    def __init__(
        self,
        island: Island,
        targets: Array,
        forgiven: Array,
        travel: float,
        pinches: Pinches,
        dented: Array,
        least_volume: float,
    ) -> None:
        """`targets` are for the driven nodes, in order. They move up to `travel` in a substep.

        Each may stay `forgiven` behind, unless it is among the nodes that are `dented`.
        `least_volume` is the share of its own that the most crushed solid has left.
        """
        self._island, scene, self._pinches = island, island.scene, pinches
        self._wanted, self._forgiven, self._dented = targets, forgiven, dented.copy()
        # The scene's own step is used, so that a retry at half the length does not push harder.
        h, gap = 1 / (scene.fps * scene.final_substeps), island.gap
        fall = norms(island.loads.gravity).max()
        self.travel, reach = travel, travel / island.pace**2 + gap + fall * h * h
        stiffness = island.stiffness + _INERTIA_AS_STIFFNESS * island.masses / h**2
        crushing = _CRUSHING * inner(island.sizes, stiffness) + island.limiting_force
        self.strength = float(crushing + _FLINGING * island.masses.sum() * reach / h**2)
        self.strength *= max(min(least_volume / _FLATTENED, 1.0), _WEAKEST) ** _FADING
        self.stiffness = self.strength / (_FULL_FORCE_LAG * gap)
        self._nodes, self._iterations = np.flatnonzero(island.driven), 0
        self._frames = np.searchsorted(self._nodes, island.frames)
        self._set_springs()

    def _set_springs(self) -> None:
        gap, soft = self._island.gap, self._dented[self._nodes]
        self._soft = np.flatnonzero(soft)
        dent = np.minimum(_DENTING * self._pinches.areas[self._nodes], self.strength)
        self._springs = DriveSprings(
            self._nodes,
            self._wanted - self._forgiven * ~soft[:, None],
            np.ascontiguousarray(self._forgiven),
            np.where(soft, dent, self.strength),
            np.where(soft, _DENT_LAG, _FULL_FORCE_LAG) * gap,
            soft * dent / (_DENT_DOUBLING * gap),
            soft * dent / (_DENT_STRIDE * gap),
        )

    def learn(self, planes: Planes, push: Array) -> None:
        if self._pinches.are_possible:
            pinching, bearing = self._pinches.nodes(planes, push)
            before = self._dented.copy()
            self._dented[pinching], self._dented[bearing] = True, False
            if not np.array_equal(before, self._dented):
                self._set_springs()

    def gross_work(self, before: Array, after: Array) -> float:
        springs = self._springs
        lag = after[self._nodes] - springs.targets
        length = np.sqrt(springs.slack**2 + (lag * lag).sum(axis=1))
        forces = (springs.forces / length + springs.bedding)[:, None] * lag
        forces[self._frames] += self.stiffness * self._warps(after)
        moves = (after - before)[self._island.driven]
        return inner(norms(forces), norms(moves))

    def looseness(self, x: Array) -> float:
        lag = x.take(self._nodes[self._soft], axis=0) - self._wanted.take(self._soft, axis=0)
        return _DENT_TOLERANCE * self._island.gap * (abs(lag).max(initial=0) > self._island.gap)

    def dents(self, x: Array) -> Array:
        """By node, whether it is dented at the step's end."""
        dented, driven = self._dented.copy(), self._island.driven
        dented[driven] &= abs(x[driven] - self._wanted).max(axis=1) > _HEALED * self._island.gap
        return dented

    def _warps(self, x: Array) -> Array:
        """The part of their lag that changes the shapes of the colliders that keep theirs."""
        lag = x[self._island.frames] - self._springs.targets[self._frames]
        return np.asarray(lag - lag.mean(axis=1, keepdims=True))

    def value(self, x: Array) -> float:
        if not len(self._nodes):
            return 0.0
        energy = spring_energy(self._island.crew.ready, len(self._nodes), self._springs, x)
        if not len(self._frames):
            return energy
        warps = self._warps(x).reshape(-1, 3)
        return energy + 0.5 * self.stiffness * inner(warps, warps)

    def assemble(self, x: Array, system: Assembly) -> None:
        if not len(self._nodes):
            return
        island = self._island
        self._iterations += 1
        calm = 1 + _CALMING * max(self._iterations - _FREE_ITERATIONS, 0)
        given = self._springs, calm, x, island.pattern, system.gradient, system.blocks
        add_springs(island.crew.ready, len(self._nodes), *given)
        if len(self._frames):
            system.gradient[island.frames] += self.stiffness * self._warps(x)
            system.blocks[island.frame_blocks] += self.stiffness * _WARP_BLOCKS

    def attract(self, guess: Array) -> None:
        """A dent keeps its depth."""
        guess[self._island.driven] = self._wanted - self._forgiven
