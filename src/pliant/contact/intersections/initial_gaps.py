"""Measures how near each two bodies are before anything moves."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.compute.team import Team
from pliant.contact.broad_phase.bvh import Tree, build_tree, refit
from pliant.contact.broad_phase.group_merge import merged_alike
from pliant.contact.candidates import EDGE_EDGE, Rules, pair_corners, pair_kind, points_of
from pliant.contact.collision_mesh import Surface
from pliant.contact.narrow_phase.ccd import separation
from pliant.contact.narrow_phase.detector import over_pairs
from pliant.geometry.piercing import crosses


def measure_start(surface: Surface, rules: Rules, team: Team) -> Array:
    """The gap between each two bodies, with the ground last; minus infinity where they cross.

    For a body and itself, only that is measured.
    """
    tree = build_tree(merged_alike(surface, rules.enabled), surface.start)
    refit(tree, surface, surface.start, surface.start, float(rules.distance.max()))
    gaps = np.full(rules.enabled.shape, np.inf)
    for slots, keys in over_pairs(
        tree, surface, rules, team, lambda slots, keys: (slots, keys.copy())
    ):
        _measure(tree, surface, slots, keys, gaps)
    heights = surface.start[:, 2] - surface.radius - rules.ground[surface.body]
    np.minimum.at(gaps[-1], surface.body, heights)
    gaps[:, -1] = gaps[-1]
    return gaps


@helper
def _note(surface: Surface, gaps: Array, first: int, second: int, gap: float) -> None:
    a, b = surface.body[first], surface.body[second]
    if gap < gaps[a, b]:
        gaps[a, b] = gaps[b, a] = gap


@kernel
def _measure(tree: Tree, surface: Surface, slots: Array, keys: Array, gaps: Array) -> None:
    for pair in range(len(slots)):
        f, g = tree.hierarchy.order[slots[pair, 0]], tree.hierarchy.order[slots[pair, 1]]
        x, facets = surface.start, surface.facets
        if crosses(facets, x, f, g):
            _note(surface, gaps, surface.facets[f, 0], surface.facets[g, 0], -np.inf)
    for key in keys:
        corners = pair_corners(surface, key)
        a, b = corners[0], corners[3]
        if surface.body[a] != surface.body[b]:
            distance = separation(pair_kind(key) == EDGE_EDGE, points_of(surface.start, corners))[0]
            _note(surface, gaps, a, b, distance - surface.radius[a] - surface.radius[b])
