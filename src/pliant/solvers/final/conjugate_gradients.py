"""Preconditioned conjugate gradients."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.compute.ports import aligned_zeros
from pliant.compute.quads import first_three, load, minus, plus, spread, store, times
from pliant.geometry.vectors import add, dot, put, row
from pliant.solvers.final import blocks as scalar
from pliant.solvers.final.cholesky import backward, forward
from pliant.solvers.final.coupling import Links, multiply_links
from pliant.solvers.final.pattern import Pattern
from pliant.solvers.final.quad_blocks import (
    add_mix,
    add_products,
    lane_sum,
    no_rows,
    padded_rows,
    rows_of,
    summed,
)


def solve(
    pattern: Pattern,
    blocks: Array,
    links: Links,
    factor: Array,
    right: Array,
    tolerance: float,
    most: int,
) -> tuple[Array, int]:
    """Stops when the residual, in the preconditioner's norm, is `tolerance` times the first.

    `right` and the result are by node.
    """
    work, x = aligned_zeros((4, len(pattern.nodes), 4), np.float64), np.zeros_like(right)
    iterations = _solve(
        pattern, blocks, links, factor, right, work, np.empty((4, 4)), tolerance, most
    )
    _balance(pattern, blocks, work[0], work[1], x)
    return x, iterations


@helper
def _multiply(pattern: Pattern, blocks: Array, x: Array, product: Array) -> None:
    starts, columns = pattern.starts, pattern.columns
    for i in range(len(x)):
        diagonal, own = starts[i + 1] - 1, load(x, 4 * i)
        sums, entries = add_products(no_rows(), rows_of(blocks, diagonal), own), first_three(own)
        for k in range(np.uint64(starts[i]), np.uint64(diagonal)):
            # The diagonal block follows, so there is one to spare.
            m, j = padded_rows(blocks, k), 4 * np.int64(columns[k])
            sums = add_products(sums, m, load(x, j))
            store(product, j, add_mix(load(product, j), m, entries))
        store(product, 4 * i, summed(sums))


@kernel
def _solve(
    pattern: Pattern,
    blocks: Array,
    links: Links,
    factor: Array,
    right: Array,
    work: Array,
    sums: Array,
    tolerance: float,
    most: int,
) -> int:
    x, residual, direction, image = work[0], work[1], work[2], work[3]
    for i, node in enumerate(pattern.nodes):
        residual[i, 0], residual[i, 1], residual[i, 2] = row(right, node)
    first, last = 0.0, np.inf
    for iteration in range(most):
        size = forward(pattern, factor, residual, image)
        first = first if iteration else size
        if not size > tolerance * tolerance * first:
            return iteration
        backward(pattern, factor, image)
        kept, products = spread(size / last), spread(0.0)
        for i in range(0, x.size, 4):
            store(direction, i, plus(load(image, i), times(kept, load(direction, i))))
        _multiply(pattern, blocks, direction, image)
        multiply_links(links, direction, image, sums)
        for i in range(0, x.size, 4):
            products = plus(products, times(load(direction, i), load(image, i)))
        curvature, last = lane_sum(products), size
        if not curvature > 0:
            return iteration
        share = spread(size / curvature)
        for i in range(0, x.size, 4):
            store(x, i, plus(load(x, i), times(share, load(direction, i))))
            store(residual, i, minus(load(residual, i), times(share, load(image, i))))
    return most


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
