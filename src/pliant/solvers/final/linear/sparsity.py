"""Which 3x3 blocks of the Hessian exist. Only the lower triangle is stored, row by row."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32, arange
from pliant.compute.jit import inlined, kernel
from pliant.materials.energy import lower_blocks

AS_IS, TRANSPOSED = 1, 2
_BLOCKS_A_THREAD = 6000
_MOST_OF_THE_BLOCKS, _FEWEST_TO_HALVE = 0.6, 1200


class Pattern(NamedTuple):
    """Rows are in reverse Cuthill-McKee order, which suits the cache and the preconditioner.

    Threads can work on pieces that share no block. Each connected part is one, but a part with most
    of the blocks is ordered from both ends toward a seam (van der Vorst 1987), and is two.

    A piece's rows are then sorted into waves, within which none depends on another. That leaves the
    factor as it is, and lets the processor start on a row before the last is done.
    """

    nodes: Array  # By row.
    rows: Array  # By node; -1 for one that never moves.
    starts: Array  # Where each row's blocks start. Its diagonal block is its last.
    columns: Array
    parts: Array  # Where each connected part's rows start.
    pieces: Array  # Each one's first row, its end and its part. The last is the seam, or is empty.
    is_lone: Array  # By row, whether it is a part by itself.

    @property
    def useful_threads(self) -> int:
        return min(len(self.pieces) - 1, len(self.columns) // _BLOCKS_A_THREAD)


@inlined
def falls_to(pattern: Pattern, piece: int, task: int, tasks: int) -> bool:
    """Deals out all pieces but the seam, by where their middle rows' blocks lie."""
    middle = (pattern.pieces[piece, 0] + pattern.pieces[piece, 1]) // 2
    return bool(pattern.starts[middle] * tasks // len(pattern.columns) == task)


def build_pattern(elements: Sequence[Array], moving: Array) -> Pattern:
    count, free = len(moving), np.flatnonzero(moving)
    ends = [nodes[:, lower_blocks(nodes.shape[1])].reshape(-1, 2) for nodes in elements]
    pairs = np.concatenate([np.column_stack([free, free]), *ends])
    pairs = pairs[moving[pairs].all(axis=1)]
    high, low = np.divmod(np.unique(pairs.max(axis=1) * count + pairs.min(axis=1)), count)

    sources, targets = np.concatenate([high, low]), np.concatenate([low, high])
    degrees = np.bincount(sources, minlength=count)
    neighbours = targets[np.lexsort((degrees[targets], sources))]
    nodes, first = np.zeros(len(free), np.int64), np.zeros(len(free), np.bool_)
    spans, waves = np.append(0, np.cumsum(degrees)), np.zeros(count, np.int64)
    _order(spans, neighbours, np.where(moving, 0, 3).astype(np.int64), nodes, first)
    parts = np.append(np.flatnonzero(first), len(nodes))
    pieces = _cut(nodes, parts, sources, targets, degrees)
    _number_waves(spans, neighbours, nodes, waves)
    piece = np.searchsorted(np.sort(pieces[:, 0]), arange(len(nodes)), "right")
    nodes = nodes[np.lexsort((waves[nodes], piece))]
    rows = np.full(count, -1, np.int64)
    rows[nodes] = arange(len(nodes))

    keys = np.sort(np.maximum(rows[high], rows[low]) * count + np.minimum(rows[high], rows[low]))
    starts = np.searchsorted(keys, arange(len(nodes) + 1) * count)
    is_lone = np.repeat(np.diff(parts) == 1, np.diff(parts))
    return Pattern(nodes, rows, starts, (keys % count).astype(np.uint32), parts, pieces, is_lone)


def _cut(nodes: Array, parts: Array, sources: Array, targets: Array, degrees: Array) -> Array:
    """Returns the pieces, and reorders the nodes of a part that it halves."""
    pieces = np.column_stack([parts[:-1], parts[1:], arange(len(parts) - 1)])
    sizes = np.diff(np.append(0, np.cumsum(degrees[nodes]))[parts])
    is_large = (sizes >= _MOST_OF_THE_BLOCKS * sizes.sum()) & (np.diff(parts) >= _FEWEST_TO_HALVE)
    if not is_large.any():
        return np.vstack([pieces, [0, 0, 0]])
    first, last, part = pieces[sizes.argmax()]
    own, width = nodes[first:last], 0
    for _ in range(2):  # The first try tells how wide the seam is.
        half = max((len(own) - width) // 2, 1)
        near, far = np.split(own, [half])
        on_seam = np.isin(far, targets[np.isin(sources, near)])
        width = int(on_seam.sum())
    own[half:] = np.concatenate([far[~on_seam][::-1], far[on_seam]])
    pieces[part, 1] = first + half
    return np.vstack([pieces, [first + half, last - width, part], [last - width, last, part]])


@kernel
def _order(starts: Array, neighbours: Array, visits: Array, nodes: Array, first: Array) -> None:
    """Three searches of each part, each from where the last ended, so as to start at a far end."""
    done = 0
    for seed in range(len(visits)):
        if visits[seed]:
            continue
        origin, end = seed, done
        for search in range(1, 4):
            nodes[done], visits[origin], head, end = origin, search, done, done + 1
            while head < end:
                for k in range(starts[nodes[head]], starts[nodes[head] + 1]):
                    if visits[neighbours[k]] < search:
                        visits[neighbours[k]], nodes[end] = search, neighbours[k]
                        end += 1
                head += 1
            origin = nodes[end - 1]
        for k in range((end - done) // 2):
            nodes[done + k], nodes[end - 1 - k] = nodes[end - 1 - k], nodes[done + k]
        first[done], done = True, end


@kernel
def _number_waves(starts: Array, neighbours: Array, nodes: Array, waves: Array) -> None:
    """Puts each node one wave after the last of its neighbours that come before it."""
    for node in nodes:
        wave = 0
        for k in range(starts[node], starts[node + 1]):
            wave = max(wave, waves[neighbours[k]])
        waves[node] = wave + 1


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
