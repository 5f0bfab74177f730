"""Measures how near each two bodies are before anything moves."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.compute.team import Team
from pliant.contact.broad_phase import Tree, build_tree, refit
from pliant.contact.ccd import separation
from pliant.contact.detection import over_pairs
from pliant.contact.pairs import EDGE_EDGE, Rules, pair_corners, pair_kind, points_of
from pliant.contact.surface import Surface
from pliant.geometry.vectors import cross, dot, norm, row, subtract


class Start(NamedTuple):
    """By pair of bodies, with the ground last."""

    gaps: Array  # Minus infinity where they cross. For a body and itself, only that is measured.
    vertices: Array  # A vertex near each gap.


def measure_start(surface: Surface, rules: Rules, team: Team) -> Start:
    tree = build_tree(surface, surface.start)
    refit(tree, surface, surface.start, surface.start, float(rules.distance.max()))
    start = Start(np.full(rules.enabled.shape, np.inf), np.zeros(rules.enabled.shape, np.int64))
    for slots, keys in over_pairs(
        tree, surface, rules, team, lambda slots, keys: (slots, keys.copy())
    ):
        _measure(tree, surface, slots, keys, start)
    heights = surface.start[:, 2] - surface.radius - rules.ground[surface.body]
    np.minimum.at(start.gaps[-1], surface.body, heights)
    start.gaps[:, -1] = start.gaps[-1]
    return start


@helper
def _pierces(surface: Surface, facet: int, other: int) -> bool:
    """Whether an edge of one facet passes through the other, with which it shares no vertex."""
    x, corners = surface.start, surface.facets[other]
    for side in range(3):
        i, j = surface.facets[facet, side], surface.facets[facet, (side + 1) % 3]
        if i in (corners[0], corners[1], corners[2]) or j in (corners[0], corners[1], corners[2]):
            continue
        p, edge = row(x, i), subtract(row(x, j), row(x, i))
        a = subtract(row(x, corners[0]), p)
        b = subtract(row(x, corners[1]), p)
        c = subtract(row(x, corners[2]), p)
        normal = cross(subtract(b, a), subtract(c, a))
        first, last = dot(a, normal), dot(subtract(a, edge), normal)
        # Rounding must not make a flat sheet cross itself.
        level = 1e-9 * norm(edge) * norm(normal)
        if min(first, last) < -level and max(first, last) > level:
            u, v, w = dot(edge, cross(a, b)), dot(edge, cross(b, c)), dot(edge, cross(c, a))
            if min(u, v, w) >= 0 or max(u, v, w) <= 0:
                return True
    return False


@helper
def _note(surface: Surface, start: Start, first: int, second: int, gap: float) -> None:
    a, b = surface.body[first], surface.body[second]
    if gap < start.gaps[a, b]:
        start.gaps[a, b] = start.gaps[b, a] = gap
        start.vertices[a, b] = start.vertices[b, a] = first


@kernel
def _measure(tree: Tree, surface: Surface, slots: Array, keys: Array, start: Start) -> None:
    for pair in range(len(slots)):
        f, g = tree.hierarchy.order[slots[pair, 0]], tree.hierarchy.order[slots[pair, 1]]
        if _pierces(surface, f, g) or _pierces(surface, g, f):
            _note(surface, start, surface.facets[f, 0], surface.facets[g, 0], -np.inf)
    for key in keys:
        corners = pair_corners(surface, key)
        a, b = corners[0], corners[3]
        if surface.body[a] != surface.body[b]:
            distance = separation(pair_kind(key) == EDGE_EDGE, points_of(surface.start, corners))[0]
            _note(surface, start, a, b, distance - surface.radius[a] - surface.radius[b])
