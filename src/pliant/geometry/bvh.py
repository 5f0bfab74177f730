"""A bounding-volume hierarchy, stored depth first so that a walk needs no stack."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int64, arange
from pliant.compute.jit import helper, kernel


class Hierarchy(NamedTuple):
    """Node `i` holds the items `order[first[i]:last[i]]`, and its subtree ends before `skip[i]`.

    Its children are `i + 1` and `skip[i + 1]`. It is a leaf if `skip[i] == i + 1`.
    """

    order: Int64
    first: Int64
    last: Int64
    skip: Int64


def build_hierarchy(centres: Array, leaf_size: int) -> Hierarchy:
    """Splits each node at the middle of its longest side."""
    order = arange(len(centres))
    first, last, skip, parent = np.zeros((4, 2 * len(centres)), np.int64)
    stack = np.zeros((len(centres) + 1, 3), np.int64)
    points = np.ascontiguousarray(centres, np.float64)
    count = _split(points, leaf_size, order, first, last, skip, parent, stack) if len(order) else 0
    return Hierarchy(order, first[:count].copy(), last[:count].copy(), skip[:count].copy())


def by_node(hierarchy: Hierarchy, operation: np.ufunc, values: Array) -> Array:
    """Reduces values, which are in the hierarchy's order, over each node's items."""
    spans = np.stack([hierarchy.first, hierarchy.last], axis=1).ravel()
    padded = np.concatenate([values, np.zeros((1, *values.shape[1:]), values.dtype)])
    return np.ascontiguousarray(operation.reduceat(padded, spans)[::2])


@helper
def _partition(centres: Array, order: Array, start: int, stop: int) -> int:
    axis, widest, plane = 0, 0.0, 0.0
    for candidate in range(3):
        low, high = np.inf, -np.inf
        for i in range(start, stop):
            low = min(low, centres[order[i], candidate])
            high = max(high, centres[order[i], candidate])
        if high - low > widest:
            axis, widest, plane = candidate, high - low, 0.5 * (low + high)
    middle = start
    for i in range(start, stop):
        if centres[order[i], axis] < plane:
            order[i], order[middle] = order[middle], order[i]
            middle += 1
    return middle if start < middle < stop else (start + stop) // 2


@kernel
def _split(
    centres: Array,
    leaf_size: int,
    order: Array,
    first: Array,
    last: Array,
    skip: Array,
    parent: Array,
    stack: Array,
) -> int:
    stack[0, 1] = len(order)
    depth, count = 1, 0
    while depth:
        depth -= 1
        start, stop = stack[depth, 0], stack[depth, 1]
        first[count], last[count], parent[count] = start, stop, stack[depth, 2]
        skip[count] = count + 1
        if stop - start > leaf_size:
            middle = _partition(centres, order, start, stop)
            for half in ((middle, stop), (start, middle)):
                stack[depth, 0], stack[depth, 1], stack[depth, 2] = half[0], half[1], count
                depth += 1
        count += 1
    for node in range(count - 1, 0, -1):
        skip[parent[node]] = max(skip[parent[node]], skip[node])
    return count
