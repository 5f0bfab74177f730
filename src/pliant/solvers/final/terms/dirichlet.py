"""The pull of animation on colliders and hooks.

A driven node is on a spring so stiff that it lags by a thousandth of the contact distance, until
its force levels off at one that would crush a soft body flat. Then it yields. A collider that keeps
its shape yields as a whole, without turning.
"""

import numpy as np

from pliant.arrays import Array, inner
from pliant.solvers.final.island import Island
from pliant.solvers.final.terms.term import Assembly, Term

# A driven body must be able to crush what it meets, and to fling it, but its force must be finite,
# or a pinch would have no solution. These scale the two forces, from stiffness and from inertia.
_CRUSHING, _INERTIA_AS_STIFFNESS, _FLINGING = 0.006, 50, 100
_FULL_FORCE_LAG = 1e-3  # Of the contact distance.


class Dirichlet(Term):
    def __init__(self, island: Island, targets: Array, travel: float) -> None:
        """`targets` are for the driven nodes, in order. They move up to `travel` in a substep."""
        self._island, self.targets, scene = island, targets, island.scene
        # The scene's own step is used, so that a retry at half the length does not push harder.
        h, gap = 1 / (scene.fps * scene.final_substeps), scene.contact_distance
        fall = np.linalg.norm(island.loads.gravity, axis=1).max()
        self.travel, reach = travel, travel + gap + fall * h * h
        stiffness = island.stiffness + _INERTIA_AS_STIFFNESS * island.masses / h**2
        crushing = _CRUSHING * inner(island.sizes, stiffness)
        self.strength = float(crushing + _FLINGING * island.masses.sum() * reach / h**2)
        self._slack = _FULL_FORCE_LAG * gap
        self.stiffness = self.strength / self._slack
        self._frames = np.searchsorted(np.flatnonzero(island.driven), island.frames)

    def _lags(self, x: Array) -> tuple[Array, Array, Array]:
        """By driven node: its lag, its softened length, and the part that changes a shape."""
        lag = x[self._island.driven] - self.targets
        warp = np.zeros_like(lag)
        warp[self._frames] = lag[self._frames] - lag[self._frames].mean(axis=1, keepdims=True)
        return lag, np.sqrt(self._slack**2 + (lag * lag).sum(axis=1)), warp

    def value(self, x: Array) -> float:
        if not len(self.targets):
            return 0.0
        _, length, warp = self._lags(x)
        pull = self.strength * (length - self._slack).sum()
        return pull + 0.5 * self.stiffness * inner(warp, warp)

    def assemble(self, x: Array, system: Assembly) -> None:
        if not len(self.targets):
            return
        island, (lag, length, warp) = self._island, self._lags(x)
        # The true stiffness vanishes along the lag, and overshoots.
        secant = self.strength / length
        system.gradient[island.driven] += secant[:, None] * lag + self.stiffness * warp
        diagonal = island.pattern.starts[island.pattern.rows[island.driven] + 1] - 1
        system.blocks[diagonal] += secant[:, None, None] * np.eye(3)
        shares = (np.eye(4) - 0.25)[np.tril_indices(4)]
        system.blocks[island.frame_blocks] += self.stiffness * shares[:, None, None] * np.eye(3)

    def attract(self, guess: Array) -> None:
        guess[self._island.driven] = self.targets
