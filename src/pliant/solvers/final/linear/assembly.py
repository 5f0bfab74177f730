"""Moves numbers between nodes, the padded rows that element lanes read, and a matrix's blocks."""

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.algebra import Vec3
from pliant.compute.crew import Chunk, parallel
from pliant.compute.elements import element
from pliant.compute.host import FLOAT64_LANES as LANES
from pliant.compute.jit import helper
from pliant.compute.ports import Columns, Rows
from pliant.compute.quads import load, store
from pliant.geometry.vectors import Vector, add, put, row
from pliant.solvers.final.linear.blocks import add_block, transposed
from pliant.solvers.final.linear.sparsity import AS_IS, TRANSPOSED

_NODES, _BLOCKS, _RUNS = 4096, 4096, 2048 // LANES  # In a chunk.


@parallel(_NODES)
def widen(chunk: Chunk, x: Array, rows: Array) -> None:
    for node in range(chunk.first, chunk.last):
        rows[node, 0], rows[node, 1], rows[node, 2] = row(x, node)


@parallel(_NODES)
def move_rows(chunk: Chunk, rows: Array, sums: Array) -> None:
    """Adds them to the sums, and leaves zeros."""
    for node in range(chunk.first, chunk.last):
        put(sums, node, add(row(sums, node), (rows[node, 0], rows[node, 1], rows[node, 2])))
        rows[node, 0] = rows[node, 1] = rows[node, 2] = 0.0


@parallel(_BLOCKS)
def sum_blocks(chunk: Chunk, terms: Array, blocks: Array) -> None:
    """Sets the blocks to the sum of any number of arrays like them."""
    first, last, size = (
        np.uint64(9 * chunk.first),
        np.uint64(9 * chunk.last),
        np.uint64(blocks.size),
    )
    for k in range(first, last):
        blocks.flat[k] = terms.flat[k] if len(terms) else 0.0
    for term in range(np.uint64(1), np.uint64(len(terms))):
        for k in range(first, last):
            blocks.flat[k] += terms.flat[term * size + k]


@element(LANES)
def _change(before: Rows, after: Rows, places: Columns, nodes: Columns, out: Columns) -> None:
    """The largest change in three edges from the first corner, as a share of the edge, squared."""
    old, new = (
        [Vec3(*rows.get(node)[:3]) for node in own[:4]]
        for rows, own in ((before, places), (after, nodes))
    )
    largest = 0.0
    for corner in range(1, 4):
        edge = old[corner] - old[0]
        change = new[corner] - new[0] - edge
        largest = np.maximum(largest, change.dot(change) / (edge.dot(edge) + 1e-300))
    out[0] = largest


@parallel(_RUNS)
def mark_changed(
    chunk: Chunk,
    corners: Array,
    points: Array,
    places: Int32,
    nodes: Int32,
    changes: Array,
    most: float,
    is_stale: Array,
) -> float:
    """Counts the runs that have changed by more than `most`. That is infinite if one is unsound."""
    _change(chunk.first, chunk.last, (corners, points, places, nodes, changes))
    count = 0.0
    for run in range(chunk.first, chunk.last):
        is_stale[run] = False
        for lane in range(LANES):
            is_stale[run] |= changes[run, 0, lane] > most * most
            count += 0.0 if changes[run, 0, lane] < np.inf else np.inf
        count += is_stale[run]
    return count


@parallel(_RUNS)
def keep_corners(chunk: Chunk, points: Array, nodes: Int32, wanted: Array, corners: Array) -> None:
    width = nodes.shape[1] * LANES
    for run in range(chunk.first, chunk.last):
        for k in range(run * width, (run + wanted[run]) * width):
            store(corners, 4 * k, load(points, 4 * np.int64(nodes.flat[k])))


@helper
def _lane(values: Array, sign: float, first: int, step: int) -> Vector:
    """Three fields of one element. Unsigned indices are not checked for a sign."""
    return (
        sign * values.flat[np.uint64(first)],
        sign * values.flat[np.uint64(first + step)],
        sign * values.flat[np.uint64(first + 2 * step)],
    )


@helper
def scatter(values: Array, sign: float, slots: Int32, blocks: Array) -> None:
    count = slots.shape[1]
    for own in range(len(slots)):
        for k in range(count):
            first = (own // LANES * count + k) * 9 * LANES + own % LANES
            slot = slots[own, k]
            if slot & (AS_IS | TRANSPOSED):
                # Strides transpose it, since no branch on that could be predicted.
                along = LANES + LANES * (slot & TRANSPOSED)
                down = 4 * LANES - along
                m = (
                    _lane(values, sign, first, along),
                    _lane(values, sign, first + down, along),
                    _lane(values, sign, first + 2 * down, along),
                )
                add_block(blocks, slot >> 2, m)
                if slot & 3 == AS_IS | TRANSPOSED:
                    add_block(blocks, slot >> 2, transposed(m))
