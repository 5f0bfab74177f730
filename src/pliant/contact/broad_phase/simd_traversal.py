"""Narrows all pairs of features down to those that may come close, a vector of them at a time."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.crew import Chunk, parallel
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import helper, inlined
from pliant.compute.native import atomic_add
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
from pliant.contact.narrow_phase.separating_plane import Sieve, keep_near

_MOST_OF_TWO_LEAVES = (3 * LEAF_SIZE) ** 2
_KEYS_AT_ONCE = 1024
_LEAVES, _KEYS = 8, 2048  # In a chunk.


class Listing(NamedTuple):
    """Keys that threads add to, in any order. The size goes on when there is no more room."""

    keys: Array
    size: Array
    batches: Array  # By thread: scratch for each of two kinds of pair.
    sieve: Sieve

    @staticmethod
    def new(room: int, seats: int) -> "Listing":
        batches = np.empty((seats, 2, _KEYS_AT_ONCE + _MOST_OF_TWO_LEAVES), np.int64)
        return Listing(np.empty(room, np.int64), np.zeros(1, np.int64), batches, Sieve.new(seats))


@inlined
def _append(found: Listing, keys: Array, count: int) -> None:
    first = atomic_add(found.size, 0, count)
    for k in range(count if first + count <= len(found.keys) else 0):
        found.keys[first + k] = keys[k]


@inlined
def _keep_moved(surface: Surface, moved: Array, wanted: bool, keys: Array, kept: Array) -> int:
    """Lists the pairs that have a moved vertex, or that have none."""
    count = 0
    for key in keys:
        a, b, c, d = pair_corners(surface, key)
        kept[count] = key
        count += (moved[a] | moved[b] | moved[c] | moved[d]) == wanted
    return count


@parallel(_KEYS)
def list_unmoved(chunk: Chunk, surface: Surface, moved: Array, keys: Array, found: Listing) -> None:
    batch = found.batches[chunk.member, 0]
    for first in range(chunk.first, chunk.last, _KEYS_AT_ONCE):
        own = keys[first : min(first + _KEYS_AT_ONCE, chunk.last)]
        _append(found, batch, _keep_moved(surface, moved, False, own, batch))


@parallel(_KEYS)
def list_near(chunk: Chunk, surface: Surface, points: Array, keys: Array, found: Listing) -> None:
    batch = found.batches[chunk.member, 0]
    for first in range(chunk.first, chunk.last, _KEYS_AT_ONCE):
        own = keys[first : min(first + _KEYS_AT_ONCE, chunk.last)]
        _append(found, batch, keep_near(surface, points, found.sieve, chunk.member, own, batch))


@helper
def _sift(
    surface: Surface, points: Array, moved: Array, member: int, keys: Array, found: Listing
) -> None:
    count = keep_near(surface, points, found.sieve, member, keys, keys)
    _append(found, keys, _keep_moved(surface, moved, True, keys[:count], keys))


@parallel(_LEAVES)
def list_moved(
    chunk: Chunk,
    leaves: Array,
    bundles: Bundles,
    surface: Surface,
    enabled: Array,
    points: Array,
    moved: Array,
    dirty: Array,
    found: Listing,
) -> None:
    """The pairs with a moved vertex that `keep_near` leaves, between these leaves and any others.

    Those must be among the `dirty` nodes. Two such leaves are paired by the first of them.
    """
    skip, boxes, member = bundles.hierarchy.skip, bundles.node_boxes, chunk.member
    facets, edges, facet_count, edge_count = (
        found.batches[member, 0],
        found.batches[member, 1],
        0,
        0,
    )
    for leaf in leaves[chunk.first : chunk.last]:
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
                pair = min(leaf, node), max(leaf, node)
                facet_count = _feature_pairs(
                    bundles, surface, enabled, False, pair, facets, facet_count
                )
                edge_count = _feature_pairs(
                    bundles, surface, enabled, True, pair, edges, edge_count
                )
                if max(facet_count, edge_count) >= _KEYS_AT_ONCE:
                    _sift(surface, points, moved, member, facets[:facet_count], found)
                    _sift(surface, points, moved, member, edges[:edge_count], found)
                    facet_count = edge_count = 0
            node += 1
    _sift(surface, points, moved, member, facets[:facet_count], found)
    _sift(surface, points, moved, member, edges[:edge_count], found)


@inlined
def _feature_pairs(
    bundles: Bundles,
    surface: Surface,
    enabled: Array,
    edges: bool,
    leaves: tuple[int, int],
    keys: Array,
    count: int,
) -> int:
    for side in range(1 if edges or leaves[0] == leaves[1] else 2):
        one, other = leaves[side], leaves[1 - side]
        own, theirs = (3 * one + EDGES, EDGES) if edges else (3 * one + VERTICES, FACETS)
        for a in range(bundles.starts[own], bundles.starts[own + 1]):
            lanes = ~lanes_parted(bundles.boxes, a, bundles.node_boxes, WIDTH * other, 1)
            lanes &= bundles.used[a]
            while lanes:
                i, lanes = first_lane(lanes), lanes & lanes - 1
                count = _meet(
                    bundles, surface, enabled, edges, a, i, 3 * other + theirs, keys, count
                )
    return count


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
