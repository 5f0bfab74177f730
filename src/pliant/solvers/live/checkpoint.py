"""Saves and restores every array of a group that is declared as state."""

from collections.abc import Mapping

import numpy as np

from pliant.arrays import Array
from pliant.compute.declared import Role, arrays_with
from pliant.solvers.live.body_stages import Group


class StateArrays:
    def __init__(self, group: Group) -> None:
        """Every group shares the same arrays of state, so any will do."""
        self._lasting = arrays_with(Role.LASTING, group)
        self._at_start = {path: array.copy() for path, array in self._lasting.items()}
        arrays = arrays_with(Role.STATE, group).items()
        self._posed = {path: array for path, array in arrays if path not in self._lasting}

    def outline(self) -> Array:
        """Differs between two sets of arrays whose memories do not fit each other."""
        text = repr([(path, array.shape) for path, array in self._posed.items()])
        return np.frombuffer(text.encode(), np.uint8)

    def memory(self) -> dict[str, Array]:
        arrays = (self._posed | self._lasting).items()
        return {path: array.copy() for path, array in arrays if array.size}

    def recall_material(self, memory: Mapping[str, Array]) -> None:
        """What does not fit is as it was on the start frame."""
        for path, array in self._lasting.items():
            fits = path in memory and memory[path].shape == array.shape
            array[:] = memory[path] if fits else self._at_start[path]

    def recall_pose(self, memory: Mapping[str, Array]) -> None:
        """With an empty memory, it is all cleared."""
        for path, array in self._posed.items():
            array[:] = memory[path] if memory and array.size else 0
