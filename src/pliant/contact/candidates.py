"""Pairs of features that can touch, each named by one integer key."""

from typing import Annotated, NamedTuple, TypeAlias

import numpy as np

from pliant.arrays import Array, Bools, Float64
from pliant.compute.declared import (
    Input,
    InWorld,
)
from pliant.compute.jit import helper, inlined, kernel
from pliant.contact.collision_mesh import Surface
from pliant.contact.narrow_phase.ccd import separation
from pliant.geometry.closest_points import Points
from pliant.geometry.vectors import Vector, dot, row

VERTEX_FACET, EDGE_EDGE, VERTEX_GROUND = range(3)
BITS = 30
Corners: TypeAlias = tuple[int, int, int, int]
Heights: TypeAlias = Annotated[Float64, InWorld(lambda centre: centre[2])]


class Rules(NamedTuple):
    """By pair of bodies, with the ground last."""

    enabled: Bools
    distance: Float64  # The gap that resting surfaces keep.
    ground: Input[Heights]  # By body: its height.


def first_key(kind: int) -> int:
    return kind << 2 * BITS


def split_keys(keys: Array) -> tuple[Array, Array, Array]:
    """Each pair's kind, and its two parts."""
    mask = (1 << BITS) - 1
    return keys >> 2 * BITS, keys >> BITS & mask, keys & mask


def joined_keys(kind: Array, first: Array, second: Array) -> Array:
    return (kind << 2 * BITS) + (first << BITS) + second


def corners_of(surface: Surface, keys: Array) -> Array:
    """Each pair's four vertices."""
    _list_corners(surface, keys, corners := np.empty((len(keys), 4), np.int64))
    return corners


@kernel
def _list_corners(surface: Surface, keys: Array, corners: Array) -> None:
    for pair in range(len(keys)):
        found = pair_corners(surface, keys[pair])
        for k in range(4):
            corners[pair, k] = found[k]


@helper
def pair_key(kind: int, first: int, second: int) -> int:
    return (kind << 2 * BITS) + (first << BITS) + second


@helper
def pair_kind(key: int) -> int:
    return key >> 2 * BITS


@helper
def pair_parts(key: int) -> tuple[int, int]:
    return key >> BITS & (1 << BITS) - 1, key & (1 << BITS) - 1


@inlined
def pair_corners(surface: Surface, key: int) -> Corners:
    """A vertex against the ground stands four times."""
    kind, (a, b) = pair_kind(key), pair_parts(key)
    edges, facets = surface.edges, surface.facets
    if kind == EDGE_EDGE:
        return edges[a, 0], edges[a, 1], edges[b, 0], edges[b, 1]
    if kind == VERTEX_FACET:
        return a, facets[b, 0], facets[b, 1], facets[b, 2]
    return a, a, a, a


@helper
def points_of(vertices: Array, corners: Corners) -> Points:
    return (
        row(vertices, corners[0]),
        row(vertices, corners[1]),
        row(vertices, corners[2]),
        row(vertices, corners[3]),
    )


@helper
def clearance(surface: Surface, rules: Rules, edges: bool, corners: Corners) -> tuple[float, float]:
    """The distance at which the features touch, and the gap that they keep beyond it.

    Parts of one body may start nearer than that. If they face each other, as two layers do, they
    keep nearly that distance. If they only lie side by side in a mesh that is finer than it is
    thick, they count as thinner the nearer they are, so that the body can still bend and shrink.
    """
    a, b = corners[0], corners[3]
    offset = surface.radius[a] + surface.radius[b]
    gap = rules.distance[surface.body[a], surface.body[b]]
    if surface.body[a] != surface.body[b]:
        return offset, gap
    distance, direction = separation(edges, points_of(surface.start, corners))
    if max(_facing(surface, a, direction), _facing(surface, b, direction)) > 0.1:
        offset = min(offset, 0.9 * distance)
    else:
        offset = min(offset, max(0.0, 0.5 * (distance - offset)))
    return offset, min(gap, 0.5 * (distance - offset))


@inlined
def clearance_within(
    surface: Surface, rules: Rules, edges: bool, corners: Corners, rooms: Array, pair: int
) -> tuple[float, float]:
    """The `clearance`, unless `rooms` has a distance for this pair that it must fit into."""
    if len(rooms) == 0 or rooms[pair] < 0:
        return clearance(surface, rules, edges, corners)
    a, b = corners[0], corners[3]
    offset = min(surface.radius[a] + surface.radius[b], 0.5 * rooms[pair])
    gap = rules.distance[surface.body[a], surface.body[b]]
    return offset, min(gap, 0.5 * (rooms[pair] - offset))


@helper
def _facing(surface: Surface, vertex: int, direction: Vector) -> float:
    """From 0 for a direction that runs along the body at a vertex, to 1 for one straight off it."""
    along_axis = dot(row(surface.axis, vertex), direction) ** 2
    return 1 - along_axis if surface.on_rod[vertex] else along_axis


class ContactTable(NamedTuple):
    enabled: Array
    friction: Array
    resistance: Array
