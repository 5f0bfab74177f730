"""The pull of animation on colliders and hooks.

A driven node is on a spring so stiff that it lags by a thousandth of the contact distance, until
its force levels off at one that would crush a soft body flat. Then it yields. A collider that keeps
its shape yields as a whole, without turning.

Where a deforming collider pinches cloth, as a rig does that passes through itself, it dents like
flesh instead: under a low pressure, which rises slowly with the depth. That also caps the friction.
"""

import numpy as np

from pliant.arrays import Array, inner
from pliant.solvers.final.contact.linearisation import Planes
from pliant.solvers.final.contact.pinches import Pinches
from pliant.solvers.final.island import Island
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
        fall = np.linalg.norm(island.loads.gravity, axis=1).max()
        self.travel, reach = travel, travel + gap + fall * h * h
        stiffness = island.stiffness + _INERTIA_AS_STIFFNESS * island.masses / h**2
        crushing = _CRUSHING * inner(island.sizes, stiffness) + island.limiting_force
        self.strength = float(crushing + _FLINGING * island.masses.sum() * reach / h**2)
        self.strength *= max(min(least_volume / _FLATTENED, 1.0), _WEAKEST) ** _FADING
        self.stiffness = self.strength / (_FULL_FORCE_LAG * gap)
        self._frames = np.searchsorted(np.flatnonzero(island.driven), island.frames)
        self._set_springs()

    def _set_springs(self) -> None:
        island = self._island
        soft, dent = self._dented[island.driven], _DENTING * self._pinches.areas[island.driven]
        self.targets = self._wanted - self._forgiven * ~soft[:, None]
        self._forces = np.where(soft, np.minimum(dent, self.strength), self.strength)
        self._slack = np.where(soft, _DENT_LAG, _FULL_FORCE_LAG) * island.gap
        self._bedding = soft * self._forces / (_DENT_DOUBLING * island.gap)
        self._viscosity = soft * self._forces / (_DENT_STRIDE * island.gap)

    def learn(self, planes: Planes, push: Array) -> None:
        if self._pinches.are_possible:
            pinching, bearing = self._pinches.nodes(planes, push)
            self._dented[pinching], self._dented[bearing] = True, False
            self._set_springs()

    def most_work(self, before: Array, after: Array) -> float:
        lag, length, warp = self._lags(after)
        forces = (self._forces / length + self._bedding)[:, None] * lag + self.stiffness * warp
        moves = (after - before)[self._island.driven]
        return inner(np.linalg.norm(forces, axis=1), np.linalg.norm(moves, axis=1))

    def looseness(self, x: Array) -> float:
        lag = (
            x[self._island.driven & self._dented] - self._wanted[self._dented[self._island.driven]]
        )
        return _DENT_TOLERANCE * self._island.gap * (abs(lag).max(initial=0) > self._island.gap)

    def dents(self, x: Array) -> Array:
        """By node, whether it is dented at the step's end."""
        dented, driven = self._dented.copy(), self._island.driven
        dented[driven] &= abs(x[driven] - self._wanted).max(axis=1) > _HEALED * self._island.gap
        return dented

    def _lags(self, x: Array) -> tuple[Array, Array, Array]:
        """By driven node: its lag, its softened length, and the part that changes a shape."""
        lag = x[self._island.driven] - self.targets
        warp = np.zeros_like(lag)
        warp[self._frames] = lag[self._frames] - lag[self._frames].mean(axis=1, keepdims=True)
        return lag, np.sqrt(self._slack**2 + (lag * lag).sum(axis=1)), warp

    def value(self, x: Array) -> float:
        if not len(self.targets):
            return 0.0
        lag, length, warp = self._lags(x)
        pull = inner(self._forces, length - self._slack)
        pull += 0.5 * inner(self._bedding[:, None] * lag, lag)
        pull += 0.5 * inner(self._viscosity[:, None] * (lag + self._forgiven), lag + self._forgiven)
        return pull + 0.5 * self.stiffness * inner(warp, warp)

    def assemble(self, x: Array, system: Assembly) -> None:
        if not len(self.targets):
            return
        island, (lag, length, warp) = self._island, self._lags(x)
        # The true stiffness vanishes along the lag, and overshoots.
        secant = self._forces / length + self._bedding
        system.gradient[island.driven] += secant[:, None] * lag + self.stiffness * warp
        system.gradient[island.driven] += self._viscosity[:, None] * (lag + self._forgiven)
        secant += self._viscosity
        diagonal = island.pattern.starts[island.pattern.rows[island.driven] + 1] - 1
        system.blocks[diagonal] += secant[:, None, None] * np.eye(3)
        shares = (np.eye(4) - 0.25)[np.tril_indices(4)]
        system.blocks[island.frame_blocks] += self.stiffness * shares[:, None, None] * np.eye(3)

    def attract(self, guess: Array) -> None:
        """A dent keeps its depth."""
        guess[self._island.driven] = self._wanted - self._forgiven
