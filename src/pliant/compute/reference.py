"""Runs an element function on NumPy arrays. In float64 this is the oracle for compiled code."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute import ports
from pliant.compute.algebra import Scalar


@dataclass
class _Port:
    array: Array
    blocks: slice
    width: int

    @property
    def shape(self) -> tuple[int, int]:
        """The shape of one scalar."""
        return self.blocks.stop - self.blocks.start, self.width


class _Rows(_Port):
    def _index(self, index: Any) -> Any:
        if index is not None:
            return index
        own = arange(self.blocks.start * self.width, self.blocks.stop * self.width)
        return own.reshape(self.shape)

    def get(self, index: Any = None) -> list[Scalar]:
        return list(np.moveaxis(self.array[self._index(index)], -1, 0))

    def set(self, values: Iterable[Scalar], index: Any = None) -> None:
        for axis, value in enumerate(values):
            self.array[self._index(index), axis] = value

    def add(self, values: Iterable[Scalar], index: Any) -> None:
        for axis, value in enumerate(values):
            np.add.at(self.array[:, axis], index, value)


class _Columns(_Port):
    def __getitem__(self, fields: int | slice) -> Any:
        values = self.array[self.blocks, fields].copy()
        return list(values.swapaxes(0, 1)) if isinstance(fields, slice) else values

    def __setitem__(self, fields: int | slice, values: Any) -> None:
        if isinstance(fields, slice):
            for field, value in enumerate(values, fields.start or 0):
                self[field] = value
        else:
            self.array[self.blocks, fields] = values


class _Uniforms(_Port):
    def __getitem__(self, fields: int | slice) -> Any:
        return self.array[fields]


class _Sums(_Port):
    def add(self, values: Iterable[Scalar]) -> None:
        for field, value in enumerate(values):
            self.array[field] += np.broadcast_to(value, self.shape).sum(axis=0)


PORTS: dict[type, type[_Port]] = {
    ports.Rows: _Rows,
    ports.Columns: _Columns,
    ports.Uniforms: _Uniforms,
    ports.Sums: _Sums,
}
