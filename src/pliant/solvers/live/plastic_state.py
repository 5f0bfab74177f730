"""Creases and dents, by element. They outlive a change of pose, of solver and of vector width."""

from collections.abc import Mapping
from typing import NamedTuple

from pliant.arrays import Array, least_in
from pliant.compute.ports import pack, unpack


class PlasticColumns(NamedTuple):
    blocks: Array  # One body's share of an array that the sweep writes,
    fields: slice | list[int]  # the fields of it that flow,
    lanes: Array  # and the element of each lane.

    def read(self) -> Array:
        return unpack(self.blocks[:, self.fields])[least_in(self.lanes)]

    def write(self, table: Array) -> None:
        self.blocks[:, self.fields] = pack(table[self.lanes], self.blocks.shape[2], table.dtype)


class PlasticState:
    def __init__(self, columns: Mapping[str, PlasticColumns]) -> None:
        self._columns = columns
        self._at_start = self.memory()

    def memory(self) -> dict[str, Array]:
        return {name: columns.read() for name, columns in self._columns.items()}

    def recall(self, memory: Mapping[str, Array]) -> None:
        """A body whose elements have changed in number is as it was on the start frame."""
        for name, start in self._at_start.items():
            table = memory.get(name, start)
            self._columns[name].write(table if table.shape == start.shape else start)
