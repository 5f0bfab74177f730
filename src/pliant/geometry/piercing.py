"""Finds the triangles of one mesh that pass through each other."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.geometry.bvh import Hierarchy, build_hierarchy, by_node
from pliant.geometry.vectors import cross, dot, norm, row, subtract


def pierced(vertices: Array, triangles: Array) -> Array:
    """Their indices. Triangles that only touch, or that overlap in one plane, are not found."""
    corners = vertices[triangles]
    tree = build_hierarchy(corners.mean(axis=1), 1)
    low = by_node(tree, np.minimum, corners.min(axis=1)[tree.order])
    high = by_node(tree, np.maximum, corners.max(axis=1)[tree.order])
    found = np.zeros(len(triangles), np.bool_)
    _search(tree, low, high, np.array(vertices, np.float64), triangles.astype(np.int64, "C"), found)
    return np.flatnonzero(found)


@helper
def _pierces(x: Array, triangles: Array, first: int, second: int) -> bool:
    """Whether a side of the first passes through the second, with which it shares no vertex."""
    k, m, n = triangles[second, 0], triangles[second, 1], triangles[second, 2]
    for side in range(3):
        i, j = triangles[first, side], triangles[first, (side + 1) % 3]
        if i in (k, m, n) or j in (k, m, n):
            continue
        start = row(x, i)
        edge = subtract(row(x, j), start)
        a, b, c = subtract(row(x, k), start), subtract(row(x, m), start), subtract(row(x, n), start)
        normal = cross(subtract(b, a), subtract(c, a))
        before, after = dot(a, normal), dot(subtract(a, edge), normal)
        level = 1e-9 * norm(edge) * norm(normal)  # Rounding must not make a flat face cross itself.
        if min(before, after) < -level and max(before, after) > level:
            u, v, w = dot(edge, cross(a, b)), dot(edge, cross(b, c)), dot(edge, cross(c, a))
            if min(u, v, w) >= 0 or max(u, v, w) <= 0:
                return True
    return False


@kernel
def _search(
    tree: Hierarchy, low: Array, high: Array, x: Array, triangles: Array, found: Array
) -> None:
    for leaf in range(len(tree.skip)):
        node = 0 if tree.skip[leaf] == leaf + 1 else leaf
        while node < leaf:
            apart = False
            for axis in range(3):
                apart |= low[node, axis] > high[leaf, axis] or high[node, axis] < low[leaf, axis]
            if not apart and tree.skip[node] == node + 1:
                a, b = tree.order[tree.first[leaf]], tree.order[tree.first[node]]
                if _pierces(x, triangles, a, b) or _pierces(x, triangles, b, a):
                    found[a] = found[b] = True
            node = tree.skip[node] if apart else node + 1
