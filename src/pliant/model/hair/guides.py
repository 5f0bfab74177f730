"""The strands that are simulated: each a smoothed, coarser copy of one hair.

A guide begins where its hair has left the skin. That point and two more behind it are its *root*,
which is held. They make a corner, so the root tells how the skin is turned.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, arange, norms, ranks, units
from pliant.geometry.strands import across
from pliant.model.bodies.styling import styled_flexure
from pliant.model.hair.hairs import Hairs
from pliant.model.hair.obstacles import Obstacle, cleared

ROOT = 3  # Vertices.
_TRIED = np.linspace(0, 1, 16)  # Where a hair may leave the skin, as shares of its first stretch.
_FIRST = 0.25, 12.0  # That stretch: a share of the hair, or this many clearances.
_TAPS = np.linspace(-0.5, 0.5, 5)  # Of an edge. Curls tighter than that are smoothed away.
_EVENNESS = 0.92  # No edge is shorter than this share of its guide's mean.
_DEEPEST = 0.3  # Of its length: how far a guide is taken to lie inside of something at most.
# The shortest edge, over the fourth root of `E I / (rho A)`. Live takes 1,200 substeps a second.
_SHORTEST = 0.06


@dataclass(frozen=True, eq=False)
class Guides:
    hairs: Array
    points: Array  # In the world, guide by guide.
    counts: Array  # Of the edges beyond the root.
    exits: Array  # How far along its hair each begins,
    pitches: Array  # and how much of that one of its edges stands for.

    @property
    def firsts(self) -> Array:
        return np.asarray(np.cumsum(self.counts + ROOT) - self.counts - ROOT)

    def by_point(self) -> tuple[Array, Array]:
        """Its guide, and the edges that it is beyond the root."""
        owners, steps = ranks(self.counts + ROOT)
        return owners, steps - (ROOT - 1)

    @property
    def edges(self) -> Array:
        return _chained(self.by_point()[0])


def _chained(owners: Array) -> Array:
    return np.flatnonzero(np.diff(owners) == 0)[:, None] + arange(2)


def guides_of(
    hairs: Hairs,
    chosen: Array,
    *,
    scalp: Obstacle | None,
    others: list[Obstacle],
    clearance: float,
    floor: float,
    flexure: float,
    gravity: Array,
    most_edges: int,
) -> Guides:
    """`flexure` is a hair's `E I / (rho A)`, and `gravity` what its style is kept against."""
    lengths = hairs.lengths[chosen]
    exits, outward = _exits(hairs, chosen, scalp, clearance)
    free, shortest = lengths - exits, max(_SHORTEST * flexure**0.25, 2 * clearance)
    spans, whole = free, hairs.at(chosen[:, None], exits[:, None] + free[:, None] * _TRIED)
    centres = whole.mean(axis=1) - whole[:, 0]
    for _ in range(2):  # A curly hair is much longer than its guide.
        pitch = np.maximum(shortest, _SHORTEST * styled_flexure(centres, spans, gravity) ** 0.25)
        counts = np.clip(spans / pitch, 1, most_edges).astype(np.int64)
        owners, steps = ranks(counts + 1)
        taps = _TAPS * ((steps > 0) & (steps < counts[owners]))[:, None]
        arcs = exits[owners, None] + (free / counts)[owners, None] * (steps[:, None] + taps)
        x, edges = hairs.at(chosen[owners, None], arcs).mean(axis=1), _chained(owners)
        ways, own = x[edges[:, 1]] - x[edges[:, 0]], owners[edges[:, 0]]
        spans = np.bincount(own, norms(ways))

    # One that is too short to bend is drawn out, away from the skin.
    wanted = np.maximum(_EVENNESS * spans / counts, shortest)[own]
    lacks = np.maximum(wanted - norms(ways), 0)[:, None]
    added, firsts = np.zeros_like(x), np.flatnonzero(steps == 0)
    added[edges[:, 1]] = lacks * units(ways + 0.1 * lacks * outward[own])
    x += (sums := np.cumsum(added, axis=0)) - sums[firsts[owners]]
    deepest = np.maximum(_DEEPEST * lengths, _FIRST[1] * clearance)[own]
    x = cleared(x, edges, [*filter(None, [scalp]), *others], clearance, deepest)
    x[:, 2] = np.maximum(x[:, 2], floor + clearance)

    ahead = x[firsts + 1] - x[firsts]
    back = x[firsts] - ahead
    side = back + norms(ahead)[:, None] * across(units(ahead))
    points = np.insert(x, firsts.repeat(2), np.stack([side, back], axis=1).reshape(-1, 3), axis=0)
    return Guides(chosen, points, counts, exits, np.maximum(free / counts, shortest))


def _exits(
    hairs: Hairs, chosen: Array, scalp: Obstacle | None, clearance: float
) -> tuple[Array, Array]:
    """How far along it each hair leaves the skin, and the way up there."""
    if not scalp:
        return np.zeros(len(chosen)), np.tile([0.0, 0.0, 1.0], (len(chosen), 1))
    lengths, reach = hairs.lengths[chosen], _FIRST[1] * clearance
    arcs = np.minimum(lengths, np.maximum(_FIRST[0] * lengths, reach))[:, None] * _TRIED
    deepest = np.maximum(_DEEPEST * lengths, reach).repeat(len(_TRIED))
    heights, ways = scalp.heights(hairs.at(chosen[:, None], arcs).reshape(-1, 3), deepest)
    highest = (heights := heights.reshape(arcs.shape)).max(axis=1, keepdims=True)
    tried = (heights >= np.minimum(clearance, highest - 0.5 * abs(highest))).argmax(axis=1)
    tried += len(_TRIED) * arange(len(chosen))
    return arcs.ravel()[tried], ways[tried]
