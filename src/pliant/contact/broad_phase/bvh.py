"""Finds the facets that may meet while vertices move in straight lines."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from pliant.arrays import Array, Float64, Int64
from pliant.compute.declared import (
    InWorld,
    Scratch,
)
from pliant.compute.jit import helper, kernel
from pliant.contact.broad_phase.swept_aabb import WIDTH, join, may_meet
from pliant.contact.collision_mesh import Surface
from pliant.geometry.bvh import Hierarchy, build_hierarchy, by_node

Boxes: TypeAlias = Annotated[Float64, InWorld(lambda centre: np.tile(centre, 4))]


class Tree(NamedTuple):
    hierarchy: Hierarchy
    body: Int64  # By node: the one body that it holds, or -1.
    node_boxes: Scratch[Boxes]
    facet_boxes: Scratch[Boxes]  # In the hierarchy's order.
    edge_boxes: Scratch[Boxes]
    vertex_boxes: Scratch[Boxes]


def build_tree(surface: Surface, vertices: Array) -> Tree:
    hierarchy = build_hierarchy(vertices[surface.facets].mean(axis=1), 4)
    bodies = surface.body[surface.facets[hierarchy.order, 0]]
    least, most = by_node(hierarchy, np.minimum, bodies), by_node(hierarchy, np.maximum, bodies)
    counts = len(least), len(surface.facets), len(surface.edges), len(vertices)
    return Tree(
        hierarchy,
        np.where(least == most, least, -1),
        *(np.empty((count, WIDTH)) for count in counts),
    )


@kernel
def refit(tree: Tree, surface: Surface, start: Array, end: Array, margin: float) -> None:
    fit_vertices(tree.vertex_boxes, surface.radius, start, end, 0.5 * margin, 0, len(start))
    fit_leaves(tree, surface, 0, len(tree.body))
    fit_branches(tree, 0, len(tree.body))


@helper
def fit_vertices(
    boxes: Array, radius: Array, start: Array, end: Array, margin: float, first: int, last: int
) -> None:
    for v in range(first, last):
        reach = radius[v] + margin
        for axis in range(3):
            boxes[v, axis], boxes[v, 3 + axis] = start[v, axis] - reach, end[v, axis] - reach
            boxes[v, 6 + axis], boxes[v, 9 + axis] = start[v, axis] + reach, end[v, axis] + reach


@helper
def fit_leaves(tree: Tree, surface: Surface, first: int, last: int) -> None:
    """Those among the nodes from `first` to `last`, with their facets and edges."""
    points, facets, hierarchy = tree.vertex_boxes, tree.facet_boxes, tree.hierarchy
    for node in range(first, last):
        if hierarchy.skip[node] > node + 1:
            continue
        for slot in range(hierarchy.first[node], hierarchy.last[node]):
            f = hierarchy.order[slot]
            for side in range(3):
                e = surface.own_edges[f, side]
                if e >= 0:
                    a, b = surface.edges[e, 0], surface.edges[e, 1]
                    join(tree.edge_boxes, e, points, a, points, b)
            join(facets, slot, points, surface.facets[f, 0], points, surface.facets[f, 1])
            join(facets, slot, facets, slot, points, surface.facets[f, 2])
            if slot == hierarchy.first[node]:
                join(tree.node_boxes, node, facets, slot, facets, slot)
            else:
                join(tree.node_boxes, node, tree.node_boxes, node, facets, slot)


@helper
def fit_branches(tree: Tree, first: int, last: int) -> None:
    nodes, skip = tree.node_boxes, tree.hierarchy.skip
    for node in range(last - 1, first - 1, -1):
        if skip[node] > node + 1:
            join(nodes, node, nodes, node + 1, nodes, skip[node + 1])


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
