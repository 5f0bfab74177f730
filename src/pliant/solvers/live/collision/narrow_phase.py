"""Lists the features of two patches that may meet before the next search.

Between two smooth patches of cages, only vertices are tried. Their edges can cut into each other
by no more than thinning has already moved the surface, and edges are four fifths of the work.
"""

from pliant.arrays import Array
from pliant.compute.jit import inlined
from pliant.contact.broad_phase.swept_aabb import may_meet
from pliant.contact.candidates import (
    EDGE_EDGE,
    VERTEX_FACET,
    clearance,
    pair_corners,
    pair_key,
    pair_kind,
    pair_parts,
    points_of,
)
from pliant.contact.narrow_phase.ccd import gap_along, separation
from pliant.contact.narrow_phase.feature_pairs import list_features
from pliant.geometry.vectors import NULL, Vector, add, dot, norm, row, scale, subtract
from pliant.solvers.live.collision.cage_self_contact import (
    across_gap,
    are_held_apart,
    may_meet_within,
)
from pliant.solvers.live.collision.collision_mesh import (
    APART,
    CORE,
    MARGIN,
    RADIUS,
    SLACK,
    SMOOTH,
    SPACING,
    SPARE,
    CollisionMesh,
)
from pliant.solvers.live.collision.data import SEARCH, SUBSTEP, CollisionData
from pliant.solvers.live.collision.pair_cache import HINT, enter, set_vector
from pliant.solvers.live.collision.untangle import untangle_pairs
from pliant.solvers.live.collision.vertex_motion import wake

EVERY = -1
_SPARE_SLACK = 0.4  # Spare probes are many, and those that thinning has left take the first blow.


@inlined
def slots_of(mesh: CollisionMesh, leaf: int, only: int) -> tuple[int, int]:
    """The first and the end slot of `EVERY` facet of a patch, or of only the one at this place."""
    first, last = mesh.tree.hierarchy.first[leaf], mesh.tree.hierarchy.last[leaf]
    return (first, last) if only == EVERY else (first + only, min(first + only + 1, last))


@inlined
def pair_patches(
    c: CollisionData,
    leaf: int,
    other: int,
    only: int,
    alike: float,
    member: int,
    pair: int,
    end: int,
) -> int:
    """Writes pairs from `pair` on, as far as `end`, and returns the next place.

    Facets whose normals have a cosine over `alike` are passed over.
    """
    mesh, tree, found, keys = c.mesh, c.mesh.tree, c.facet_pairs[member], c.feature_keys[member]
    a, b = tree.body[leaf], tree.body[other]
    margin, gap = mesh.traits[a, MARGIN] + mesh.traits[b, MARGIN], mesh.rules.distance[a, b]
    slack = 0.5 * gap + _slack(mesh, a, b)
    smooth, count = min(mesh.kinds[leaf], mesh.kinds[other]) >= SMOOTH, 0
    is_spare, meets_spare = mesh.kinds[leaf] == SPARE, mesh.kinds[other] == SPARE
    is_own_cage = a == b and mesh.traits[a, APART] > 0
    if smooth and (is_spare or meets_spare):
        slack *= _SPARE_SLACK
    if not smooth or (c.control[SUBSTEP] == 0 and not (is_spare or meets_spare)):
        reach = margin + max(gap, is_own_cage * mesh.traits[a, CORE])
        reach += radius_of(mesh, leaf) + radius_of(mesh, other)
        level = slack if smooth else 0.05 * gap  # Anything shallower is found as a pair.
        for k in range(_facet_pairs(mesh, leaf, other, only, alike, keys, found)):
            f, g = tree.hierarchy.order[found[k, 0]], tree.hierarchy.order[found[k, 1]]
            if is_own_cage and are_held_apart(mesh, a, f, g):
                continue
            apart, through = _across(c, f, g, reach, level)
            if apart:
                continue
            apart, back = _across(c, g, f, reach, level)
            found[count, 0], found[count, 1] = found[k, 0], found[k, 1]
            count += not apart
            if through and (back or smooth or _is_edge(mesh, f)):
                pair = untangle_pairs(c, f, g, level, pair, end)
            if back and (through or smooth or _is_edge(mesh, g)):
                pair = untangle_pairs(c, g, f, level, pair, end)
    if smooth:
        count = 0 if meets_spare else _vertex_keys(mesh, leaf, other, only, alike, keys, 0)
        if leaf != other and not is_spare:
            count = _vertex_keys(mesh, other, leaf, only, alike, keys, count)
    elif count:
        count = list_features(tree, mesh.surface, found[:count], keys)
    joined = a == b and may_meet(mesh.rest_boxes, leaf, mesh.rest_boxes, other)
    for k in range(count):
        pair += _consider(c, keys[k], joined, max(margin, slack), slack, pair if pair < end else -1)
    return pair


