"""Lists the features that may meet while every vertex keeps near its course.

Most of a surface is near itself only because it is joined. A stretch of it whose normals all point
one way cannot touch itself (Volino and Magnenat-Thalmann 1994), which rules out nearly all pairs.
"""

import math

from pliant.compute.jit import helper, inlined
from pliant.compute.programs import RUNNING, Turn, portion, stage
from pliant.contact.boxes import may_meet
from pliant.contact.broad_phase import fit_branches, fit_leaves, fit_vertices
from pliant.contact.pairs import (
    VERTEX_GROUND,
    pair_key,
)
from pliant.geometry.vectors import NULL, add, cross, dot, norm, put, row, scale, subtract
from pliant.solvers.live import nodes
from pliant.solvers.live.frame import Group
from pliant.solvers.live.layout import Layout
from pliant.solvers.live.touch.contacts import AHEAD, DUE, SEARCH, SLICED, Contacts
from pliant.solvers.live.touch.fields import feel
from pliant.solvers.live.touch.pairing import EVERY, pair_patches, radius_of, slots_of
from pliant.solvers.live.touch.placing import place_vertices
from pliant.solvers.live.touch.shell import APART, DEPTH, MARGIN, SPARE, START, Shell
from pliant.solvers.live.touch.stores import (
    VERTEX_FIELD,
    enter,
    index_memory,
    set_vector,
    vector_at,
)

_UNFOLDED = 2.3  # Radians between any two normals of patches that need not be tried.
_UNFACING = 1.5  # The same for distant patches of a closed surface.
_ALIKE = 0.6  # With a lower cosine, a vertex's own triangles can fold through each other unseen.
_UP = (0.0, 0.0, 1.0)


@stage(gate=DUE)
def box(group: Group, c: Contacts, turn: Turn) -> None:
    """Sets each node's course, and puts a box around each vertex at both ends of it."""
    if turn.task == 0:
        c.control[SEARCH] += 1
        index_memory(c.memory)
    set_courses(group, c, turn)
    for job in range(*portion(turn, len(c.vertex_spans))):
        box_vertices(group, c, c.vertex_spans[job, 0], c.vertex_spans[job, 1], turn)


@helper
def set_courses(group: Group, c: Contacts, turn: Turn) -> None:
    s = group.layout
    for chunk in range(*portion(turn, len(group.work.chunks) if len(c.leaves) else 0)):
        first, last = group.work.chunks[chunk, 0], group.work.chunks[chunk, 1]
        nodes.set_course(first, last, (s.places, s.motion, s.course))


@inlined
def box_vertices(group: Group, c: Contacts, first: int, last: int, turn: Turn) -> None:
    shell, h, start, end = c.shell, group.h, c.vertices.before, c.vertices.after
    time, length = turn.round * h, c.control[AHEAD] * h
    place_vertices(group.layout, shell, c.vertices, (first, last), time, length, 0)
    body, boxes = shell.surface.body[first], shell.tree.vertex_boxes
    margin = shell.traits[body, MARGIN] + 0.75 * shell.rules.distance[body, body]
    fit_vertices(boxes, shell.surface.radius, start, end, margin, first, last)


@stage(gate=DUE)
def fit_patches(_group: Group, c: Contacts, turn: Turn) -> None:
    for job in range(*portion(turn, len(c.node_spans))):
        fit_nodes(c, c.node_spans[job, 0], c.node_spans[job, 1])


@stage(gate=DUE)
def fit_trees(_group: Group, c: Contacts, turn: Turn) -> None:
    for job in range(*portion(turn, len(c.moving) if len(c.leaves) else 0)):
        fit_branches(c.shell.tree, c.shell.roots[c.moving[job]], c.shell.roots[c.moving[job] + 1])


@stage(gate=DUE)
def find(group: Group, c: Contacts, turn: Turn) -> None:
    time, length = turn.round * group.h, c.control[AHEAD] * group.h
    for part in range(turn.task, c.control[SLICED], turn.tasks):  # Contacts cluster.
        _search(c, group.layout, part, turn.member, time, length)


@inlined
def fit_nodes(c: Contacts, first: int, last: int) -> None:
    """The boxes, normals and cones of the leaves among these nodes."""
    shell, x = c.shell, c.vertices.before
    hierarchy, facets = shell.tree.hierarchy, shell.surface.facets
    fit_leaves(shell.tree, shell.surface, first, last)
    for leaf in range(first, last):
        if hierarchy.skip[leaf] > leaf + 1:
            continue
        axis, least = NULL, 1.0
        for slot in range(hierarchy.first[leaf], hierarchy.last[leaf]):
            f = hierarchy.order[slot]
            p = row(x, facets[f, 0])
            normal = cross(subtract(row(x, facets[f, 1]), p), subtract(row(x, facets[f, 2]), p))
            normal = scale(1 / (norm(normal) + 1e-300), normal)
            put(shell.normals, f, normal)
            axis = add(axis, normal)
        if shell.rules.enabled[shell.tree.body[leaf], shell.tree.body[leaf]]:
            axis = scale(1 / (norm(axis) + 1e-300), axis)
            for slot in range(hierarchy.first[leaf], hierarchy.last[leaf]):
                least = min(least, dot(axis, row(shell.normals, hierarchy.order[slot])))
            set_vector(shell.cones, leaf, 0, axis)
            shell.cones[leaf, 3] = math.acos(max(least, -1.0))


