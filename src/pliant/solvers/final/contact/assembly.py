"""Adds contact to the linear system without changing the matrix's pattern.

A contact's nodes fall into clusters that the pattern already joins, usually one for each of its two
features. Blocks within a cluster go into the matrix, where the preconditioner sees them. Those
between clusters are applied on the fly. A node that animation holds far more firmly than the
contact could move it, as most of a skin's are, takes the force and is otherwise left out.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.jit import helper, inlined, kernel
from pliant.compute.quads import first_three, load, minus, plus, spread, store, times
from pliant.geometry.embedding import Embedding
from pliant.geometry.vectors import add, put, row, scale, subtract
from pliant.solvers.final.contact.augmented_lagrangian import Response
from pliant.solvers.final.contact.linearisation import Planes
from pliant.solvers.final.linear.blocks import add_block, block, put_block
from pliant.solvers.final.linear.simd_blocks import add_mix, lane_sum, rows_of
from pliant.solvers.final.linear.sparsity import Pattern, find_block

_IMMOVABLE = 1e5  # A lone node's own stiffness, in a contact's.


class CrossBlocks(NamedTuple):
    """The contacts that have more than one cluster."""

    hessians: Array
    clusters: Array  # Where each link's clusters start.
    entries: Array  # Where each cluster's entries start.
    rows: Array
    weights: Array


def add_contacts(
    pattern: Pattern,
    embedding: Embedding,
    planes: Planes,
    response: Response,
    gradient: Array,
    blocks: Array,
) -> CrossBlocks:
    count = len(response.gap)
    clusters, entries, rows = (np.zeros(most * count + 1, np.int64) for most in (1, 4, 16))
    cross_blocks = CrossBlocks(
        np.empty((count, 3, 3)), clusters, entries, rows, np.empty(16 * count)
    )
    count = _add(
        pattern,
        embedding.nodes,
        embedding.weights,
        planes,
        response,
        gradient,
        blocks,
        cross_blocks,
    )
    return cross_blocks._replace(hessians=cross_blocks.hessians[:count])


@inlined
def _joined(pattern: Pattern, rows: Array, first: int, middle: int, last: int) -> bool:
    for a in range(first, middle):
        for b in range(middle, last):
            if find_block(pattern, rows[a], rows[b]) < 0:
                return False
    return True


@kernel
def _add(
    pattern: Pattern,
    nodes: Int32,
    shares: Array,
    planes: Planes,
    response: Response,
    gradient: Array,
    blocks: Array,
    cross_blocks: CrossBlocks,
) -> int:
    count, rows, weights, entries = 0, cross_blocks.rows, cross_blocks.weights, cross_blocks.entries
    for pair in range(len(response.gap)):
        hessian = block(response.hessian, pair)
        stiffness = hessian[0][0] + hessian[1][1] + hessian[2][2]
        if stiffness == 0:
            continue
        force = add(scale(response.push[pair], row(planes.normal, pair)), row(response.grip, pair))
        first = last = cross_blocks.clusters[count]
        for corner in range(4):
            v, middle = planes.corners[pair, corner], entries[last]
            end = middle
            for k in range(4):
                weight, node = planes.weights[pair, corner] * shares[v, k], np.int64(nodes[v, k])
                if weight != 0 and pattern.rows[node] >= 0:
                    put(gradient, node, subtract(row(gradient, node), scale(weight, force)))
                    rows[end], weights[end] = pattern.rows[node], weight
                    end += not (
                        pattern.is_lone[rows[end]]
                        and blocks[pattern.starts[rows[end]], 0, 0] > _IMMOVABLE * stiffness
                    )
            if end == middle:
                continue
            if last > first and _joined(pattern, rows, entries[last - 1], middle, end):
                entries[last] = _merge(rows, weights, entries[last - 1], middle, end)
            else:
                last += 1
                entries[last] = end
        for cluster in range(first, last):
            for a in range(entries[cluster], entries[cluster + 1]):
                for b in range(entries[cluster], a + 1):
                    slot, weight = find_block(pattern, rows[a], rows[b]), weights[a] * weights[b]
                    x, y, z = hessian
                    add_block(blocks, slot, (scale(weight, x), scale(weight, y), scale(weight, z)))
        if last - first > 1:
            put_block(cross_blocks.hessians, count, hessian)
            count += 1
            cross_blocks.clusters[count] = last
    return count


@helper
def _merge(rows: Array, weights: Array, first: int, middle: int, last: int) -> int:
    """Joins two runs of entries into one in which no row repeats, and returns its end."""
    end = middle
    for b in range(middle, last):
        a = first
        while a < end and rows[a] != rows[b]:
            a += 1
        if a < end:
            weights[a] += weights[b]
        else:
            rows[end], weights[end] = rows[b], weights[b]
            end += 1
    return end


@helper
def multiply_cross_blocks(
    cross_blocks: CrossBlocks, x: Array, product: Array, sums: Array
) -> float:
    """Returns `x` times what it added to `product`. All three arrays have rows of four."""
    curvature = spread(0.0)
    for link in range(len(cross_blocks.hessians)):
        first, last, whole = (
            cross_blocks.clusters[link],
            cross_blocks.clusters[link + 1],
            spread(0.0),
        )
        for cluster in range(first, last):
            part = spread(0.0)
            for k in range(cross_blocks.entries[cluster], cross_blocks.entries[cluster + 1]):
                part = plus(
                    part, times(spread(cross_blocks.weights[k]), load(x, 4 * cross_blocks.rows[k]))
                )
            store(sums, 4 * (cluster - first), part)
            whole = plus(whole, part)
        for cluster in range(first, last):
            part = load(sums, 4 * (cluster - first))
            force = add_mix(
                spread(0.0), rows_of(cross_blocks.hessians, link), first_three(minus(whole, part))
            )
            curvature = plus(curvature, times(part, force))
            for k in range(cross_blocks.entries[cluster], cross_blocks.entries[cluster + 1]):
                i = 4 * cross_blocks.rows[k]
                store(
                    product,
                    i,
                    plus(load(product, i), times(spread(cross_blocks.weights[k]), force)),
                )
    return lane_sum(curvature)