@inlined
def _slack(mesh: CollisionMesh, a: int, b: int) -> float:
    finer = min(mesh.traits[a, SPACING], mesh.traits[b, SPACING])
    return float(finer * max(mesh.traits[a, SLACK], mesh.traits[b, SLACK]))


@inlined
def _facet_pairs(
    mesh: CollisionMesh,
    leaf: int,
    other: int,
    only: int,
    alike: float,
    scratch: Array,
    found: Array,
) -> int:
    tree, hierarchy, near, count = mesh.tree, mesh.tree.hierarchy, 0, 0
    for slot in range(hierarchy.first[other], hierarchy.last[other]):
        scratch[near] = slot
        near += may_meet(tree.facet_boxes, slot, tree.node_boxes, leaf)
    first, last = slots_of(mesh, leaf, only)
    for slot in range(first, last if near else 0):
        if not may_meet(tree.facet_boxes, slot, tree.node_boxes, other):
            continue
        for k in range(near):
            found[count, 0], found[count, 1] = slot, scratch[k]
            count += may_meet(tree.facet_boxes, slot, tree.facet_boxes, scratch[k])
    if alike > 1:
        return count
    kept = 0
    for k in range(count):
        f, g = found[k, 0], found[k, 1]
        found[kept, 0], found[kept, 1] = f, g
        cosine = dot(row(mesh.normals, hierarchy.order[f]), row(mesh.normals, hierarchy.order[g]))
        kept += (cosine < alike) & ((leaf != other) | (f < g))
    return kept


@inlined
def _vertex_keys(
    mesh: CollisionMesh, leaf: int, other: int, only: int, alike: float, keys: Array, count: int
) -> int:
    """One patch's own vertices against the facets of another that face them."""
    tree, hierarchy = mesh.tree, mesh.tree.hierarchy
    for own in range(*slots_of(mesh, leaf, only)):
        for corner in range(3):
            v = mesh.surface.own_vertices[hierarchy.order[own], corner]
            if v < 0 or not may_meet(tree.vertex_boxes, v, tree.node_boxes, other):
                continue
            normal = row(mesh.normals, hierarchy.order[own])
            for slot in range(hierarchy.first[other], hierarchy.last[other]):
                f = hierarchy.order[slot]
                keys[count] = pair_key(VERTEX_FACET, v, f)
                facing = dot(normal, row(mesh.normals, f)) < min(alike, 0.5)
                count += facing & may_meet(tree.vertex_boxes, v, tree.facet_boxes, slot)
    return count


