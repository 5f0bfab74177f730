"""Nearest neighbours."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import kernel
from pliant.geometry.bvh import Hierarchy, build_hierarchy, by_node
from pliant.geometry.vectors import dot, row, subtract


def nearest(points: Array, queries: Array) -> Array:
    """The index of the point nearest to each query."""
    found = np.zeros(len(queries), np.int64)
    if len(queries):
        tree = build_hierarchy(points, 8)
        ordered = points[tree.order]
        low, high = by_node(tree, np.minimum, ordered), by_node(tree, np.maximum, ordered)
        _search(tree, ordered, low, high, np.array(queries, np.float64), found)
        found = tree.order[found]
    return found


@kernel
def _search(
    tree: Hierarchy, points: Array, low: Array, high: Array, queries: Array, found: Array
) -> None:
    best = 0
    for query in range(len(queries)):
        q, node = row(queries, query), 0
        offset = subtract(row(points, best), q)  # The last answer is often close.
        least = dot(offset, offset)
        while node < len(tree.skip):
            outside = 0.0
            for axis in range(3):
                outside += max(low[node, axis] - q[axis], q[axis] - high[node, axis], 0.0) ** 2
            if outside >= least:
                node = tree.skip[node]
                continue
            if tree.skip[node] == node + 1:
                for point in range(tree.first[node], tree.last[node]):
                    offset = subtract(row(points, point), q)
                    if dot(offset, offset) < least:
                        best, least = point, dot(offset, offset)
            node += 1
        found[query] = best
