"""Preconditioned conjugate gradients."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.compute.native import atomic_load
from pliant.compute.ports import aligned_zeros
from pliant.compute.quads import first_three, load, minus, plus, spread, store, times
from pliant.compute.team import Team, claim, tasks, wait
from pliant.geometry.vectors import add, dot, put, row
from pliant.solvers.final.contact.assembly import CrossBlocks, multiply_cross_blocks
from pliant.solvers.final.linear import blocks as scalar
from pliant.solvers.final.linear.incomplete_cholesky import backward, forward
from pliant.solvers.final.linear.simd_blocks import (
    add_mix,
    add_products,
    lane_sum,
    no_rows,
    padded_rows,
    rows_of,
    summed,
)
from pliant.solvers.final.linear.sparsity import Pattern, falls_to

_FIRST, _LAST, _KEPT, _SHARE = range(4)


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
    factor: Array
    rank_ones: RankOnes = NO_RANK_ONES


class _Work(NamedTuple):
    x: Array
    residual: Array
    direction: Array
    image: Array
    sums: Array  # By piece. They are added in one order whatever the threads.
    clusters: Array
    numbers: Array  # The residual's first and last size, and the method's two ratios.
    iterations: Array


def solve(
    team: Team, system: System, right: Array, tolerance: float, most: int
) -> tuple[Array, int]:
    """Stops when the residual, in the preconditioner's norm, is `tolerance` times the first.

    `right` and the result are by node.
    """
    system = system._replace(pattern=_without_lone_rows(system))
    pattern, x = system.pattern, np.zeros_like(right)
    vectors = aligned_zeros((4, len(pattern.nodes), 4), np.float64)
    scratch = (
        np.zeros(len(pattern.pieces)),
        np.empty((4, 4)),
        np.zeros(4),
        np.full(1, most, np.int64),
    )
    work = _Work._make((*vectors, *scratch))
    work.residual[:, :3] = right.take(pattern.nodes, axis=0)
    team.run(_solve, pattern.useful_threads, system, work, tolerance, most)
    _balance(pattern, system.blocks, work.x, work.residual, x)
    return x, int(work.iterations[0])


def _without_lone_rows(system: System) -> Pattern:
    """Those that nothing joins to another need no iteration, since balancing solves them."""
    pattern, links = system.pattern, system.cross_blocks
    if not pattern.is_lone.any():
        return pattern
    is_joined = ~pattern.is_lone
    is_joined[links.rows[: links.entries[links.clusters[len(links.hessians)]]]] = True
    is_joined[system.rank_ones.rows] = True
    is_kept = np.append(is_joined[pattern.pieces[:-1, 0]], True)
    return pattern._replace(pieces=pattern.pieces[is_kept])


@helper
def _descend(system: System, work: _Work, piece: int) -> None:
    """Takes the last iteration's step, and begins to precondition what is left."""
    x, residual, direction, image = work.x, work.residual, work.direction, work.image
    share, rows = spread(work.numbers[_SHARE]), system.pattern.pieces[piece]
    for i in range(4 * rows[0], 4 * rows[1], 4):
        store(x, i, plus(load(x, i), times(share, load(direction, i))))
        store(residual, i, minus(load(residual, i), times(share, load(image, i))))
    work.sums[piece] = forward(system.pattern, system.factor, piece, residual, image)


@helper
def _turn(system: System, work: _Work, piece: int) -> None:
    """Finds the next direction, and overwrites `image` with the matrix times that."""
    pattern, blocks, direction, image = system.pattern, system.blocks, work.direction, work.image
    starts, columns = pattern.starts, pattern.columns
    kept, curvature = spread(work.numbers[_KEPT]), spread(0.0)
    for i in range(pattern.pieces[piece, 0], pattern.pieces[piece, 1]):
        own = plus(load(image, 4 * i), times(kept, load(direction, 4 * i)))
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
    work.sums[piece] = lane_sum(curvature)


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


@helper
def _join(system: System, work: _Work, turning: bool, tolerance: float) -> bool:
    """The seam's share of half an iteration. Says whether to go on."""
    seam, numbers, total = len(work.sums) - 1, work.numbers, 0.0
    if turning:
        _turn(system, work, seam)
        total = multiply_cross_blocks(
            system.cross_blocks, work.direction, work.image, work.clusters
        )
        total += _multiply_rank_ones(system.rank_ones, work.direction, work.image)
    else:
        _descend(system, work, seam)
    for own in work.sums:
        total += own
    if turning:
        numbers[_SHARE] = numbers[_LAST] / total
        return total > 0
    if numbers[_FIRST] == 0:
        numbers[_FIRST], numbers[_LAST] = total, np.inf
    numbers[_KEPT], numbers[_LAST] = total / numbers[_LAST], total
    backward(system.pattern, system.factor, seam, work.image)
    return bool(total > tolerance * tolerance * numbers[_FIRST])


@kernel
def _solve(
    board: Array, member: int, system: System, work: _Work, tolerance: float, most: int
) -> None:
    pattern = system.pattern
    for half in range(2 * most):
        iteration, turning, phase = half // 2, half % 2 == 1, 2 * half
        task = claim(board, member, phase)
        while task >= 0:
            for piece in range(len(pattern.pieces) - 1):
                if not falls_to(pattern, piece, task, tasks(board)):
                    continue
                if turning:
                    backward(pattern, system.factor, piece, work.image)
                    _turn(system, work, piece)
                else:
                    _descend(system, work, piece)
            task = claim(board, member, phase)
        wait(board, member, phase)
        task = -1 if member else claim(board, member, phase + 1)
        while task >= 0:
            if task == 0 and not _join(system, work, turning, tolerance):
                work.iterations[0] = iteration
            task = claim(board, member, phase + 1)
        wait(board, member, phase + 1)
        if atomic_load(work.iterations, 0) <= iteration:
            return


@kernel
def _balance(pattern: Pattern, blocks: Array, x: Array, residual: Array, out: Array) -> None:
    """Shifts each part until its residual has no net force, so stopping early keeps momentum."""
    for part in range(len(pattern.parts) - 1):
        force, sums = spread(0.0), no_rows()
        for i in range(pattern.parts[part], pattern.parts[part + 1]):
            force, diagonal = plus(force, load(residual, 4 * i)), pattern.starts[i + 1] - 1
            for k in range(pattern.starts[i], diagonal):
                sums = add_products(sums, padded_rows(blocks, k), spread(1.0))
            sums = add_products(sums, rows_of(blocks, diagonal), spread(0.5))
        half = first_three(sums[0]), first_three(sums[1]), first_three(sums[2])
        mirror = scalar.transposed(half)
        root = scalar.inverse_factor(
            (add(half[0], mirror[0]), add(half[1], mirror[1]), add(half[2], mirror[2]))
        )
        shift = scalar.transposed_times(root, scalar.times(root, first_three(force)))
        shift = shift if dot(shift, shift) < np.inf else (0.0, 0.0, 0.0)
        for i in range(pattern.parts[part], pattern.parts[part + 1]):
            put(out, pattern.nodes[i], add(first_three(load(x, 4 * i)), shift))
