"""Finds the facets that cross or touch in one pose."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.contact.broad_phase.bvh import build_tree, facet_pairs, refit
from pliant.contact.candidates import points_of
from pliant.contact.collision_mesh import Surface
from pliant.contact.narrow_phase.ccd import separation
from pliant.geometry.piercing import piercing
from pliant.geometry.vectors import add, put, row, scale, subtract

CROSSED = -1.0  # In place of a distance.


class Meetings(NamedTuple):
    facets: Array  # Two each, the lower first, in rising order.
    distances: Array
    points: Array

    def taken(self, rows: Array) -> "Meetings":
        return Meetings(*(column[rows] for column in self))

    def bodies(self, surface: Surface) -> Array:
        return surface.body[surface.facets[self.facets, 0]]


def real_facets(surface: Surface) -> Array:
    """All but the lone probes."""
    return np.flatnonzero(~surface.probe[surface.facets[:, 0]])


def meetings(
    surface: Surface,
    x: Array,
    enabled: Array,
    among: Array,
    reach: float,
    *,
    thick: bool = False,
    depth: float = 0.0,
) -> Meetings:
    """Those of these facets that cross by over `depth`, or come within `reach` of each other.

    If `thick`, that is beyond their radii. Facets that share a vertex count only where they cross.
    """
    part = surface._replace(
        facets=surface.facets[among],
        own_edges=surface.own_edges[among],
        radius=surface.radius * thick,
    )
    slots, count = np.empty((8 * len(among), 2), np.int64), 0
    if len(among):
        refit(tree := build_tree(part, x), part, x, x, reach)
        while (count := facet_pairs(tree, part, enabled, 0, len(tree.body), slots)) > len(slots):
            slots = np.empty((count, 2), np.int64)
        among = among[tree.hierarchy.order]
    pairs = np.sort(among[slots[:count]], axis=1)
    found = Meetings(pairs, np.empty(count), np.empty((count, 3)))
    _measure(surface.facets, x, depth, reach > 0, found)
    found = found.taken(found.distances < reach + part.radius[surface.facets[pairs, 0]].sum(axis=1))
    return found.taken(np.lexsort(found.facets.T[::-1]))


@helper
def _distance(facets: Array, x: Array, f: int, g: int) -> tuple[float, int]:
    """From one facet's vertices and edges to the other, and a vertex near the place."""
    least, place = np.inf, facets[f, 0]
    for i in range(3):
        a, b = facets[f, i], facets[f, (i + 1) % 3]
        for j in range(-1, 3 if f < g else 0):
            corners = a, facets[g, 0], facets[g, 1], facets[g, 2]
            if a in corners[1:]:
                return np.inf, a
            if j >= 0:
                corners = a, b, facets[g, j], facets[g, (j + 1) % 3]
            distance = separation(j >= 0, points_of(x, corners))[0]
            if distance < least:
                least, place = distance, a
    return least, place


@kernel
def _measure(facets: Array, x: Array, depth: float, distances: bool, out: Meetings) -> None:
    for pair in range(len(out.facets)):
        out.distances[pair] = np.inf
        for turn in range(2):
            f, g = out.facets[pair, turn], out.facets[pair, 1 - turn]
            side, share = piercing(facets, x, f, g, depth)
            if side >= 0:
                a, b = row(x, facets[f, side]), row(x, facets[f, (side + 1) % 3])
                put(out.points, pair, add(a, scale(share, subtract(b, a))))
                out.distances[pair] = CROSSED
                break
            if distances:
                distance, vertex = _distance(facets, x, f, g)
                if distance < out.distances[pair]:
                    put(out.points, pair, row(x, vertex))
                    out.distances[pair] = distance
