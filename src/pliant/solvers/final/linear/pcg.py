"""Preconditioned conjugate gradients."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.crew import Chunk, Crew, shared
from pliant.compute.jit import helper, inlined, kernel
from pliant.compute.quads import first_three, load, minus, plus, spread, store, times
from pliant.geometry.vectors import add, dot, put, row
from pliant.solvers.final.contact.assembly import CrossBlocks, cross_product, multiply_links
from pliant.solvers.final.linear import blocks as scalar
from pliant.solvers.final.linear.incomplete_cholesky import Factor, backward, forward
from pliant.solvers.final.linear.simd_blocks import (
    add_mix,
    add_products,
    lane_sum,
    no_rows,
    padded_rows,
    rows_of,
    summed,
)
from pliant.solvers.final.linear.sparsity import Pattern

# Jobs. They are NumPy's numbers, since Numba would compile a helper anew for each literal.
_DESCEND, _BACKWARD, _TURN = np.array([1, 2, 4], np.int64)
_LINKS, _ROWS, _PARTS = 512, 2048, 512  # In a chunk.


class RankOnes(NamedTuple):
    """Sparse vectors, whose outer products with themselves add to the matrix."""

    starts: Array
    rows: Array
    vectors: Array

    def joined(self, other: "RankOnes") -> "RankOnes":
        starts = np.append(self.starts, other.starts[1:] + self.starts[-1])
        vectors = np.concatenate([self.vectors, other.vectors])
        return RankOnes(starts, np.append(self.rows, other.rows), vectors)


NO_RANK_ONES = RankOnes(np.zeros(1, np.int64), np.zeros(0, np.int64), np.zeros((0, 3)))


class System(NamedTuple):
    pattern: Pattern
    blocks: Array
    cross_blocks: CrossBlocks
    factor: Factor
    rank_ones: RankOnes = NO_RANK_ONES


class _Work(NamedTuple):
    x: Array
    residual: Array
    direction: Array
    image: Array
    forces: Array  # Of the cross blocks, by link and cluster. They are still to be added to that.
    joined: Array  # The lone rows that something joins to another. Balancing solves the rest.


class Solution(NamedTuple):
    x: Array
    iterations: int
    scale: float  # The squared norm that the tolerance was a share of.


def solve(
    crew: Crew, system: System, right: Array, tolerance: float, most: int, scale: float = np.inf
) -> Solution:
    """Stops when the residual, in the preconditioner's norm, is `tolerance` times the first, or
    times an earlier solution's `scale` if that is less.

    `right` and the result are by node.
    """
    pattern, x, links = system.pattern, np.zeros(right.shape), system.cross_blocks
    is_joined = links.firsts[1::2] > links.firsts[:-1:2]
    is_joined[system.rank_ones.rows] = True
    joined = pattern.first_lone + np.flatnonzero(is_joined[pattern.first_lone :])
    work = _Work._make((*system.factor.vectors, np.zeros((len(links.links), 4, 4)), joined))
    return Solution(x, *_solve(crew.ready, system, work, right, x, tolerance, most, scale))


@shared
def _begin(chunk: Chunk, nodes: Array, right: Array, work: _Work) -> None:
    for i in range(chunk.first, chunk.last):
        store(work.x, 4 * i, spread(0.0))
        store(work.direction, 4 * i, spread(0.0))
        store(work.image, 4 * i, spread(0.0))
        store(work.residual, 4 * i, spread(0.0))
        work.residual[i, 0], work.residual[i, 1], work.residual[i, 2] = row(right, nodes[i])


@inlined
def _descend(system: System, work: _Work, rows: tuple[int, int], share: float) -> float:
    """Takes the last iteration's step, and begins to precondition what is left."""
    x, residual, direction, image = work.x, work.residual, work.direction, work.image
    for i in range(*rows):
        product = plus(load(image, 4 * i), cross_product(system.cross_blocks, work.forces, i))
        store(x, 4 * i, plus(load(x, 4 * i), times(spread(share), load(direction, 4 * i))))
        store(residual, 4 * i, minus(load(residual, 4 * i), times(spread(share), product)))
    return forward(system.pattern, system.factor.blocks, rows, residual, image)


@inlined
def _turn(system: System, work: _Work, rows: tuple[int, int], kept: float) -> float:
    """Finds the next direction, and overwrites `image` with the matrix times that."""
    pattern, blocks, direction, image = system.pattern, system.blocks, work.direction, work.image
    starts, columns, curvature = pattern.starts, pattern.columns, spread(0.0)
    for i in range(*rows):
        own = plus(load(image, 4 * i), times(spread(kept), load(direction, 4 * i)))
        store(direction, 4 * i, own)
        diagonal, sums, entries = starts[i + 1] - 1, no_rows(), first_three(own)
        for k in range(np.uint64(starts[i]), np.uint64(diagonal)):
            # The diagonal block follows, so there is one to spare.
            m, j = padded_rows(blocks, k), 4 * np.int64(columns[k])
            sums = add_products(sums, m, load(direction, j))
            store(image, j, add_mix(load(image, j), m, entries))
        lower = summed(sums)
        product = add_mix(lower, rows_of(blocks, diagonal), entries)
        store(image, 4 * i, product)
        curvature = plus(curvature, times(own, plus(product, lower)))
    return lane_sum(curvature)


