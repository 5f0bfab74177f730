"""How thick a closed surface is where it is thin, as at a blade or a leaf."""

import numpy as np

from pliant.arrays import Array, units
from pliant.compute.jit import inlined, kernel
from pliant.geometry.bvh import Hierarchy, build_hierarchy, by_node
from pliant.geometry.measures import area_vectors
from pliant.geometry.rays import ray_hit
from pliant.geometry.vectors import Vector, add, dot, row, scale

_INSET = 0.05  # Of the way from a corner to its triangle's middle.


def thicknesses(vertices: Array, triangles: Array, reach: float) -> Array:
    """By vertex, the least way straight in from its triangles to the far side; beyond `reach`, inf.

    The triangles face out.
    """
    tree = build_hierarchy(vertices[triangles].mean(axis=1), 4)
    triangles = triangles[tree.order]
    corners = np.ascontiguousarray(vertices[triangles], np.float64)
    low = by_node(tree, np.minimum, corners.min(axis=1))
    high = by_node(tree, np.maximum, corners.max(axis=1))
    inward, depths = -units(area_vectors(vertices, triangles)), np.full(triangles.shape, np.inf)
    ends = np.concatenate([corners, corners + reach * inward[:, None]], axis=1)
    _sound(tree, low, high, corners, inward, ends.min(axis=1), ends.max(axis=1), depths)
    np.minimum.at(least := np.full(len(vertices), np.inf), triangles, depths)
    return np.where(least <= reach, least, np.inf)


@inlined
def _way_out(corners: Array, triangle: int, start: Vector, along: Vector) -> float:
    length, is_from_behind = ray_hit(corners, triangle, start, along)
    return length if is_from_behind else np.inf


@kernel
def _sound(
    tree: Hierarchy,
    low: Array,
    high: Array,
    corners: Array,
    inward: Array,
    least: Array,
    most: Array,
    depths: Array,
) -> None:
    for own in range(len(depths)):
        node, along = 0, row(inward, own)
        total = add(
            add(row(corners, 3 * own), row(corners, 3 * own + 1)), row(corners, 3 * own + 2)
        )
        while node < len(tree.skip):
            apart = False
            for axis in range(3):
                apart |= low[node, axis] > most[own, axis] or high[node, axis] < least[own, axis]
            is_leaf = not apart and tree.skip[node] == node + 1
            for other in range(tree.first[node], tree.last[node] if is_leaf else 0):
                for k in range(3 if dot(along, row(inward, other)) < 0 else 0):
                    start = add(
                        scale(1 - _INSET, row(corners, 3 * own + k)), scale(_INSET / 3, total)
                    )
                    depths[own, k] = min(depths[own, k], _way_out(corners, other, start, along))
            node = tree.skip[node] if apart else node + 1