@inlined
def _alike_beyond(shell: Shell, leaf: int, other: int) -> float:
    """For two patches of one body: the cosine above which two of their facets cannot touch.

    It is below -1 if none can.
    """
    joined = leaf == other
    for k in range(shell.adjoining_starts[leaf], shell.adjoining_starts[leaf + 1]):
        joined |= shell.adjoining[k] == other
    body = shell.tree.body[leaf]
    if not (joined or shell.sided[body, body]):
        return 2.0
    cosine = dot(vector_at(shell.cones, leaf, 0), vector_at(shell.cones, other, 0))
    spread = shell.cones[leaf, 3] + shell.cones[other, 3] + math.acos(min(max(cosine, -1.0), 1.0))
    return -2.0 if spread < (_UNFOLDED if joined else _UNFACING) else _ALIKE


@inlined
def _search(c: Contacts, s: Layout, part: int, member: int, time: float, length: float) -> None:
    """Fills one slice, from leaves that lie together and so share what is in the cache."""
    slices, pair, end = c.control[SLICED], c.pairs.starts[part], c.pairs.starts[part + 1]
    for index in range(len(c.leaves) * part // slices, len(c.leaves) * (part + 1) // slices):
        pair = search_leaf(c, s, c.leaves[index], EVERY, member, time, length, pair, end)
    c.pairs.counts[part] = pair - c.pairs.starts[part]
    if pair > end:
        c.gates[RUNNING] = 0


@inlined
def search_leaf(
    c: Contacts,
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
    shell = c.shell
    boxes, skip, a = shell.tree.node_boxes, shell.tree.hierarchy.skip, shell.tree.body[leaf]
    own = slots_of(shell, leaf, only)
    if c.leads[a, -1] and min(boxes[leaf, 2], boxes[leaf, 5]) < shell.rules.ground[a]:
        pair = _vertices(c, s, own, a, -1, time, length, pair, end)
    for b in c.members:
        node = leaf if a == b else shell.roots[b]
        if shell.kinds[leaf] == SPARE and shell.traits[b, APART]:
            continue
        if not c.leads[a, b] or not may_meet(boxes, leaf, boxes, node):
            continue
        if shell.fields[b, START] >= 0 and shell.sided[a, b]:
            pair = _vertices(c, s, own, a, b, time, length, pair, end)
        while node < shell.roots[b + 1]:
            if not may_meet(boxes, leaf, boxes, node):
                node = skip[node]
                continue
            if skip[node] == node + 1 and not (
                shell.kinds[node] == SPARE and shell.traits[a, APART]
            ):
                alike = _alike_beyond(shell, leaf, node) if a == b else 2.0
                if alike > -1:
                    pair = pair_patches(c, leaf, node, only, alike, member, pair, end)
            node += 1
    return pair


@inlined
def _vertices(
    c: Contacts,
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
    shell, hierarchy = c.shell, c.shell.tree.hierarchy
    margin, gap = shell.traits[a, MARGIN], shell.rules.distance[a, b]
    for corner in range(3 * slots[0], 3 * slots[1]):
        v = shell.surface.own_vertices[hierarchy.order[corner // 3], corner % 3]
        if v < 0:
            continue
        start, rest = row(c.vertices.before, v), shell.surface.radius[v]
        move = subtract(row(c.vertices.after, v), start)
        key = pair_key(VERTEX_GROUND, v, v)
        nearest = start[2] + min(move[2], 0) - shell.rules.ground[a]
        if b >= 0:
            distance, _, velocity = feel(
                shell.fields[b], shell.field_values, s.lines, shell.firsts[b], time, start
            )
            key, nearest = pair_key(VERTEX_FIELD, v, b), distance
            if shell.fields[b, DEPTH]:
                rest, margin = 0.0, 0.0
            else:
                rest += radius_of(shell, shell.roots[b]) + gap
                nearest -= norm(subtract(move, scale(length, velocity)))
        if nearest < rest + margin:
            if pair < end:
                enter(c.pairs, pair, key, (v, v, v, v), _UP, rest, gap, c.memory)
                c.vertices.awake[v] = c.control[SEARCH]
            pair += 1
    return pair
