"""Lists the vertices, edges and faces of two facets that may meet."""

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.contact.broad_phase.bvh import Tree
from pliant.contact.broad_phase.swept_aabb import may_meet
from pliant.contact.candidates import (
    EDGE_EDGE,
    VERTEX_FACET,
    pair_key,
)
from pliant.contact.collision_mesh import Surface


@kernel
def feature_pairs(tree: Tree, surface: Surface, slots: Array, keys: Array) -> int:
    return list_features(tree, surface, slots, keys)


@helper
def list_features(tree: Tree, surface: Surface, slots: Array, keys: Array) -> int:
    """The keys of the features of these pairs of facets that may meet; at most 15 for each pair."""
    count, order, facets = 0, tree.hierarchy.order, surface.facets
    own_vertices, own_edges = surface.own_vertices, surface.own_edges
    for pair in range(len(slots)):
        f, g = order[slots[pair, 0]], order[slots[pair, 1]]
        first = facets[f, 0], facets[f, 1], facets[f, 2]
        second = facets[g, 0], facets[g, 1], facets[g, 2]
        # One bit for each corner that the facets share. Features that share one never collide.
        joined_f = joined_g = 0
        for i in range(3):
            for j in range(3):
                joined_f |= (first[i] == second[j]) << i
                joined_g |= (first[i] == second[j]) << j
        one_body = surface.body[first[0]] == surface.body[second[0]]
        for side in range(2):
            own, joined, other, corners = (
                (f, joined_f, g, second) if side else (g, joined_g, f, first)
            )
            for i in range(3 if corners[1] != corners[2] else 0):
                v = own_vertices[own, i]
                if v < 0 or joined >> i & 1 or (one_body and surface.probe[v]):
                    continue
                keys[count] = pair_key(VERTEX_FACET, v, other)
                count += may_meet(tree.vertex_boxes, v, tree.facet_boxes, slots[pair, side])
        for i in range(3):
            d = own_edges[f, i]
            for j in range(3 if d >= 0 else 0):
                e = own_edges[g, j]
                if e < 0 or (joined_f and _touching(first, i, second, j)):
                    continue
                keys[count] = pair_key(EDGE_EDGE, min(d, e), max(d, e))
                count += may_meet(tree.edge_boxes, d, tree.edge_boxes, e)
    return count


@helper
def _touching(first: tuple[int, ...], i: int, second: tuple[int, ...], j: int) -> bool:
    """Whether side `i` of one facet and side `j` of another have an end in common."""
    a, b, c, d = first[i], first[(i + 1) % 3], second[j], second[(j + 1) % 3]
    return (a == c) | (a == d) | (b == c) | (b == d)
