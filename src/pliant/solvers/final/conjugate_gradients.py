"""Preconditioned conjugate gradients."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.geometry.vectors import add, dot, put, row, scale
from pliant.solvers.final.blocks import block, inverse_factor, times, transposed, transposed_times
from pliant.solvers.final.cholesky import precondition
from pliant.solvers.final.coupling import Links, multiply_links
from pliant.solvers.final.pattern import Pattern


def solve(
    pattern: Pattern,
    blocks: Array,
    links: Links,
    factor: Array,
    right: Array,
    tolerance: float,
    most: int,
) -> tuple[Array, int]:
    """Stops when the residual, in the preconditioner's norm, is `tolerance` times the first."""
    work = np.zeros((4, *right.shape))
    work[1] = right
    iterations = _solve(pattern, blocks, links, factor, work, np.empty((4, 3)), tolerance, most)
    _balance(pattern, blocks, work[0], work[1])
    return work[0], iterations


@helper
def _multiply(pattern: Pattern, blocks: Array, x: Array, product: Array) -> None:
    starts, columns = pattern.starts, pattern.columns
    for i in range(len(x)):
        own = row(x, i)
        value = times(block(blocks, starts[i + 1] - 1), own)
        for k in range(starts[i], starts[i + 1] - 1):
            m, j = block(blocks, k), columns[k]
            value = add(value, times(m, row(x, j)))
            put(product, j, add(row(product, j), transposed_times(m, own)))
        put(product, i, value)


@helper
def _inner(a: Array, b: Array) -> float:
    total = 0.0
    for i in range(len(a)):
        total += dot(row(a, i), row(b, i))
    return total


@kernel
def _solve(
    pattern: Pattern,
    blocks: Array,
    links: Links,
    factor: Array,
    work: Array,
    sums: Array,
    tolerance: float,
    most: int,
) -> int:
    x, residual, direction, image = work[0], work[1], work[2], work[3]
    first, last = 0.0, np.inf
    for iteration in range(most):
        precondition(pattern, factor, residual, image)
        size = _inner(residual, image)
        first = first if iteration else size
        if not size > tolerance * tolerance * first:
            return iteration
        for i in range(len(x)):
            put(direction, i, add(row(image, i), scale(size / last, row(direction, i))))
        _multiply(pattern, blocks, direction, image)
        multiply_links(links, direction, image, sums)
        curvature, last = _inner(direction, image), size
        if not curvature > 0:
            return iteration
        for i in range(len(x)):
            put(x, i, add(row(x, i), scale(size / curvature, row(direction, i))))
            put(residual, i, add(row(residual, i), scale(-size / curvature, row(image, i))))
    return most


@kernel
def _balance(pattern: Pattern, blocks: Array, x: Array, residual: Array) -> None:
    """Shifts each part until its residual has no net force, so stopping early keeps momentum."""
    for part in range(len(pattern.parts) - 1):
        force = first = second = third = (0.0, 0.0, 0.0)
        for i in range(pattern.parts[part], pattern.parts[part + 1]):
            force = add(force, row(residual, i))
            for k in range(pattern.starts[i], pattern.starts[i + 1]):
                m, share = block(blocks, k), 0.5 if pattern.columns[k] == i else 1.0
                first = add(first, scale(share, m[0]))
                second = add(second, scale(share, m[1]))
                third = add(third, scale(share, m[2]))
        mirror = transposed((first, second, third))
        root = inverse_factor(
            (add(first, mirror[0]), add(second, mirror[1]), add(third, mirror[2]))
        )
        shift = transposed_times(root, times(root, force))
        if dot(shift, shift) < np.inf:
            for i in range(pattern.parts[part], pattern.parts[part + 1]):
                put(x, i, add(row(x, i), shift))
