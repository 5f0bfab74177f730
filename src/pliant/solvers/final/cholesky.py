"""The preconditioner: a block Cholesky factor that keeps only the matrix's own pattern.

It is exact for an open rod and for a rigid body, whose conditioning is the worst of all.
"""

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.geometry.vectors import add, put, row, scale, subtract
from pliant.solvers.final.blocks import (
    block,
    inverse_factor,
    minus,
    put_block,
    times,
    times_transposed,
    transposed_times,
)
from pliant.solvers.final.pattern import Pattern

_FIRST_SHIFT = 1e-3
_LAST_SHIFT = 1e3


@helper
def _factor_rows(
    pattern: Pattern,
    blocks: Array,
    factor: Array,
    where: Array,
    first: int,
    last: int,
    shift: float,
) -> bool:
    starts, columns = pattern.starts, pattern.columns
    for i in range(first, last):
        diagonal = starts[i + 1] - 1
        own = block(blocks, diagonal)
        own = scale(1 + shift, own[0]), scale(1 + shift, own[1]), scale(1 + shift, own[2])
        for k in range(starts[i], diagonal):
            j, value = columns[k], block(blocks, k)
            for m in range(starts[j], starts[j + 1] - 1):
                shared = where[columns[m]]
                if starts[i] <= shared < k:
                    value = minus(value, times_transposed(block(factor, shared), block(factor, m)))
            value = times_transposed(value, block(factor, starts[j + 1] - 1))
            put_block(factor, k, value)
            own, where[j] = minus(own, times_transposed(value, value)), k
        own = inverse_factor(own)
        if not own[0][0] + own[1][1] + own[2][2] < 1e150:
            return False
        put_block(factor, diagonal, own)
    return True


@kernel
def factorise(pattern: Pattern, blocks: Array, factor: Array, where: Array, shifts: Array) -> bool:
    """Diagonal blocks are stored inverted. `where` is scratch, one integer for each row.

    Dropping blocks can make a factor break down. That part's diagonal is then raised by its share
    in `shifts` (Manteuffel 1980), which is kept as the next call's first try.
    """
    for part in range(len(shifts)):
        first, last = pattern.parts[part], pattern.parts[part + 1]
        while True:
            for i in range(first, last):
                where[i] = -1
            if _factor_rows(pattern, blocks, factor, where, first, last, shifts[part]):
                break
            shifts[part] = max(3 * shifts[part], _FIRST_SHIFT)
            if shifts[part] > _LAST_SHIFT:
                return False
    return True


@helper
def precondition(pattern: Pattern, factor: Array, residual: Array, out: Array) -> None:
    starts, columns = pattern.starts, pattern.columns
    for i in range(len(out)):
        known = (0.0, 0.0, 0.0)
        for k in range(starts[i], starts[i + 1] - 1):
            known = add(known, times(block(factor, k), row(out, columns[k])))
        put(out, i, times(block(factor, starts[i + 1] - 1), subtract(row(residual, i), known)))
    for i in range(len(out) - 1, -1, -1):
        value = transposed_times(block(factor, starts[i + 1] - 1), row(out, i))
        put(out, i, value)
        for k in range(starts[i], starts[i + 1] - 1):
            put(
                out,
                columns[k],
                subtract(row(out, columns[k]), transposed_times(block(factor, k), value)),
            )
