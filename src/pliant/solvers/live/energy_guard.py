"""Finds the bodies whose frame has gained energy from nowhere, so that it can be done again.

Elastic energy is not measured, so a spring that is let go looks the same as a blow-up. Shorter
substeps tell them apart: what is real comes out alike.
"""

from collections.abc import Mapping, Sequence

import numpy as np

from pliant.arrays import Array, arange
from pliant.model.model import Model
from pliant.solvers.live.readout import CENTROID, SQUARES, TOP_SPEEDS
from pliant.solvers.live.work_budget import EARTH

_SHARE = 0.2  # Of the kinetic energy: a gain that is put down to the substeps' own error,
_RISE = 0.05  # as is what would lift a body by this share of its size.
_WHIP = 6.0  # A node may end this many times as fast as anything near it began,
_FLING = 3.5  # and a whole body this many times as fast as any whole body.
_FADING = 0.95  # Of the energy that was lost, with each frame.
_ALIKE = 2.0  # Two tries whose excesses are within this factor show what is real.
_HOPELESS = 100.0  # An excess that is never shown, unless it is real.


class EnergyGuard:
    """An *excess* is a gain over the most that is plausible. Its arrays are by body."""

    _lost: Array  # Energy that has gone lately, and may only have been stored.

    def __init__(self, model: Model, free: Array) -> None:
        self._free = free
        self._masses = free * [model.masses[body.nodes].sum() for body in model.bodies]
        self._sizes = np.array(
            [np.ptp(model.positions[b.nodes], axis=0).max() for b in model.bodies]
        )
        self._has_source = np.array([b.body.has_fibres or b.body.holds_gas for b in model.bodies])
        self.recall({})

    def begin_frame(
        self, sweeps: Array, gravity: Array, driven: Array, powered: Array, seconds: float
    ) -> None:
        """`driven` is the speed that animation and force fields can give in the frame.

        A body that is `powered` may gain any energy.
        """
        self._before, self._gravity, self._driven = sweeps.copy(), gravity, driven
        self._is_powered, self._seconds = self._has_source | powered, seconds
        self._excesses = np.zeros(len(self._free))

    def suspects(self, sweeps: Array, islands: Sequence[Sequence[int]]) -> Array:
        """The bodies of the islands that have an excess, unless the last try had the same."""
        self._labels, driven = np.zeros(len(self._free), np.int64), np.zeros(len(islands))
        labels = np.repeat(arange(len(islands)), [len(each) for each in islands])
        members = np.concatenate([np.zeros(0, np.int64), *islands])
        self._labels[members] = labels
        np.maximum.at(driven, labels, self._driven[members])
        last = self._excesses
        with np.errstate(all="ignore"):
            excesses = self._measure(sweeps, driven[self._labels] if len(islands) else last)
            self._excesses = np.nan_to_num(excesses, nan=np.inf, posinf=np.inf) * self._free
            is_real = abs(np.log(self._excesses / last)) < np.log(_ALIKE)
        self._doubted = np.flatnonzero(self._free & (self._excesses > 1) & ~is_real)
        return self._doubted

    def _pooled(self, values: Array) -> Array:
        """The sum over each body's island."""
        return np.bincount(self._labels, np.where(self._free, values, 0.0))[self._labels]

    def _highest(self, values: Array) -> Array:
        highest = np.zeros(len(values))
        np.maximum.at(highest, self._labels, np.where(self._free, values, 0.0))
        return highest[self._labels]

    def _measure(self, sweeps: Array, driven: Array) -> Array:
        before, pull = self._before, np.maximum(np.linalg.norm(self._gravity, axis=1), EARTH)
        squares, fall = before[:, SQUARES].sum(axis=1), pull * self._seconds
        drop = ((sweeps[:, CENTROID] - before[:, CENTROID]) * self._gravity).sum(axis=1)
        self._gains = self._masses * ((sweeps[:, SQUARES].sum(axis=1) - squares) / 2 - drop)
        work = driven * (4 * np.sqrt(squares) + 6 * driven + 2 * fall)
        allowed = self._masses * (work + _SHARE * squares / 2 + _RISE * pull * self._sizes)
        energy = self._pooled(self._gains) / self._pooled(allowed + self._lost)
        slack = fall + np.sqrt(pull * self._sizes) / 4
        fastest = self._highest(before[:, TOP_SPEEDS].max(axis=1) + slack)
        whips = (sweeps[:, TOP_SPEEDS].max(axis=1) / (_WHIP * (fastest + driven))) ** 2
        # Beside tonnes, a light body that is flung adds no energy to speak of.
        paces = self._highest(np.sqrt(squares) + slack) + driven
        whips = np.maximum(whips, sweeps[:, SQUARES].sum(axis=1) / (_FLING * paces) ** 2)
        energy[self._pooled(self._is_powered) > 0] = 0
        return np.maximum(energy, self._highest(np.nan_to_num(whips, nan=np.inf)))

    def hopeless(self) -> int | None:
        """A body that must not be shown as the last try has left it."""
        if not self._has_history:  # An edited pose may hold any elastic energy.
            return None
        doubted = self._doubted[self._excesses[self._doubted] > _HOPELESS]
        return int(doubted[0]) if len(doubted) else None

    def end_frame(self) -> None:
        """A gain that has been accepted may go on for a few frames."""
        self._has_history = True
        lost = _FADING * self._lost - self._gains
        lost[self._pooled(lost) < 0] = 0
        self._lost = np.where(self._excesses > 1, 4 * np.maximum(self._gains, 0), lost)

    def memory(self) -> dict[str, Array]:
        return {"lost": self._lost.copy()} if self._has_history else {}

    def recall(self, memory: Mapping[str, Array]) -> None:
        self._has_history = "lost" in memory
        self._lost = memory.get("lost", np.zeros(len(self._free))).copy()
