"""Nearest neighbours."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import inlined, kernel
from pliant.geometry.bvh import Hierarchy, build_hierarchy, by_node
from pliant.geometry.point_distance import to_triangle
from pliant.geometry.vectors import Vector, dot, put, row, subtract


def nearest(points: Array, queries: Array) -> Array:
    """The index of the point nearest to each query."""
    return _nearest(points[:, None], queries)


def nearest_triangles(corners: Array, queries: Array) -> Array:
    """The same for triangles, whose corners have the shape (n, 3, 3)."""
    return _nearest(corners, queries)


def ways_to_triangles(corners: Array, queries: Array) -> Array:
    """From each query to the nearest point of the triangle on its row."""
    _list_ways(
        np.ascontiguousarray(corners),
        np.ascontiguousarray(queries),
        ways := np.empty(queries.shape),
    )
    return ways


@kernel
def _list_ways(corners: Array, queries: Array, ways: Array) -> None:
    for query in range(len(queries)):
        put(ways, query, _way(corners, query, row(queries, query)))


def _nearest(items: Array, queries: Array) -> Array:
    found = np.zeros(len(queries), np.int64)
    if len(queries):
        tree = build_hierarchy(items.mean(axis=1), 8)
        ordered = np.ascontiguousarray(items[tree.order], np.float64)
        low = by_node(tree, np.minimum, ordered.min(axis=1))
        high = by_node(tree, np.maximum, ordered.max(axis=1))
        _search(tree, ordered, low, high, np.ascontiguousarray(queries, np.float64), found)
        found = tree.order[found]
    return found


@inlined
def _way(items: Array, item: int, q: Vector) -> Vector:
    if items.shape[1] == 1:
        return subtract(row(items, item), q)
    return to_triangle(q, row(items, 3 * item), row(items, 3 * item + 1), row(items, 3 * item + 2))


@kernel
def _search(
    tree: Hierarchy, items: Array, low: Array, high: Array, queries: Array, found: Array
) -> None:
    best = 0
    for query in range(len(queries)):
        q, node = row(queries, query), 0
        offset = _way(items, best, q)  # The last answer is often close.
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
                    offset = _way(items, point, q)
                    if dot(offset, offset) < least:
                        best, least = point, dot(offset, offset)
            node += 1
        found[query] = best
