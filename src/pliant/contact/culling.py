"""Narrows all pairs of features down to those that may come close, a vector of them at a time."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Scalar, Vec3, select
from pliant.compute.elements import element
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import inlined, kernel
from pliant.compute.ports import Columns, Rows
from pliant.contact.boxes import WIDTH, may_meet
from pliant.contact.bundles import (
    EDGES,
    FACETS,
    LEAF_SIZE,
    VERTICES,
    Bundles,
    first_lane,
    lanes_parted,
    lanes_with,
)
from pliant.contact.pairs import EDGE_EDGE, VERTEX_FACET, pair_corners, pair_key, pair_kind
from pliant.contact.surface import Surface

_MOST_OF_TWO_LEAVES = (3 * LEAF_SIZE) ** 2
_KEYS_AT_ONCE = 4 * _MOST_OF_TWO_LEAVES
_BLOCKS_AT_ONCE = 32
_TINY = 1e-30


@kernel
def find_stirred(bundles: Bundles, surface: Surface, moved: Array, stirred: Array) -> None:
    """Marks each leaf that holds a moved vertex, and each branch that holds only such leaves."""
    hierarchy = bundles.hierarchy
    for node in range(len(stirred) - 1, -1, -1):
        if hierarchy.skip[node] > node + 1:
            stirred[node] = stirred[node + 1] & stirred[hierarchy.skip[node + 1]]
            continue
        stirred[node] = False
        for slot in range(hierarchy.first[node], hierarchy.last[node]):
            for k in range(3):
                stirred[node] |= moved[surface.facets[hierarchy.order[slot], k]]


@kernel
def keep_moved(surface: Surface, moved: Array, wanted: bool, keys: Array) -> int:
    """Brings to the front the keys of the pairs that have a moved vertex, or that have none."""
    count = 0
    for key in keys:
        a, b, c, d = pair_corners(surface, key)
        keys[count] = key
        count += (moved[a] | moved[b] | moved[c] | moved[d]) == wanted
    return count


def pairs_near(
    bundles: Bundles, surface: Surface, enabled: Array, points: Array, stirred: Array, own: Array
) -> Array:
    """The keys that `keep_near` leaves, between the leaves `own` and any others.

    Those must be among the `stirred` nodes. Two stirred leaves are paired by the first of them.
    """
    leaves = np.empty((32 * len(own), 2), np.int64)
    while (count := _leaf_pairs(bundles, enabled, stirred, own, leaves)) > len(leaves):
        leaves = np.empty((count, 2), np.int64)
    keys, found = np.empty(_KEYS_AT_ONCE, np.int64), [np.zeros(0, np.int64)]
    for edges in (False, True):
        left = leaves[:count]
        while len(left):
            done, listed = _feature_pairs(bundles, surface, enabled, edges, left, keys)
            found.append(keep_near(surface, points, keys[:listed]))
            left = left[done:]
    return np.concatenate(found)


@kernel
def _leaf_pairs(
    bundles: Bundles, enabled: Array, stirred: Array, leaves: Array, found: Array
) -> int:
    """Writes for as long as `found` has room, and returns the full count."""
    skip, boxes, count = bundles.hierarchy.skip, bundles.node_boxes, 0
    for leaf in leaves:
        node, own = 0, bundles.body[leaf]
        while node < len(skip):
            other = bundles.body[node]
            if (
                (stirred[node] and skip[node] <= leaf)
                or (min(own, other) >= 0 and not enabled[own, other])
                or not may_meet(boxes, leaf, boxes, node)
            ):
                node = skip[node]
                continue
            if skip[node] == node + 1:
                if count < len(found):
                    found[count, 0], found[count, 1] = min(leaf, node), max(leaf, node)
                count += 1
            node += 1
    return count


@kernel
def _feature_pairs(
    bundles: Bundles, surface: Surface, enabled: Array, edges: bool, leaves: Array, keys: Array
) -> tuple[int, int]:
    """Returns how many pairs of leaves it had room for, and how many keys those gave."""
    count = 0
    for pair in range(len(leaves)):
        if count + _MOST_OF_TWO_LEAVES > len(keys):
            return pair, count
        for side in range(1 if edges or leaves[pair, 0] == leaves[pair, 1] else 2):
            one, other = leaves[pair, side], leaves[pair, 1 - side]
            own, theirs = (3 * one + EDGES, EDGES) if edges else (3 * one + VERTICES, FACETS)
            for a in range(bundles.starts[own], bundles.starts[own + 1]):
                lanes = ~lanes_parted(bundles.boxes, a, bundles.node_boxes, WIDTH * other, 1)
                lanes &= bundles.used[a]
                while lanes:
                    i, lanes = first_lane(lanes), lanes & lanes - 1
                    count = _meet(
                        bundles, surface, enabled, edges, a, i, 3 * other + theirs, keys, count
                    )
    return len(leaves), count


@inlined
def _meet(
    bundles: Bundles,
    surface: Surface,
    enabled: Array,
    edges: bool,
    a: int,
    i: int,
    entry: int,
    keys: Array,
    count: int,
) -> int:
    """Pairs lane `i` of bundle `a` with the features of one kind in one leaf."""
    corners, boxes = bundles.corners, bundles.boxes
    first, second, own = corners[a, 0, i], corners[a, 1, i], bundles.features[a, i]
    body = surface.body[first]
    for b in range(max(bundles.starts[entry], a * edges), bundles.starts[entry + 1]):
        lanes = bundles.used[b] & ~lanes_parted(boxes, b, boxes, a * WIDTH * LANES + i, LANES)
        # Features that share a corner never collide.
        lanes &= ~(lanes_with(corners, b, first) | lanes_with(corners, b, second))
        lanes &= -2 << i if a == b else -1
        while lanes:
            j, lanes = np.uint64(first_lane(lanes)), lanes & lanes - 1
            other, its_body = bundles.features[b, j], surface.body[corners[b, 0, j]]
            if edges:
                keys[count] = pair_key(EDGE_EDGE, min(own, other), max(own, other))
                count += enabled[body, its_body]
            elif corners[b, 1, j] != corners[b, 2, j]:
                keys[count] = pair_key(VERTEX_FACET, own, other)
                count += enabled[body, its_body] and not (body == its_body and surface.probe[own])
    return count


def _clamped(share: Scalar) -> Scalar:
    return np.minimum(np.maximum(share, 0.0), 1.0)


def _along(offset: Vec3, edge: Vec3) -> Vec3:
    """The point of an edge that is nearest to `offset`, both from its start."""
    return _clamped(offset.dot(edge) / (edge.dot(edge) + _TINY)) * edge


def _from_facet(p: list[Vec3]) -> Vec3:
    sides = [(p[0] - p[a], p[b] - p[a]) for a, b in ((1, 2), (2, 3), (3, 1))]
    normal, best = sides[0][1].cross(sides[1][1]), sides[0][0]
    for offset, edge in sides:
        way = offset - _along(offset, edge)
        best = select(way.dot(way) < best.dot(best), way, best)
    a, b, c = (edge.cross(offset).dot(normal) > 0 for offset, edge in sides)
    return select(a & b & c, normal.dot(best) / (normal.dot(normal) + _TINY) * normal, best)


def _from_edge(p: list[Vec3]) -> Vec3:
    first, second, offset = p[1] - p[0], p[3] - p[2], p[2] - p[0]
    normal = first.cross(second)
    share = _clamped(offset.cross(second).dot(normal) / (normal.dot(normal) + _TINY))
    nearest = offset + _along(share * first - offset, second)
    return _along(nearest, first) - nearest


def _room(split: int, start: Rows, end: Rows, corners: Columns, room: Columns) -> None:
    """The least gap, at the start and at the end, along the way between the first closest points.

    Any direction would do as a proof, so it need not be exact.
    """
    before, after = ([points.get(corner) for corner in corners[:4]] for points in (start, end))
    way = (_from_facet if split == 1 else _from_edge)([Vec3(*row[:3]) for row in before])
    way = 1 / np.sqrt(way.dot(way) + _TINY) * way
    gaps = []
    for rows in (before, after):
        heights = [way.dot(Vec3(*row[:3])) for row in rows]
        lows = [heights[k] - rows[k][3] for k in range(split)]
        highs = [heights[k] + rows[k][3] for k in range(split, 4)]
        highest = np.maximum(np.maximum(highs[0], highs[1]), highs[-1])
        gaps.append(np.minimum(lows[0], lows[-1]) - highest)
    room[0] = np.minimum(*gaps)


@element(LANES)
def _facet_room(start: Rows, end: Rows, corners: Columns, room: Columns) -> None:
    _room(1, start, end, corners, room)


@element(LANES)
def _edge_room(start: Rows, end: Rows, corners: Columns, room: Columns) -> None:
    _room(2, start, end, corners, room)


def keep_near(surface: Surface, points: Array, keys: Array) -> Array:
    """The keys of the pairs that may touch between two sets of `thicken`'s points."""
    corners = np.zeros((_BLOCKS_AT_ONCE, 4, LANES), np.int32)
    room, kept = np.empty((_BLOCKS_AT_ONCE, 1, LANES), np.float32), np.empty_like(keys)
    return kept[: _keep_near(surface, points[0], points[1], keys, corners, room, kept)].copy()


@kernel
def _keep_near(
    surface: Surface,
    start: Array,
    end: Array,
    keys: Array,
    corners: Array,
    room: Array,
    kept: Array,
) -> int:
    first, count, lanes = 0, 0, np.uint64(LANES)
    while first < len(keys):
        kind, run, most = pair_kind(keys[first]), 0, min(room.size, len(keys) - first)
        while run < most and pair_kind(keys[first + run]) == kind:
            found, place = pair_corners(surface, keys[first + run]), np.uint64(run)
            for k in range(4):
                corners[place // lanes, k, place % lanes] = found[k]
            run += 1
        if kind == EDGE_EDGE:
            _edge_room(0, -(-run // LANES), (start, end, corners, room))
        else:
            _facet_room(0, -(-run // LANES), (start, end, corners, room))
        for k in range(run):
            kept[count], place = keys[first + k], np.uint64(k)
            count += not room[place // lanes, 0, place % lanes] > 0
        first += run
    return count
