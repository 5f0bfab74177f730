"""The array type that every layer speaks, and what NumPy lacks for it."""

from typing import Annotated, Any, TypeAlias

import numpy as np

Array: TypeAlias = np.ndarray[Any, Any]
# A kernel's integers have 64 bits unless it says otherwise. The tests hold every call to that.
Int32: TypeAlias = Annotated[Array, np.int32]
Int64: TypeAlias = Annotated[Array, np.int64]
Float32: TypeAlias = Annotated[Array, np.float32]
Float64: TypeAlias = Annotated[Array, np.float64]
Bools: TypeAlias = Annotated[Array, np.bool_]


def arange(*bounds: Any) -> Array:
    """In 64 bits. NumPy 1 makes integers of 32 on Windows, unless it is given a type."""
    return np.arange(*bounds, dtype=np.int64)


def inner(a: Array, b: Array) -> float:
    """The sum of the products of two arrays' entries.

    `np.vdot` hands long sums to BLAS, whose threads change the rounding with their number and
    then keep spinning on the cores that ours need.
    """
    return float(np.einsum("i,i", a.ravel(), b.ravel()))


def norms(rows: Array) -> Array:
    """Of each row. NumPy's own is several times slower along an axis as short as three."""
    return np.asarray(np.sqrt(np.einsum("ij,ij->i", rows, rows)))


def units(vectors: Array) -> Array:
    """Along the last axis. A vector of no length stays so."""
    return vectors / np.maximum(np.linalg.norm(vectors, axis=-1, keepdims=True), 1e-300)


def least_in(groups: Array, *ranks: Array) -> Array:
    """For each group that occurs, in rising order, the place of its entry that ranks lowest."""
    order = np.lexsort((*ranks[::-1], groups))
    return order[np.diff(groups[order], prepend=-1) != 0].astype(np.int64)


def matches(ordered: Array, wanted: Array) -> tuple[Array, Array]:
    """Every pair of places in `wanted` and in `ordered` that hold the same value."""
    first, last = np.searchsorted(ordered, wanted), np.searchsorted(ordered, wanted, "right")
    rows = np.repeat(arange(len(wanted)), last - first)
    return rows, arange(len(rows)) + (last - np.cumsum(last - first))[rows]


def ranks(counts: Array) -> tuple[Array, Array]:
    """For groups of these sizes in a row, each member's group and its place in that."""
    owners = np.repeat(arange(len(counts)), counts)
    return owners, arange(len(owners)) - (np.cumsum(counts) - counts)[owners]