@shared
def _sweep(chunk: Chunk, system: System, work: _Work, level: int, job: int, ratio: float) -> float:
    """The joined lone rows go with the last piece of the first level."""
    pattern, total = system.pattern, 0.0
    first, count = pattern.levels[level], pattern.levels[level + 1] - pattern.levels[level]
    is_last = level == 0 and chunk.last >= count
    for item in range(chunk.first, count + len(work.joined) if is_last else chunk.last):
        if item < count:
            rows = pattern.pieces[first + item, 0], pattern.pieces[first + item, 1]
        else:
            rows = work.joined[item - count], work.joined[item - count] + 1
        if job & _DESCEND:
            total += _descend(system, work, rows, ratio)
        if job & _BACKWARD:
            backward(pattern, system.factor.blocks, rows, work.image)
        if job & _TURN:
            total += _turn(system, work, rows, ratio)
    return total


@helper
def _sweep_level(
    crew: Array, system: System, work: _Work, level: int, job: int, ratio: float
) -> float:
    count = system.pattern.levels[level + 1] - system.pattern.levels[level]
    return float(_sweep(crew, max(count, 1), 1, (system, work, level, job, ratio)))


@helper
def _multiply_rank_ones(own: RankOnes, x: Array, product: Array) -> float:
    """Returns `x` times what it added to `product`."""
    curvature = 0.0
    for each in range(len(own.starts) - 1):
        first, last, along = own.starts[each], own.starts[each + 1], 0.0
        for k in range(first, last):
            along += dot(row(own.vectors, k), first_three(load(x, 4 * own.rows[k])))
        for k in range(first, last):
            for axis in range(3):
                product[own.rows[k], axis] += along * own.vectors[k, axis]
        curvature += along * along
    return curvature


@kernel
def _solve(
    crew: Array,
    system: System,
    work: _Work,
    right: Array,
    out: Array,
    tolerance: float,
    most: int,
    scale: float,
) -> tuple[int, float]:
    pattern, links, levels = system.pattern, system.cross_blocks, len(system.pattern.levels) - 1
    _begin(crew, len(pattern.nodes), _ROWS, (pattern.nodes, right, work))
    last, share, iterations = np.inf, 0.0, most
    for iteration in range(most):
        size = 0.0
        for level in range(levels):
            size += _sweep_level(crew, system, work, level, _DESCEND, share)
        scale = scale if iteration else min(scale, size)
        if not size > tolerance * tolerance * scale:
            iterations = iteration
            break
        kept, last, curvature = size / last, size, 0.0
        for level in range(levels - 1, 0, -1):
            _sweep_level(crew, system, work, level, _BACKWARD, kept)
        for level in range(levels):
            job = _TURN if level else _BACKWARD | _TURN
            curvature += _sweep_level(crew, system, work, level, job, kept)
        given = links, work.direction, work.forces
        curvature += multiply_links(crew, len(links.links), _LINKS, given)
        curvature += _multiply_rank_ones(system.rank_ones, work.direction, work.image)
        if not curvature > 0:
            iterations = iteration
            break
        share = last / curvature
    _balance(crew, len(pattern.parts) - 1, _PARTS, (pattern, system.factor.halves, work, out))
    return iterations, scale


@shared
def _balance(chunk: Chunk, pattern: Pattern, halves: Array, work: _Work, out: Array) -> None:
    """Shifts each part until its residual has no net force, so stopping early keeps momentum."""
    for part in range(chunk.first, chunk.last):
        force, sums = spread(0.0), no_rows()
        for i in range(pattern.parts[part], pattern.parts[part + 1]):
            force = plus(force, load(work.residual, 4 * i))
            own = load(halves, 12 * i), load(halves, 12 * i + 4), load(halves, 12 * i + 8)
            sums = add_products(sums, own, spread(1.0))
        half = first_three(sums[0]), first_three(sums[1]), first_three(sums[2])
        mirror = scalar.transposed(half)
        root = scalar.inverse_factor(
            (add(half[0], mirror[0]), add(half[1], mirror[1]), add(half[2], mirror[2]))
        )
        shift = scalar.transposed_times(root, scalar.times(root, first_three(force)))
        shift = shift if dot(shift, shift) < np.inf else (0.0, 0.0, 0.0)
        for i in range(pattern.parts[part], pattern.parts[part + 1]):
            put(out, pattern.nodes[i], add(first_three(load(work.x, 4 * i)), shift))
