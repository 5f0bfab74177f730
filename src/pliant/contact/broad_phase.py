"""Finds the facets that may meet while vertices move in straight lines.

A box is kept for the start and for the end of the motion, not one around both. Two things are
apart if the same side parts them at both times, so things that move together cost no more than
things that stand still. A box is 12 numbers: the lows at both times, then the highs.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.contact.surface import Surface
from pliant.geometry.bvh import Hierarchy, build_hierarchy, by_node


class Tree(NamedTuple):
    hierarchy: Hierarchy
    body: Array  # By node: the one body that it holds, or -1.
    node_boxes: Array
    facet_boxes: Array  # In the hierarchy's order.
    edge_boxes: Array
    vertex_boxes: Array


def build_tree(surface: Surface, vertices: Array) -> Tree:
    hierarchy = build_hierarchy(vertices[surface.facets].mean(axis=1), 4)
    bodies = surface.body[surface.facets[hierarchy.order, 0]]
    least, most = by_node(hierarchy, np.minimum, bodies), by_node(hierarchy, np.maximum, bodies)
    counts = len(least), len(surface.facets), len(surface.edges), len(vertices)
    return Tree(
        hierarchy, np.where(least == most, least, -1), *(np.empty((count, 12)) for count in counts)
    )


@helper
def _join(boxes: Array, into: int, first: Array, a: int, second: Array, b: int) -> None:
    for k in range(6):
        boxes[into, k] = min(first[a, k], second[b, k])
        boxes[into, 6 + k] = max(first[a, 6 + k], second[b, 6 + k])


@kernel
def refit(tree: Tree, surface: Surface, start: Array, end: Array, margin: float) -> None:
    points = tree.vertex_boxes
    facets = tree.facet_boxes
    nodes = tree.node_boxes
    hierarchy = tree.hierarchy
    for v in range(len(points)):
        reach = surface.radius[v] + 0.5 * margin
        for axis in range(3):
            points[v, axis], points[v, 3 + axis] = start[v, axis] - reach, end[v, axis] - reach
            points[v, 6 + axis], points[v, 9 + axis] = start[v, axis] + reach, end[v, axis] + reach
    for e in range(len(surface.edges)):
        _join(tree.edge_boxes, e, points, surface.edges[e, 0], points, surface.edges[e, 1])
    for slot in range(len(facets)):
        f = hierarchy.order[slot]
        _join(facets, slot, points, surface.facets[f, 0], points, surface.facets[f, 1])
        _join(facets, slot, facets, slot, points, surface.facets[f, 2])
    for node in range(len(nodes) - 1, -1, -1):
        if hierarchy.skip[node] > node + 1:
            _join(nodes, node, nodes, node + 1, nodes, hierarchy.skip[node + 1])
            continue
        _join(nodes, node, facets, hierarchy.first[node], facets, hierarchy.first[node])
        for slot in range(hierarchy.first[node] + 1, hierarchy.last[node]):
            _join(nodes, node, nodes, node, facets, slot)


@helper
def may_meet(first: Array, a: int, second: Array, b: int) -> bool:
    parting = -np.inf
    for axis in range(3):
        above = min(first[a, axis] - second[b, 6 + axis], first[a, 3 + axis] - second[b, 9 + axis])
        below = min(second[b, axis] - first[a, 6 + axis], second[b, 3 + axis] - first[a, 9 + axis])
        parting = max(parting, max(above, below))
    return parting <= 0


@kernel
def facet_pairs(
    tree: Tree, surface: Surface, enabled: Array, first: int, last: int, found: Array
) -> int:
    """Pairs each leaf among the nodes from `first` to `last` with itself and the leaves after it.

    Writes slots in the hierarchy's order for as long as `found` has room, and returns their count.
    """
    hierarchy, count = tree.hierarchy, 0
    for leaf in range(first, last):
        if hierarchy.skip[leaf] > leaf + 1:
            continue
        node, own = leaf, tree.body[leaf]
        while node < len(hierarchy.skip):
            other = tree.body[node]
            if (own >= 0 and other >= 0 and not enabled[own, other]) or not may_meet(
                tree.node_boxes, leaf, tree.node_boxes, node
            ):
                node = hierarchy.skip[node]
                continue
            if hierarchy.skip[node] == node + 1:
                for a in range(hierarchy.first[leaf], hierarchy.last[leaf]):
                    row = enabled[surface.body[surface.facets[hierarchy.order[a], 0]]]
                    for b in range(max(a + 1, hierarchy.first[node]), hierarchy.last[node]):
                        if (
                            may_meet(tree.facet_boxes, a, tree.facet_boxes, b)
                            and row[surface.body[surface.facets[hierarchy.order[b], 0]]]
                        ):
                            if count < len(found):
                                found[count, 0], found[count, 1] = a, b
                            count += 1
            node += 1
    return count
