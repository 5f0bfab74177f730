"""Narrows all pairs of features down to those that may come close, a vector of them at a time."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import inlined, kernel
from pliant.contact.broad_phase.simd_bvh import (
    EDGES,
    FACETS,
    LEAF_SIZE,
    VERTICES,
    Bundles,
    first_lane,
    lanes_parted,
    lanes_with,
)
from pliant.contact.broad_phase.swept_aabb import WIDTH, may_meet
from pliant.contact.candidates import EDGE_EDGE, VERTEX_FACET, pair_corners, pair_key
from pliant.contact.collision_mesh import Surface
from pliant.contact.narrow_phase.separating_plane import keep_near

_MOST_OF_TWO_LEAVES = (3 * LEAF_SIZE) ** 2
_KEYS_AT_ONCE = 4 * _MOST_OF_TWO_LEAVES


@kernel
def mark_dirty(bundles: Bundles, surface: Surface, moved: Array, dirty: Array) -> None:
    """Marks each leaf that holds a moved vertex, and each branch that holds only such leaves."""
    hierarchy = bundles.hierarchy
    for node in range(len(dirty) - 1, -1, -1):
        if hierarchy.skip[node] > node + 1:
            dirty[node] = dirty[node + 1] & dirty[hierarchy.skip[node + 1]]
            continue
        dirty[node] = False
        for slot in range(hierarchy.first[node], hierarchy.last[node]):
            for k in range(3):
                dirty[node] |= moved[surface.facets[hierarchy.order[slot], k]]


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
    bundles: Bundles, surface: Surface, enabled: Array, points: Array, dirty: Array, own: Array
) -> Array:
    """The keys that `keep_near` leaves, between the leaves `own` and any others.

    Those must be among the `dirty` nodes. Two stirred leaves are paired by the first of them.
    """
    leaves = np.empty((32 * len(own), 2), np.int64)
    while (count := _leaf_pairs(bundles, enabled, dirty, own, leaves)) > len(leaves):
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
def _leaf_pairs(bundles: Bundles, enabled: Array, dirty: Array, leaves: Array, found: Array) -> int:
    """Writes for as long as `found` has room, and returns the full count."""
    skip, boxes, count = bundles.hierarchy.skip, bundles.node_boxes, 0
    for leaf in leaves:
        node, own = 0, bundles.body[leaf]
        while node < len(skip):
            other = bundles.body[node]
            if (
                (dirty[node] and skip[node] <= leaf)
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
