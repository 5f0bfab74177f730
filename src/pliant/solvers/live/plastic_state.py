"""Creases and dents, by element. They outlive a change of pose, of solver and of vector width."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, least_in
from pliant.compute.ports import pack, unpack
from pliant.materials.energy import Energy
from pliant.model.model import BodyModel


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

    def flowed(self, body: BodyModel, index: int, energy: Energy, rest: Array) -> Array:
        """The rest fields of a body's elements in SI units, from those that were modelled."""
        if columns := self._columns.get(f"{index}/dents"):
            cage, rest = body.cage, rest.copy()
            dents = np.eye(3) + columns.read().reshape(-1, 3, 3).swapaxes(1, 2)
            axes = (
                cage.nodes[cage.cells[:, [4, 2, 1]]] - cage.nodes[cage.cells[:, :1]]
            ) / cage.cell_size
            axes = np.repeat(axes, len(dents) // len(axes), axis=0)  # Dents are in each cell's own.
            rest[:, :9] = (
                rest[:, :9].reshape(-1, 3, 3) @ axes.swapaxes(1, 2) @ dents @ axes
            ).reshape(-1, 9)
        elif columns := self._columns.get(f"{index}/{energy.name}"):
            rest = rest.copy()
            rest[:, columns.fields] += columns.read() - self._at_start[f"{index}/{energy.name}"]
        return rest

    def memory(self) -> dict[str, Array]:
        return {name: columns.read() for name, columns in self._columns.items()}

    def recall(self, memory: Mapping[str, Array]) -> None:
        """A body whose elements have changed in number is as it was on the start frame."""
        for name, start in self._at_start.items():
            table = memory.get(name, start)
            self._columns[name].write(table if table.shape == start.shape else start)
