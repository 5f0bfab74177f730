"""Lists the features that may meet while every vertex keeps near its course.

Most of a surface is near itself only because it is joined. A stretch of it whose normals all point
one way cannot touch itself (Volino and Magnenat-Thalmann 1994), which rules out nearly all pairs.
"""

import math

from pliant.compute.jit import helper, inlined
from pliant.compute.programs import RUNNING, Turn, portion, stage
from pliant.contact.broad_phase.bvh import fit_branches, fit_leaves, fit_vertices
from pliant.contact.broad_phase.swept_aabb import enclose, may_meet
from pliant.contact.candidates import VERTEX_GROUND, pair_key
from pliant.geometry.vectors import NULL, add, cross, dot, norm, put, row, scale, subtract
from pliant.solvers.live import integrator
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.collision_mesh import (
    CORE,
    DEPTH,
    MARGIN,
    SPARE,
    START,
    CollisionMesh,
)
from pliant.solvers.live.collision.data import AHEAD, DUE, SEARCH, SLICED, CollisionData
from pliant.solvers.live.collision.narrow_phase import EVERY, pair_patches, radius_of, slots_of
from pliant.solvers.live.collision.pair_cache import (
    VERTEX_FIELD,
    enter,
    index_memory,
    set_vector,
    vector_at,
)
from pliant.solvers.live.collision.sdf import sample_sdf
from pliant.solvers.live.collision.vertex_motion import place_vertices
from pliant.solvers.live.layout import Layout

_UNFOLDED = 2.3  # Radians between any two normals of patches that need not be tried.
_UNFACING = 1.5  # The same for distant patches of a closed surface.
_ALIKE = 0.97  # With a lower cosine, the outer layers of a tight pleat pass through each other.
_UP = (0.0, 0.0, 1.0)


@stage(gate=DUE)
def box(group: Group, c: CollisionData, turn: Turn) -> None:
    """Sets each node's course, and puts a box around each vertex at both ends of it."""
    if turn.task == 0:
        c.control[SEARCH] += 1
        index_memory(c.memory)
    set_courses(group, c, turn)
    for job in range(*portion(turn, len(c.vertex_spans))):
        box_vertices(group, c, c.vertex_spans[job, 0], c.vertex_spans[job, 1], turn)


@helper
def set_courses(group: Group, c: CollisionData, turn: Turn) -> None:
    s = group.layout
    for chunk in range(*portion(turn, len(group.work.chunks) if len(c.leaves) else 0)):
        first, last = group.work.chunks[chunk, 0], group.work.chunks[chunk, 1]
        integrator.set_course(first, last, (s.places, s.motion, s.course))


@inlined
def box_vertices(group: Group, c: CollisionData, first: int, last: int, turn: Turn) -> None:
    mesh, h, start, end = c.mesh, group.h, c.vertices.before, c.vertices.after
    time, length = turn.round * h, c.control[AHEAD] * h
    place_vertices(group.layout, mesh, c.vertices, (first, last), time, length, 0)
    body, boxes = mesh.surface.body[first], mesh.tree.vertex_boxes
    core = mesh.traits[body, CORE] if c.leads[body, body] else 0.0
    gap = max(0.75 * mesh.rules.distance[body, body], 0.5 * core)
    margin = mesh.traits[body, MARGIN] + gap
    fit_vertices(boxes, mesh.surface.radius, start, end, margin, first, last)


@stage(gate=DUE)
def fit_patches(_group: Group, c: CollisionData, turn: Turn) -> None:
    for job in range(*portion(turn, len(c.node_spans))):
        if not _is_led(c, c.mesh.tree.body[c.node_spans[job, 0]]):
            fit_nodes(c, c.node_spans[job, 0], c.node_spans[job, 1])


@stage(gate=DUE)
def fit_trees(_group: Group, c: CollisionData, turn: Turn) -> None:
    _fit_trees(c, turn, False)


