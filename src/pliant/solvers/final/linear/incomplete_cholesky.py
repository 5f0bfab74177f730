"""The preconditioner: a block Cholesky factor that keeps only the matrix's own pattern.

It is exact for an open rod and for a rigid body, whose conditioning is the worst of all. It is
found in float64 and kept in float32: rounding a factor costs only the root of that conditioning.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.crew import Chunk, Crew, shared
from pliant.compute.jit import helper, inlined, kernel
from pliant.compute.ports import aligned_zeros
from pliant.compute.quads import first_three, load, minus, plus, spread, store, times, transposed
from pliant.geometry.vectors import scale
from pliant.solvers.final.linear.blocks import block, inverse_factor, put_block
from pliant.solvers.final.linear.simd_blocks import (
    Rows,
    add_mix,
    add_products,
    lane_sum,
    no_rows,
    padded_rows,
    put_rows,
    rows_of,
    summed,
)
from pliant.solvers.final.linear.sparsity import Pattern

_FIRST_SHIFT = 1e-3
_LAST_SHIFT = 1e3
_LONE_ROWS = 1024  # A chunk.


class Factor(NamedTuple):
    blocks: Array  # Diagonal ones are inverted.
    halves: Array  # By row: the sum of the matrix's blocks, in which the diagonal one counts half.
    vectors: Array  # Scratch for solving.


class _Work(NamedTuple):
    firsts: Array  # By block: where its updates start.
    updates: Array
    columns: Array  # The factor in float64, with its blocks off the diagonal transposed.
    factor: Array
    halves: Array


class _Try(NamedTuple):
    """By part."""

    shifts: Array
    wanted: Array
    broken: Array


class Cholesky:
    def __init__(self, pattern: Pattern, crew: Crew) -> None:
        self._pattern, self._crew, count = pattern, crew, len(pattern.columns)
        firsts, where = np.zeros(count + 1, np.int64), np.empty(len(pattern.nodes), np.int64)
        _list_updates(pattern, firsts, np.zeros((0, 2), np.uint32), where)
        _list_updates(pattern, firsts, updates := np.empty((firsts[-1], 2), np.uint32), where)
        values, rows = np.zeros((count + 1, 3, 3), np.float32), len(pattern.nodes)
        halves, vectors = (
            aligned_zeros(shape, np.float64) for shape in ((rows, 3, 4), (4, rows, 4))
        )
        self.factor = Factor(values, halves, vectors)
        self._work = _Work(firsts, updates, np.zeros(values.shape), values, halves)

    def factorise(self, blocks: Array, shifts: Array) -> bool:
        """Dropping blocks can make a factor break down. That part's diagonal is then raised by its
        share in `shifts` (Manteuffel 1980), which is kept as the next call's first try.
        """
        pattern, wanted = self._pattern, np.ones(len(shifts), np.bool_)
        while wanted.any():
            broken = np.zeros_like(wanted)
            _factorise(self._crew.ready, pattern, self._work, blocks, _Try(shifts, wanted, broken))
            shifts[broken], wanted = np.maximum(3 * shifts[broken], _FIRST_SHIFT), broken
            if shifts.max() > _LAST_SHIFT:
                return False
        return True


@kernel
def _list_updates(pattern: Pattern, firsts: Array, updates: Array, where: Array) -> None:
    """For each block, the pairs of blocks in its row and in its column's that share a column."""
    starts, columns, count = pattern.starts, pattern.columns, 0
    for i in range(len(where)):
        where[i] = -1
        for k in range(starts[i], starts[i + 1]):
            j = np.int64(columns[k])
            for m in range(starts[j], starts[j + 1] - 1 if j < i else 0):
                if where[columns[m]] >= starts[i]:
                    if count < len(updates):
                        updates[count, 0], updates[count, 1] = where[columns[m]], m
                    count += 1
            firsts[k + 1], where[j] = count, k


@inlined
def _add_product(total: Rows, columns: Array, left: int, right: Rows) -> Rows:
    a, b, c = block(columns, left)
    return (
        add_mix(total[0], right, (a[0], b[0], c[0])),
        add_mix(total[1], right, (a[1], b[1], c[1])),
        add_mix(total[2], right, (a[2], b[2], c[2])),
    )


