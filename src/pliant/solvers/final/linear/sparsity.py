"""Which 3x3 blocks of the Hessian exist. Only the lower triangle is stored, row by row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32, arange
from pliant.compute.jit import inlined, kernel
from pliant.materials.energy import lower_blocks
from pliant.solvers.final.linear.ordering import ordered

AS_IS, TRANSPOSED = 1, 2
_BLOCKS_A_THREAD = 6000


class Pattern(NamedTuple):
    """Rows are in the order of `ordering`, which threads can work on piece by piece.

    A piece's blocks lie in its own columns or in those of earlier levels, and the pieces of one
    level share no column. The rows that are parts by themselves come last, and are in no piece.
    """

    nodes: Array  # By row.
    rows: Array  # By node; -1 for one that never moves.
    starts: Array  # Where each row's blocks start. Its diagonal block is its last.
    columns: Array
    parts: Array  # Where each connected part's rows start.
    owners: Array  # By row, its part.
    pieces: Array  # Each one's first row and its end.
    levels: Array  # Where each level's pieces start.
    first_lone: int

    @property
    def useful_threads(self) -> int:
        return len(self.columns) // _BLOCKS_A_THREAD


def build_pattern(elements: Sequence[Array], moving: Array) -> Pattern:
    count, free = len(moving), np.flatnonzero(moving)
    ends = [nodes[:, lower_blocks(nodes.shape[1])].reshape(-1, 2) for nodes in elements]
    pairs = np.concatenate([np.column_stack([free, free]), *ends])
    first, second = pairs[moving[pairs[:, 0]] & moving[pairs[:, 1]]].T
    keys = np.unique(np.maximum(first, second) * count + np.minimum(first, second))
    high, low = np.divmod(keys, count)

    nodes, parts, pieces, levels = ordered(high, low, moving)
    rows = np.full(count, -1, np.int64)
    rows[nodes] = arange(len(nodes))
    keys = np.sort(np.maximum(rows[high], rows[low]) * count + np.minimum(rows[high], rows[low]))
    starts = np.searchsorted(keys, arange(len(nodes) + 1) * count)
    columns, sizes = (keys % count).astype(np.uint32), np.diff(parts)
    owners, first_lone = np.repeat(arange(len(sizes)), sizes), int(sizes[sizes > 1].sum())
    return Pattern(nodes, rows, starts, columns, parts, owners, pieces, levels, first_lone)


@inlined
def find_block(pattern: Pattern, row: int, column: int) -> int:
    """The index of the block for two rows in either order, or -1."""
    for k in range(
        pattern.starts[max(row, column) + 1] - 1, pattern.starts[max(row, column)] - 1, -1
    ):
        if pattern.columns[k] == min(row, column):
            return k
    return -1


def block_slots(pattern: Pattern, elements: Array) -> Array:
    """For each element's lower blocks: four times its index, plus how it is added; or 0."""
    pairs = np.array(lower_blocks(elements.shape[1]), np.int64)
    slots = np.zeros((len(elements), len(pairs)), np.int32)
    _find_slots(pattern, elements, pairs, slots)
    return slots


@kernel
def _find_slots(pattern: Pattern, elements: Int32, pairs: Array, slots: Int32) -> None:
    for element in range(len(elements)):
        for k in range(len(pairs)):
            row = pattern.rows[elements[element, pairs[k, 0]]]
            column = pattern.rows[elements[element, pairs[k, 1]]]
            if min(row, column) >= 0:
                # A node that stands twice in an element gets their block both ways.
                mirrored = row <= column and pairs[k, 0] != pairs[k, 1]
                how = AS_IS * (row >= column) + TRANSPOSED * mirrored
                slots[element, k] = 4 * find_block(pattern, row, column) + how