@stage(gate=DUE)
def fit_led_patches(_group: Group, c: CollisionData, turn: Turn) -> None:
    """Most of a collider is far from all that it could touch, and needs only each patch's box."""
    mesh, boxes = c.mesh, c.mesh.tree.node_boxes
    for job in range(turn.task, len(c.node_spans) if len(c.leaves) else 0, turn.tasks):
        first, last = c.node_spans[job, 0], c.node_spans[job, 1]
        for leaf in range(first, last if _is_led(c, mesh.tree.body[first]) else first):
            if mesh.tree.hierarchy.skip[leaf] > leaf + 1:
                continue
            corners, is_near = (
                mesh.corners[mesh.corner_starts[leaf] : mesh.corner_starts[leaf + 1]],
                False,
            )
            enclose(boxes, leaf, mesh.tree.vertex_boxes, corners)
            for body in c.moving:
                if c.leads[body, mesh.tree.body[leaf]] and not is_near:
                    is_near = _meets_body(mesh, leaf, body)
            if is_near:
                fit_nodes(c, leaf, leaf + 1)


@inlined
def _meets_body(mesh: CollisionMesh, leaf: int, body: int) -> bool:
    boxes, skip, node = mesh.tree.node_boxes, mesh.tree.hierarchy.skip, mesh.roots[body]
    while node < mesh.roots[body + 1]:
        if not may_meet(boxes, leaf, boxes, node):
            node = skip[node]
        elif skip[node] == node + 1:
            return True
        else:
            node += 1
    return False


@stage(gate=DUE)
def fit_led_trees(_group: Group, c: CollisionData, turn: Turn) -> None:
    _fit_trees(c, turn, True)


@inlined
def _fit_trees(c: CollisionData, turn: Turn, are_led: bool) -> None:
    for job in range(*portion(turn, len(c.moving) if len(c.leaves) else 0)):
        body = c.moving[job]
        if _is_led(c, body) == are_led:
            fit_branches(c.mesh.tree, c.mesh.roots[body], c.mesh.roots[body + 1])


@inlined
def _is_led(c: CollisionData, body: int) -> bool:
    """Whether only animation moves it."""
    return bool(c.mesh.traits[body, MARGIN] == 0)


@stage(gate=DUE)
def find(group: Group, c: CollisionData, turn: Turn) -> None:
    time, length = turn.round * group.h, c.control[AHEAD] * group.h
    for part in range(turn.task, c.control[SLICED], turn.tasks):  # Contacts cluster.
        _search(c, group.layout, part, turn.member, time, length)


@inlined
def fit_nodes(c: CollisionData, first: int, last: int) -> None:
    """The boxes, normals and cones of the leaves among these nodes."""
    mesh, x = c.mesh, c.vertices.before
    hierarchy, facets = mesh.tree.hierarchy, mesh.surface.facets
    fit_leaves(mesh.tree, mesh.surface, first, last)
    for leaf in range(first, last):
        if hierarchy.skip[leaf] > leaf + 1:
            continue
        axis, least = NULL, 1.0
        for slot in range(hierarchy.first[leaf], hierarchy.last[leaf]):
            f = hierarchy.order[slot]
            p = row(x, facets[f, 0])
            normal = cross(subtract(row(x, facets[f, 1]), p), subtract(row(x, facets[f, 2]), p))
            # A rod's facet has none, though fused arithmetic leaves a rounding error.
            normal = scale((facets[f, 1] != facets[f, 2]) / (norm(normal) + 1e-300), normal)
            put(mesh.normals, f, normal)
            axis = add(axis, normal)
        if mesh.rules.enabled[mesh.tree.body[leaf], mesh.tree.body[leaf]]:
            axis = scale(1 / (norm(axis) + 1e-300), axis)
            for slot in range(hierarchy.first[leaf], hierarchy.last[leaf]):
                least = min(least, dot(axis, row(mesh.normals, hierarchy.order[slot])))
            set_vector(mesh.cones, leaf, 0, axis)
            mesh.cones[leaf, 3] = math.acos(max(least, -1.0))


@inlined
def _alike_beyond(mesh: CollisionMesh, leaf: int, other: int) -> float:
    """For two patches of one body: the cosine above which two of their facets cannot touch.

    It is below -1 if none can.
    """
    joined = leaf == other
    for k in range(mesh.adjoining_starts[leaf], mesh.adjoining_starts[leaf + 1]):
        joined |= mesh.adjoining[k] == other
    body = mesh.tree.body[leaf]
    if not (joined or mesh.sided[body, body]):
        return 2.0
    cosine = dot(vector_at(mesh.cones, leaf, 0), vector_at(mesh.cones, other, 0))
    spread = mesh.cones[leaf, 3] + mesh.cones[other, 3] + math.acos(min(max(cosine, -1.0), 1.0))
    return -2.0 if spread < (_UNFOLDED if joined else _UNFACING) else _ALIKE


