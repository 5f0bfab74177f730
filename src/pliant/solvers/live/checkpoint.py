"""Saves and restores the arrays of a group that are declared as the state of its pose."""

from collections.abc import Mapping

import numpy as np

from pliant.arrays import Array
from pliant.compute.declared import Role, arrays_with
from pliant.solvers.live.body_stages import Group


class StateArrays:
    def __init__(self, group: Group) -> None:
        """Every group shares the same arrays of state, so any will do."""
        lasting, arrays = arrays_with(Role.LASTING, group), arrays_with(Role.STATE, group)
        self._posed = {path: array for path, array in arrays.items() if path not in lasting}

    def outline(self) -> Array:
        """Differs between two sets of arrays whose memories do not fit each other."""
        text = repr([(path, array.shape) for path, array in self._posed.items()])
        return np.frombuffer(text.encode(), np.uint8)

    def memory(self) -> dict[str, Array]:
        return {path: array.copy() for path, array in self._posed.items() if array.size}

    def recall(self, memory: Mapping[str, Array]) -> None:
        """With an empty memory, it is all cleared."""
        for path, array in self._posed.items():
            array[:] = memory[path] if memory and array.size else 0
