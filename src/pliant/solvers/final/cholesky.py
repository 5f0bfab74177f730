"""The preconditioner: a block Cholesky factor that keeps only the matrix's own pattern.

It is exact for an open rod and for a rigid body, whose conditioning is the worst of all. It is
found in float64 and kept in float32: rounding a factor costs only the root of that conditioning.
"""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined, kernel
from pliant.compute.quads import first_three, load, minus, plus, spread, store, times, transposed
from pliant.geometry.vectors import scale
from pliant.solvers.final.blocks import block, inverse_factor, put_block
from pliant.solvers.final.pattern import Pattern
from pliant.solvers.final.quad_blocks import (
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

_FIRST_SHIFT = 1e-3
_LAST_SHIFT = 1e3


class Cholesky:
    def __init__(self, pattern: Pattern) -> None:
        self._pattern, count = pattern, len(pattern.columns)
        self.factor = np.zeros((count + 1, 3, 3), np.float32)  # Diagonal blocks are inverted.
        self._columns = np.zeros((count + 1, 3, 3))  # The same, with the other blocks transposed.
        self._firsts, where = np.zeros(count + 1, np.int64), np.empty(len(pattern.nodes), np.int64)
        _list_updates(pattern, self._firsts, np.zeros((0, 2), np.uint32), where)
        self._updates = np.empty((self._firsts[-1], 2), np.uint32)
        _list_updates(pattern, self._firsts, self._updates, where)

    def factorise(self, blocks: Array, shifts: Array) -> bool:
        """Dropping blocks can make a factor break down. That part's diagonal is then raised by its
        share in `shifts` (Manteuffel 1980), which is kept as the next call's first try.
        """
        arrays = self._firsts, self._updates, blocks, self._columns, self.factor
        return _factorise(self._pattern, *arrays, shifts)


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
    pattern: Pattern,
    firsts: Array,
    updates: Array,
    blocks: Array,
    columns: Array,
    factor: Array,
    part: int,
    shift: float,
) -> bool:
    starts, zero = pattern.starts, spread(0.0)
    for i in range(pattern.parts[part], pattern.parts[part + 1]):
        diagonal, squares = starts[i + 1] - 1, no_rows()
        for k in range(np.uint64(starts[i]), np.uint64(diagonal)):
            known = no_rows()
            for u in range(np.uint64(firsts[k]), np.uint64(firsts[k + 1])):
                mine = padded_rows(columns, updates[u, 0])
                known = _add_product(known, columns, updates[u, 1], mine)
            given = transposed(rows_of(blocks, k))
            left = minus(given[0], known[0]), minus(given[1], known[1]), minus(given[2], known[2])
            a, b, c = block(columns, starts[np.int64(pattern.columns[k]) + 1] - 1)
            value = add_mix(zero, left, a), add_mix(zero, left, b), add_mix(zero, left, c)
            put_rows(columns, k, value)
            put_rows(factor, k, transposed(value))
            squares = _add_product(squares, columns, k, value)
        own, raised = rows_of(blocks, diagonal), spread(1 + shift)
        root = inverse_factor(
            (
                first_three(minus(times(raised, own[0]), squares[0])),
                first_three(minus(times(raised, own[1]), squares[1])),
                first_three(minus(times(raised, own[2]), squares[2])),
            )
        )
        if not root[0][0] + root[1][1] + root[2][2] < 1e30:
            return False
        put_block(columns, diagonal, root)
        put_rows(factor, diagonal, padded_rows(columns, diagonal))
    return True


@kernel
def _factorise(
    pattern: Pattern,
    firsts: Array,
    updates: Array,
    blocks: Array,
    columns: Array,
    factor: Array,
    shifts: Array,
) -> bool:
    for part in range(len(shifts)):
        while not _factor_rows(
            pattern, firsts, updates, blocks, columns, factor, part, shifts[part]
        ):
            shifts[part] = max(3 * shifts[part], _FIRST_SHIFT)
            if shifts[part] > _LAST_SHIFT:
                return False
    return True


@helper
def forward(pattern: Pattern, factor: Array, residual: Array, out: Array) -> float:
    """The first half of preconditioning. Returns the residual's squared norm under all of it."""
    starts, columns, size = pattern.starts, pattern.columns, spread(0.0)
    for i in range(len(out)):
        diagonal, known = starts[i + 1] - 1, no_rows()
        for k in range(np.uint64(starts[i]), np.uint64(diagonal)):
            earlier = load(out, 4 * np.int64(columns[k]))
            known = add_products(known, padded_rows(factor, k), earlier)
        left = minus(load(residual, 4 * i), summed(known))
        value = summed(add_products(no_rows(), padded_rows(factor, diagonal), left))
        store(out, 4 * i, value)
        size = plus(size, times(value, value))
    return lane_sum(size)


@helper
def backward(pattern: Pattern, factor: Array, out: Array) -> None:
    starts, columns = pattern.starts, pattern.columns
    for i in range(len(out) - 1, -1, -1):
        diagonal, left = starts[i + 1] - 1, first_three(load(out, 4 * i))
        value = add_mix(spread(0.0), padded_rows(factor, diagonal), left)
        store(out, 4 * i, value)
        against = scale(-1.0, first_three(value))
        for k in range(np.uint64(starts[i]), np.uint64(diagonal)):
            j = 4 * np.int64(columns[k])
            store(out, j, add_mix(load(out, j), padded_rows(factor, k), against))
