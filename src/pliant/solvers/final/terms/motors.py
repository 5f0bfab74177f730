"""The drives of an island's rigid bodies, for one step. `materials.motor` has the law."""

import numpy as np

from pliant.arrays import Array
from pliant.materials.motor import given_share
from pliant.solvers.final.island import Island
from pliant.solvers.final.terms.term import Assembly, Term

_LOWER = np.tril_indices(4)
_TURNING = ((np.eye(4) - 0.25) / 4)[_LOWER][:, None, None] * np.eye(3)
_TRUST = 0.9  # The most of a levelled-off spring's stiffness that Newton's model leaves out.


def _parts(vectors: Array) -> Array:
    """From four for each body, their mean and the rest. The shape is (2, bodies, 4, 3)."""
    mean = vectors.mean(axis=1, keepdims=True)
    return np.stack([np.broadcast_to(mean, vectors.shape), vectors - mean])


def _inner(first: Array, second: Array) -> Array:
    return np.einsum("pbcx,pbcx->pb", first, second) / 4


class Motors(Term):
    """Its arrays are by spring, the centre's first, and then by body."""

    def __init__(self, island: Island, x: Array, before: Array, after: Array, h: float) -> None:
        """In this step the nodes start at `x`, and their targets go from `before` to `after`."""
        self._nodes, self._blocks = nodes, _ = island.links, island.link_blocks
        self._forces = np.array([(motor.force, motor.turning) for motor in island.motors]).T
        kept, self._slacks = np.array([motor.stepped(h) for motor in island.motors]).T
        self.most_force = float(self._forces[0].max())
        lag = x[nodes] - before[nodes]
        self._anchors = after[nodes] + kept[:, None, None] * lag
        self.pace = (after[nodes] - before[nodes]) / h
        lags, lengths = self._lags(after[nodes] + lag)
        self._way = lags[0, :, 0] / lengths[0, :, None]
        self.stiffness = (self._forces[0] / lengths[0] / 4)[:, None]  # By node, in N/m.

    def change_of_pace(self, v: Array, last_pace: Array) -> Array:
        """By node, what the bodies are given of their targets' change of velocity."""
        change, lack = _parts(self.pace - last_pace), _parts(self.pace - v[self._nodes])
        shares = given_share(_inner(lack, change), _inner(change, change))
        given = np.zeros_like(v)
        given[self._nodes] = np.einsum("pb,pbcx->bcx", shares * (self._forces > 0), change)
        return given

    def _lags(self, places: Array) -> tuple[Array, Array]:
        lags = _parts(places - self._anchors)
        return lags, np.sqrt(self._slacks**2 + _inner(lags, lags))

    def value(self, x: Array) -> float:
        return float((self._forces * (self._lags(x[self._nodes])[1] - self._slacks)).sum())

    def assemble(self, x: Array, system: Assembly) -> None:
        lags, lengths = self._lags(x[self._nodes])
        secants = self._forces / lengths
        system.gradient[self._nodes] += np.einsum("pb,pbcx->bcx", secants / 4, lags)
        # The true stiffness vanishes along the lag, and overshoots. It fades only as far as the
        # last iteration agrees.
        way = lags[0, :, 0] / lengths[0, :, None]
        agreed = _TRUST * np.einsum("bx,bx->b", way, self._way).clip(0)
        centre = np.eye(3) - np.einsum("b,bi,bj->bij", agreed, way, way)
        system.blocks[self._blocks] += secants[0, :, None, None, None] / 16 * centre[:, None]
        system.blocks[self._blocks] += secants[1, :, None, None, None] * _TURNING
        self._way = way

    def gross_work(self, before: Array, after: Array) -> float:
        (lags, lengths), moves = (
            self._lags(after[self._nodes]),
            _parts((after - before)[self._nodes]),
        )
        products = np.sqrt(_inner(lags, lags) * _inner(moves, moves))
        return float((self._forces / lengths * products).sum())