@inlined
def _search(
    c: CollisionData, s: Layout, part: int, member: int, time: float, length: float
) -> None:
    """Fills one slice, from leaves that lie together and so share what is in the cache."""
    slices, pair, end = c.control[SLICED], c.pairs.starts[part], c.pairs.starts[part + 1]
    for index in range(len(c.leaves) * part // slices, len(c.leaves) * (part + 1) // slices):
        pair = search_leaf(c, s, c.leaves[index], EVERY, member, time, length, pair, end)
    c.pairs.counts[part] = pair - c.pairs.starts[part]
    if pair > end:
        c.gates[RUNNING] = 0


@inlined
def search_leaf(
    c: CollisionData,
    s: Layout,
    leaf: int,
    only: int,
    member: int,
    time: float,
    length: float,
    pair: int,
    end: int,
) -> int:
    """Writes pairs from `pair` on, as far as `end`, and returns the next place. See `slots_of`."""
    mesh = c.mesh
    boxes, skip, a = mesh.tree.node_boxes, mesh.tree.hierarchy.skip, mesh.tree.body[leaf]
    own = slots_of(mesh, leaf, only)
    if c.leads[a, -1] and min(boxes[leaf, 2], boxes[leaf, 5]) < mesh.rules.ground[a]:
        pair = _vertices(c, s, own, a, -1, time, length, pair, end)
    for b in c.members:
        node = leaf if a == b else mesh.roots[b]
        if mesh.kinds[leaf] == SPARE and a == b:
            continue
        if not c.leads[a, b] or not may_meet(boxes, leaf, boxes, node):
            continue
        if mesh.fields[b, START] >= 0 and mesh.sided[a, b]:
            pair = _vertices(c, s, own, a, b, time, length, pair, end)
        while node < mesh.roots[b + 1]:
            is_idle = mesh.kinds[node] == SPARE and (a == b or mesh.kinds[leaf] == SPARE)
            if is_idle or not may_meet(boxes, leaf, boxes, node):
                node = skip[node]
                continue
            if skip[node] == node + 1:
                alike = _alike_beyond(mesh, leaf, node) if a == b else 2.0
                if alike > -1:
                    pair = pair_patches(c, leaf, node, only, alike, member, pair, end)
            node += 1
    return pair


@inlined
def _vertices(
    c: CollisionData,
    s: Layout,
    slots: tuple[int, int],
    a: int,
    b: int,
    time: float,
    length: float,
    pair: int,
    end: int,
) -> int:
    """Some facets' own vertices against the field of body `b`, or if that is -1, the ground."""
    mesh, hierarchy = c.mesh, c.mesh.tree.hierarchy
    margin, gap = mesh.traits[a, MARGIN], mesh.rules.distance[a, b]
    for corner in range(3 * slots[0], 3 * slots[1]):
        v = mesh.surface.own_vertices[hierarchy.order[corner // 3], corner % 3]
        if v < 0:
            continue
        start, rest = row(c.vertices.before, v), mesh.surface.radius[v]
        move = subtract(row(c.vertices.after, v), start)
        key = pair_key(VERTEX_GROUND, v, v)
        nearest = start[2] + min(move[2], 0) - mesh.rules.ground[a]
        if b >= 0:
            distance, _, velocity = sample_sdf(
                mesh.fields[b], mesh.field_values, s.lines, c.bodies.firsts[b], time, start
            )
            key, nearest = pair_key(VERTEX_FIELD, v, b), distance
            if mesh.fields[b, DEPTH]:
                rest, margin = 0.0, 0.0
            else:
                rest += radius_of(mesh, mesh.roots[b]) + gap
                nearest -= norm(subtract(move, scale(length, velocity)))
        if nearest < rest + margin:
            if pair < end:
                enter(c.pairs, pair, key, (v, v, v, v), _UP, rest, gap, c.memory)
                c.vertices.awake[v] = c.control[SEARCH]
            pair += 1
    return pair
