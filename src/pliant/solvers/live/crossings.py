"""Follows the bodies that Live has let cross for long enough to be seen."""

from collections.abc import Mapping, Sequence

import numpy as np

from pliant.arrays import Array
from pliant.model.model import Model
from pliant.model.overlap import Overlap

_FRAMES = 6  # In a row. Most crossings are pushed back sooner.
_STUBBORN = 10


class Crossings:
    def __init__(self, model: Model, free: Array, overlaps: Sequence[Overlap]) -> None:
        """Bodies that start tangled have been told of already."""
        tangled = {name for overlap in overlaps for name in overlap.bodies}
        self._names = [body.name for body in model.scene.bodies]
        self._watched = free & [name not in tangled for name in self._names]
        self.recall({})
        self._told: dict[str, int] = {}  # The first frame, by name.

    @property
    def stubborn(self) -> Array:
        """By body, whether pushing has failed to part it for so long that it only stirs it."""
        return self._runs > _STUBBORN

    def memory(self) -> dict[str, Array]:
        return {"runs": self._runs.copy()}

    def recall(self, memory: Mapping[str, Array]) -> None:
        self._runs = memory.get("runs", np.zeros(len(self._watched), np.int64)).copy()

    def follow(self, frame: int, crossed: Array) -> None:
        self._runs = (self._runs + 1) * (self._watched & (crossed > 0))
        for index in np.flatnonzero(self._runs == _FRAMES):
            self._told.setdefault(self._names[index], frame - _FRAMES + 1)

    @property
    def messages(self) -> dict[str, str]:
        if not self._told:
            return {}
        (name, frame), *more = self._told.items()
        others = f", and {len(more)} more later" if more else ""
        return {
            "crossed": f"Live lets {name} pass through a surface from frame {frame}{others}; "
            "bake with Final, which never does"
        }
