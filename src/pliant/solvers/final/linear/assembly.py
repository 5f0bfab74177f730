"""Moves numbers between nodes, the padded rows that element lanes read, and a matrix's blocks."""

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.algebra import Vec3
from pliant.compute.elements import element
from pliant.compute.host import FLOAT64_LANES as LANES
from pliant.compute.jit import helper, kernel
from pliant.compute.ports import Columns, Rows
from pliant.geometry.vectors import Vector, add, put, row
from pliant.solvers.final.linear.blocks import add_block, transposed
from pliant.solvers.final.linear.sparsity import AS_IS, TRANSPOSED


@kernel
def widen(x: Array, rows: Array) -> None:
    for node in range(len(x)):
        rows[node, 0], rows[node, 1], rows[node, 2] = x[node, 0], x[node, 1], x[node, 2]


@kernel
def add_rows(rows: Array, sums: Array) -> None:
    for node in range(len(sums)):
        put(sums, node, add(row(sums, node), (rows[node, 0], rows[node, 1], rows[node, 2])))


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


@kernel
def measure_changes(before: Array, after: Array, places: Int32, nodes: Int32, out: Array) -> None:
    _change(0, len(nodes), (before, after, places, nodes, out))


@helper
def _lane(values: Array, first: int, step: int) -> Vector:
    """Three fields of one element. Unsigned indices are not checked for a sign."""
    return (
        values[np.uint64(first)],
        values[np.uint64(first + step)],
        values[np.uint64(first + 2 * step)],
    )


@kernel
def scatter(values: Array, slots: Int32, blocks: Array) -> None:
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
                    _lane(values, first, along),
                    _lane(values, first + down, along),
                    _lane(values, first + 2 * down, along),
                )
                add_block(blocks, slot >> 2, m)
                if slot & 3 == AS_IS | TRANSPOSED:
                    add_block(blocks, slot >> 2, transposed(m))
