"""3x3 blocks as three quads, for the linear solver, whose vectors have rows of four.

Fourth lanes hold whatever follows each row, and never reach the other three.
"""

from typing import TypeAlias

from pliant.arrays import Array
from pliant.compute.jit import inlined
from pliant.compute.quads import (
    Quad,
    first_three,
    last_three,
    load,
    plus,
    spread,
    store,
    times,
    transposed,
)
from pliant.geometry.vectors import Vector

Rows: TypeAlias = tuple[Quad, Quad, Quad]


@inlined
def rows_of(blocks: Array, k: int) -> Rows:
    return load(blocks, 9 * k), load(blocks, 9 * k + 3), last_three(load(blocks, 9 * k + 5))


@inlined
def padded_rows(blocks: Array, k: int) -> Rows:
    """From an array with a block to spare."""
    return load(blocks, 9 * k), load(blocks, 9 * k + 3), load(blocks, 9 * k + 6)


@inlined
def put_rows(blocks: Array, k: int, m: Rows) -> None:
    """Spoils the first entry of the next block."""
    store(blocks, 9 * k, m[0])
    store(blocks, 9 * k + 3, m[1])
    store(blocks, 9 * k + 6, m[2])


@inlined
def no_rows() -> Rows:
    return spread(0.0), spread(0.0), spread(0.0)


@inlined
def add_products(sums: Rows, m: Rows, v: Quad) -> Rows:
    """One more term of a sum of blocks times vectors, which `summed` finishes."""
    return (
        plus(sums[0], times(m[0], v)),
        plus(sums[1], times(m[1], v)),
        plus(sums[2], times(m[2], v)),
    )


@inlined
def summed(sums: Rows) -> Quad:
    a, b, c = transposed(sums)
    return plus(plus(a, b), c)


@inlined
def add_mix(total: Quad, m: Rows, v: Vector) -> Quad:
    """Adds the transposed block times a vector."""
    total = plus(total, times(m[0], spread(v[0])))
    return plus(plus(total, times(m[1], spread(v[1]))), times(m[2], spread(v[2])))


@inlined
def lane_sum(quad: Quad) -> float:
    a, b, c = first_three(quad)
    return float(a + b + c)
