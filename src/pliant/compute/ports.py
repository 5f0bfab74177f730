"""How an element function reaches memory. Each backend implements these four ports."""

from __future__ import annotations

import math
from collections.abc import Iterable
from typing import Any, Protocol

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.algebra import Scalar


class Rows(Protocol):
    """Shape (n, 4): data that elements share, such as nodes."""

    def get(self, index: Any = None) -> list[Scalar]:
        """The row at `index`, an entry of integer `Columns`; by default the element's own."""

    def set(self, values: Iterable[Scalar], index: Any = None) -> None:
        """Elements that run together must not write different values to one row."""

    def add(self, values: Iterable[Scalar], index: Any) -> None:
        """Elements that run together may add to one row."""


class Columns(Protocol):
    """Shape (blocks, fields, width), from `pack`: each element's own data."""

    def __getitem__(self, fields: int | slice) -> Any: ...

    def __setitem__(self, fields: int | slice, values: Any) -> None: ...


class Uniforms(Protocol):
    """Shape (fields,): values that are the same for all elements."""

    def __getitem__(self, fields: int | slice) -> Any: ...


class Sums(Protocol):
    """Shape (fields, width): running totals over elements, one for each lane."""

    def add(self, values: Iterable[Scalar]) -> None: ...


def pack(table: Array, width: int, dtype: Any) -> Array:
    """Lays a table of shape (elements, fields) out as `Columns`.

    The last block is padded with its last element: twin lanes store the same answer twice.
    """
    rows = np.minimum(arange(-(-len(table) // width) * width), len(table) - 1)
    blocks = table[rows].reshape(-1, width, table.shape[1]).swapaxes(1, 2)
    packed = aligned_zeros(blocks.shape, dtype)
    packed[:] = blocks
    return packed


def unpack(columns: Array) -> Array:
    """The table of shape (elements and padding, fields) that `pack` was given."""
    return columns.swapaxes(1, 2).reshape(-1, columns.shape[1])


def aligned_zeros(shape: tuple[int, ...], dtype: Any) -> Array:
    """Zeros that start on a cache line, so that no vector load straddles two."""
    size = math.prod(shape) * np.dtype(dtype).itemsize
    memory = np.zeros(size + 64, np.uint8)
    start = -memory.ctypes.data % 64
    return memory[start : start + size].view(dtype).reshape(shape)
