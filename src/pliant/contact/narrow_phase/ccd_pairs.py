"""Finds the features that collide on the way from one pose to another, or that end up close."""

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined, kernel
from pliant.contact.broad_phase.bvh import Tree
from pliant.contact.broad_phase.swept_aabb import may_meet
from pliant.contact.candidates import (
    EDGE_EDGE,
    VERTEX_FACET,
    VERTEX_GROUND,
    Rules,
    clearance_within,
    pair_corners,
    pair_key,
    pair_kind,
    points_of,
)
from pliant.contact.collision_mesh import Surface
from pliant.contact.narrow_phase.ccd import NEVER, separation, time_of_impact

CLEAR = 3.0  # In place of a time: the pair needs nothing. `NEVER` means that it only ends close.
# As shares of the gap that resting surfaces keep:
CLOSE = 1.1
_MARGIN = 0.1  # A motion stops this far short of touching.
_COINCIDENT = 1e-4  # Features of one body that start nearer than this are taken as joined.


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


@inlined
def _trace(
    surface: Surface, rules: Rules, key: int, rooms: Array, pair: int, before: Array, after: Array
) -> float:
    edges, corners = pair_kind(key) == EDGE_EDGE, pair_corners(surface, key)
    start, end, a, b = points_of(before, corners), points_of(after, corners), corners[0], corners[3]
    offset, gap = clearance_within(surface, rules, edges, corners, rooms, pair)
    if gap < _COINCIDENT * rules.distance[surface.body[a], surface.body[b]]:
        return CLEAR
    time = time_of_impact(edges, start, end, offset, _MARGIN * gap)
    return time if time < NEVER or separation(edges, end)[0] < offset + CLOSE * gap else CLEAR


@kernel
def trace_pairs(
    surface: Surface,
    rules: Rules,
    keys: Array,
    rooms: Array,
    before: Array,
    after: Array,
    times: Array,
) -> None:
    for pair in range(len(keys)):
        times[pair] = _trace(surface, rules, keys[pair], rooms, pair, before, after)


@kernel
def trace_ground(
    surface: Surface, rules: Rules, before: Array, after: Array, keys: Array, times: Array
) -> None:
    for v in range(len(before)):
        floor = rules.ground[surface.body[v]] + surface.radius[v]
        gap = rules.distance[surface.body[v], -1]
        first, last = before[v, 2] - floor, after[v, 2] - floor
        margin = min(_MARGIN * gap, 0.5 * first)
        keys[v], times[v] = pair_key(VERTEX_GROUND, v, v), CLEAR
        if rules.enabled[surface.body[v], -1] and not last >= CLOSE * gap:
            times[v] = (
                NEVER
                if last > margin
                else max(0.0, min((first - margin) / (first - last), 1 - 1e-12))
            )
