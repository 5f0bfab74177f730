"""The kernels of the terms that work node by node."""

from typing import NamedTuple

from pliant.arrays import Array
from pliant.compute.crew import Chunk, parallel
from pliant.compute.jit import kernel
from pliant.geometry.vectors import add, dot, put, row, scale, subtract
from pliant.solvers.final.linear.blocks import block, times, transposed_times
from pliant.solvers.final.linear.sparsity import Pattern

NODES = 1536  # In a chunk.


class Pulls(NamedTuple):
    """By node: a spring to where it would coast, a constant force, and a spring to its anchor."""

    inertia: Array
    coasting: Array
    weight: Array
    tethers: Array
    anchors: Array


@parallel(NODES)
def pull_energy(chunk: Chunk, pulls: Pulls, x: Array) -> float:
    total = 0.0
    for node in range(chunk.first, chunk.last):
        drift = subtract(row(x, node), row(pulls.coasting, node))
        slack = subtract(row(x, node), row(pulls.anchors, node))
        own = pulls.inertia[node] * dot(drift, drift) + pulls.tethers[node] * dot(slack, slack)
        total += 0.5 * own - dot(drift, row(pulls.weight, node))
    return total


@parallel(NODES)
def add_pulls(
    chunk: Chunk, pulls: Pulls, pattern: Pattern, x: Array, gradient: Array, blocks: Array
) -> None:
    for node in range(chunk.first, chunk.last):
        i = pattern.rows[node]
        if i < 0:
            continue
        drift = scale(pulls.inertia[node], subtract(row(x, node), row(pulls.coasting, node)))
        slack = scale(pulls.tethers[node], subtract(row(x, node), row(pulls.anchors, node)))
        own = subtract(add(drift, slack), row(pulls.weight, node))
        put(gradient, node, add(row(gradient, node), own))
        diagonal, stiffness = pattern.starts[i + 1] - 1, pulls.inertia[node] + pulls.tethers[node]
        for axis in range(3 * (stiffness != 0)):
            blocks[diagonal, axis, axis] += stiffness


@kernel
def add_product(pattern: Pattern, blocks: Array, vectors: Array, out: Array) -> None:
    """Of the matrix and vectors that are by node."""
    for i in range(len(pattern.nodes)):
        a = pattern.nodes[i]
        for k in range(pattern.starts[i], pattern.starts[i + 1]):
            b, m = pattern.nodes[pattern.columns[k]], block(blocks, k)
            put(out, a, add(row(out, a), times(m, row(vectors, b))))
            if a != b:
                put(out, b, add(row(out, b), transposed_times(m, row(vectors, a))))
