"""How long the warm-up has left, at the pace that this machine has shown so far."""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.solvers.warmup import Milestone

_LONE, _SOLIDS, _CLOTH, _LIVE, _GARMENTS, _PLASTICITY, _HAIR, _JOINTS, _FINAL = Milestone
_TOUCHING = {_SOLIDS, _CLOTH, _LIVE, _GARMENTS, _PLASTICITY, _HAIR, _JOINTS}
# Processor seconds of kernels, and the milestones that need them. The first to be reached pays.
_SECONDS = (
    (6, {_LONE, *_TOUCHING}),
    (7, {_LONE, _SOLIDS, _LIVE, _PLASTICITY, _FINAL}),
    (31, _TOUCHING),
    (4, {_SOLIDS, _LIVE, _PLASTICITY}),
    (6, {_CLOTH, _LIVE, _GARMENTS}),
    (8, {_CLOTH, _LIVE}),
    (7, {_LIVE}),
    (4, {_GARMENTS}),
    (4, {_PLASTICITY}),
    (4, {_HAIR}),
    (6, {_JOINTS, _FINAL}),
    (8, {_JOINTS}),
    (31, {_FINAL}),
)
_TOTAL = sum(seconds for seconds, _ in _SECONDS)
_TRUSTED = 10  # Seconds of those. Until more have been timed, the pace stays near 1.
_CACHED = 0.15  # A step that takes less than this share of its time was loaded, not compiled.


def usual_seconds(order: Sequence[Milestone]) -> Array:
    """Of each in turn, when those that are not in `order` have been reached."""
    usual = np.zeros(len(order))
    for seconds, users in _SECONDS:
        if users <= {*order}:
            usual[min(map(order.index, users))] += seconds
    return usual


class Forecast:
    def __init__(self, order: Sequence[Milestone], now: float) -> None:
        self._usual, self._reports = usual_seconds(order), [now]

    def note(self, now: float) -> None:
        """As each milestone is reached."""
        self._reports.append(now)

    def _outlook(self, now: float) -> tuple[float, float]:
        """The pace, and the seconds that would be left at a pace of 1."""
        usual, reports = self._usual, self._reports[: len(self._usual) + 1]
        done, taken = len(reports) - 1, np.diff([*reports, now])[: len(usual)]
        is_timed = taken > _CACHED * usual[: len(taken)]
        is_timed[done:] = taken[done:] > usual[done : done + 1]  # The one under way, if overdue.
        pace = (_TRUSTED + taken[is_timed].sum()) / (_TRUSTED + usual[: len(taken)][is_timed].sum())
        under_way = np.maximum(usual[done : done + 1] - taken[done:] / pace, 0).sum()
        return float(pace), float(under_way + usual[done + 1 :].sum())

    def seconds_left(self, now: float) -> float:
        pace, left = self._outlook(now)
        return pace * left

    def share(self, now: float) -> float:
        """That is done, of all milestones."""
        return 1 - self._outlook(now)[1] / _TOTAL