@inlined
def _consider(
    c: CollisionData, key: int, joined: bool, margin: float, slack: float, pair: int
) -> bool:
    """Whether the features may meet. If so they are written at `pair`, unless that is -1."""
    mesh, surface = c.mesh, c.mesh.surface
    edges, corners = pair_kind(key) == EDGE_EDGE, pair_corners(surface, key)
    start, after = points_of(c.vertices.before, corners), points_of(c.vertices.after, corners)
    a, b = surface.body[corners[0]], surface.body[corners[3]]
    gap = mesh.rules.distance[a, b]
    rest = surface.radius[corners[0]] + surface.radius[corners[3]] + gap
    distance, axis = separation(edges, start)
    nearest, core = min(distance, gap_along(axis, edges, after)), (a == b) * mesh.traits[a, CORE]
    if nearest > max(rest, core) + margin:
        return False
    if joined or core > 0:
        modelled, way = separation(edges, points_of(surface.start, corners))
        if modelled <= 1e-3 * gap or (
            modelled <= mesh.traits[a, APART] and not across_gap(mesh, edges, corners, way)
        ):
            return False
        if modelled < 4 * rest:
            offset, own_gap = clearance(surface, mesh.rules, edges, corners)
            rest = offset + own_gap
        if core > 0:
            core = min(core, 0.5 * modelled) * may_meet_within(mesh, edges, corners, way, modelled)
            if nearest > max(rest, core) + margin:
                return False
    if pair >= 0:
        hint = _outward(mesh, key, a, b) if mesh.sided[a, b] or mesh.sided[b, a] else NULL
        if distance < 0.5 * gap and dot(hint, hint) > 0 and core == 0:
            axis = scale(1 / norm(hint), hint)  # Touching says nothing of the side.
        enter(c.pairs, pair, key, corners, axis, max(rest, core), slack, c.memory)
        set_vector(c.pairs.state, pair, HINT, NULL if core > 0 else hint)
        for v in corners:
            wake(mesh, c.vertices, v, c.control[SEARCH])
    return True


@inlined
def radius_of(mesh: CollisionMesh, node: int) -> float:
    return float(mesh.traits[mesh.tree.body[node], RADIUS])


@inlined
def _span(x: Array, facets: Array, f: int, way: Vector) -> tuple[float, float]:
    p, q = dot(way, row(x, facets[f, 0])), dot(way, row(x, facets[f, 1]))
    r = dot(way, row(x, facets[f, 2]))
    return min(p, q, r), max(p, q, r)


@inlined
def _across(c: CollisionData, f: int, g: int, reach: float, level: float) -> tuple[bool, bool]:
    """Along the normal of `g`: whether `f` stays out of reach, and whether it is on both sides."""
    x, facets, normal = c.vertices.before, c.mesh.surface.facets, row(c.mesh.normals, g)
    (low, high), plane = _span(x, facets, f, normal), dot(normal, row(x, facets[g, 0]))
    if low < plane + reach and high > plane - reach:
        return False, (low < plane - level) & (high > plane)
    x, normal = c.vertices.after, scale(1.0 if low > plane else -1.0, normal)
    return _span(x, facets, f, normal)[0] - _span(x, facets, g, normal)[1] > reach, False


@inlined
def _is_edge(mesh: CollisionMesh, facet: int) -> bool:
    return bool(mesh.surface.facets[facet, 1] == mesh.surface.facets[facet, 2])


@inlined
def _outward(mesh: CollisionMesh, key: int, a: int, b: int) -> Vector:
    """Roughly the way from the second feature, of body `b`, to the first; or zero if unknown."""
    first, second = pair_parts(key)
    way = NULL
    if pair_kind(key) == EDGE_EDGE:
        for side in range(2):
            if mesh.sided[a, b] and mesh.edge_facets[second, side] >= 0:
                way = add(way, row(mesh.normals, mesh.edge_facets[second, side]))
            if mesh.sided[b, a] and mesh.edge_facets[first, side] >= 0:
                way = subtract(way, row(mesh.normals, mesh.edge_facets[first, side]))
    elif mesh.sided[a, b]:
        way = row(mesh.normals, second)
    elif mesh.sided[b, a]:
        for k in range(mesh.fan_starts[first], mesh.fan_starts[first + 1]):
            way = subtract(way, row(mesh.normals, mesh.fan[k]))
    return way