@helper
def _factor_rows(
    pattern: Pattern, work: _Work, blocks: Array, attempt: _Try, first: int, last: int
) -> None:
    (firsts, updates, columns, factor, halves), starts, zero = work, pattern.starts, spread(0.0)
    for i in range(first, last):
        part = pattern.owners[i]
        if attempt.broken[part] or not attempt.wanted[part]:
            continue
        diagonal, squares, sums = starts[i + 1] - 1, no_rows(), no_rows()
        for k in range(np.uint64(starts[i]), np.uint64(diagonal)):
            known = no_rows()
            for u in range(np.uint64(firsts[k]), np.uint64(firsts[k + 1])):
                mine = padded_rows(columns, updates[u, 0])
                known = _add_product(known, columns, updates[u, 1], mine)
            given = padded_rows(blocks, k)
            sums, given = add_products(sums, given, spread(1.0)), transposed(given)
            left = minus(given[0], known[0]), minus(given[1], known[1]), minus(given[2], known[2])
            a, b, c = block(columns, starts[np.int64(pattern.columns[k]) + 1] - 1)
            value = add_mix(zero, left, a), add_mix(zero, left, b), add_mix(zero, left, c)
            put_rows(columns, k, value)
            put_rows(factor, k, transposed(value))
            squares = _add_product(squares, columns, k, value)
        own, raised = rows_of(blocks, diagonal), spread(1 + attempt.shifts[part])
        sums = add_products(sums, own, spread(0.5))
        for axis in range(3):
            store(halves, 12 * i + 4 * axis, sums[axis])
        root = inverse_factor(
            (
                first_three(minus(times(raised, own[0]), squares[0])),
                first_three(minus(times(raised, own[1]), squares[1])),
                first_three(minus(times(raised, own[2]), squares[2])),
            )
        )
        if not root[0][0] + root[1][1] + root[2][2] < 1e30:
            attempt.broken[part] = True
        put_block(columns, diagonal, root)
        for axis in range(3):  # The next block may be another thread's.
            for along in range(3):
                factor[diagonal, axis, along] = root[axis][along]


@shared
def _factor_level(
    chunk: Chunk, pattern: Pattern, work: _Work, blocks: Array, attempt: _Try, level: int
) -> None:
    """The level after the last is of the lone rows."""
    is_lone = level == len(pattern.levels) - 1
    for item in range(chunk.first, chunk.first + 1 if is_lone else chunk.last):
        first, last = pattern.first_lone + chunk.first, pattern.first_lone + chunk.last
        if not is_lone:
            first, last = pattern.pieces[pattern.levels[level] + item]
        _factor_rows(pattern, work, blocks, attempt, first, last)


@kernel
def _factorise(crew: Array, pattern: Pattern, work: _Work, blocks: Array, attempt: _Try) -> None:
    levels = pattern.levels
    for level in range(len(levels)):
        count, grain = len(pattern.nodes) - pattern.first_lone, _LONE_ROWS
        if level < len(levels) - 1:
            count, grain = levels[level + 1] - levels[level], 1
        _factor_level(crew, count, grain, (pattern, work, blocks, attempt, level))


@inlined
def forward(
    pattern: Pattern, factor: Array, rows: tuple[int, int], residual: Array, out: Array
) -> float:
    """The first half of preconditioning. Returns the residual's squared norm under all of it."""
    starts, columns, size = pattern.starts, pattern.columns, spread(0.0)
    for i in range(*rows):
        diagonal, known = starts[i + 1] - 1, no_rows()
        for k in range(np.uint64(starts[i]), np.uint64(diagonal)):
            earlier = load(out, 4 * np.int64(columns[k]))
            known = add_products(known, padded_rows(factor, k), earlier)
        left = minus(load(residual, 4 * i), summed(known))
        value = summed(add_products(no_rows(), padded_rows(factor, diagonal), left))
        store(out, 4 * i, value)
        size = plus(size, times(value, value))
    return lane_sum(size)


@inlined
def backward(pattern: Pattern, factor: Array, rows: tuple[int, int], out: Array) -> None:
    starts, columns = pattern.starts, pattern.columns
    for i in range(rows[1] - 1, rows[0] - 1, -1):
        diagonal, left = starts[i + 1] - 1, first_three(load(out, 4 * i))
        value = add_mix(spread(0.0), padded_rows(factor, diagonal), left)
        store(out, 4 * i, value)
        against = scale(-1.0, first_three(value))
        for k in range(np.uint64(starts[i]), np.uint64(diagonal)):
            j = 4 * np.int64(columns[k])
            store(out, j, add_mix(load(out, j), padded_rows(factor, k), against))
