"""Sums and extremes over the nodes, which NumPy is slow at with three columns."""

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.crew import Chunk, parallel
from pliant.compute.jit import kernel
from pliant.geometry.vectors import add, dot, put, row, scale, subtract
from pliant.solvers.final.terms.node_kernels import NODES


@parallel(4 * NODES)
def measure_step(
    chunk: Chunk, step: Array, gradient: Array, x: Array, coasting: Array, out: Array
) -> float:
    """Returns the slope. The rows of `out` get its largest entries, its lengths, and the largest
    entries of the change from coasting.
    """
    slope = 0.0
    for node in range(chunk.first, chunk.last):
        own, change = row(step, node), subtract(row(x, node), row(coasting, node))
        out[0, node] = max(abs(own[0]), abs(own[1]), abs(own[2]))
        out[1, node] = np.sqrt(dot(own, own))
        out[2, node] = max(abs(change[0]), abs(change[1]), abs(change[2]))
        slope += dot(own, row(gradient, node))
    return slope


@kernel
def spread_forces(
    corners: Array, weights: Array, nodes: Int32, shares: Array, forces: Array, out: Array
) -> None:
    """Adds each pair's to the nodes of its corners."""
    for pair in range(len(forces)):
        for corner in range(4):
            v = corners[pair, corner]
            for k in range(4):
                if shares[v, k] != 0:
                    force = scale(weights[pair, corner] * shares[v, k], row(forces, pair))
                    put(out, nodes[v, k], add(row(out, nodes[v, k]), force))


@parallel(4 * NODES)
def count_wrenched(
    chunk: Chunk, edges: Array, rest: Array, before: Array, after: Array, factor: float
) -> float:
    """The edges that have grown by more than a factor, beyond their rest length."""
    count = 0.0
    for edge in range(chunk.first, chunk.last):
        a, b = edges[edge, 0], edges[edge, 1]
        first, old = subtract(row(rest, a), row(rest, b)), subtract(row(before, a), row(before, b))
        new = subtract(row(after, a), row(after, b))
        count += dot(new, new) > factor * factor * max(dot(first, first), dot(old, old))
    return count


@kernel
def sum_moments(owner: Array, weights: Array, vectors: Array, out: Array) -> None:
    """Writes in each body's row the sum of its weighted vectors, then of their weighted squares."""
    total, squares = (0.0, 0.0, 0.0), 0.0
    for node in range(len(owner)):
        own = scale(weights[node], row(vectors, node))
        total, squares = add(total, own), squares + dot(own, row(vectors, node))
        if node + 1 == len(owner) or owner[node + 1] != owner[node]:
            body = out[owner[node]]
            body[0], body[1], body[2], body[3] = total[0], total[1], total[2], squares
            total, squares = (0.0, 0.0, 0.0), 0.0
