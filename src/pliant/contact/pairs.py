"""Pairs of features that can touch, each named by one integer key."""

from typing import NamedTuple, TypeAlias

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.contact.ccd import separation
from pliant.contact.closest import Points
from pliant.contact.surface import Surface
from pliant.geometry.vectors import row

VERTEX_FACET, EDGE_EDGE, VERTEX_GROUND = range(3)
_BITS = 30
Corners: TypeAlias = tuple[int, int, int, int]


class Rules(NamedTuple):
    """By pair of bodies, with the ground last."""

    enabled: Array
    distance: Array  # The gap that resting surfaces keep.
    ground: float  # Its height.


def first_key(kind: int) -> int:
    return kind << 2 * _BITS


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
    return (kind << 2 * _BITS) + (first << _BITS) + second


@helper
def pair_kind(key: int) -> int:
    return key >> 2 * _BITS


@helper
def pair_corners(surface: Surface, key: int) -> Corners:
    """A vertex against the ground stands four times."""
    kind, a, b = pair_kind(key), key >> _BITS & (1 << _BITS) - 1, key & (1 << _BITS) - 1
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

    Neighbours in one body can be closer than its thickness just by lying in a fine mesh. For
    them, both shrink to fit within the distance at which they started.
    """
    a, b = corners[0], corners[3]
    offset, gap = (
        surface.radius[a] + surface.radius[b],
        rules.distance[surface.body[a], surface.body[b]],
    )
    if surface.body[a] != surface.body[b]:
        return offset, gap
    share = min(1.0, 0.5 * separation(edges, points_of(surface.start, corners))[0] / (offset + gap))
    return share * offset, share * gap
