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
def piercing(facets: Array, x: Array, facet: int, other: int, depth: float) -> tuple[int, float]:
    """The side of one facet that passes through the other, or -1, and how far along it does."""
    p, q, r = facets[other, 0], facets[other, 1], facets[other, 2]
    for side in range(3):
        i, j = facets[facet, side], facets[facet, (side + 1) % 3]
        if i in (p, q, r) or j in (p, q, r):
            continue
        start, edge = row(x, i), subtract(row(x, j), row(x, i))
        a = subtract(row(x, p), start)
        b = subtract(row(x, q), start)
        c = subtract(row(x, r), start)
        normal = cross(subtract(b, a), subtract(c, a))
        first, last = dot(a, normal), dot(subtract(a, edge), normal)
        # Rounding must not make a flat sheet cross itself.
        level = (1e-9 * norm(edge) + depth) * norm(normal)
        if q != r and min(first, last) < -level and max(first, last) > level:
            u, v, w = dot(edge, cross(a, b)), dot(edge, cross(b, c)), dot(edge, cross(c, a))
            if min(u, v, w) >= 0 or max(u, v, w) <= 0:
                return side, first / (first - last)
    return -1, 0.0


@helper
def crosses(facets: Array, x: Array, f: int, g: int) -> bool:
    return piercing(facets, x, f, g, 0.0)[0] >= 0 or piercing(facets, x, g, f, 0.0)[0] >= 0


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
                if crosses(triangles, x, a, b):
                    found[a] = found[b] = True
            node = tree.skip[node] if apart else node + 1
