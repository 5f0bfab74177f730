"""Binds every point of a groom to its guides, once.

Each guide is shown as a smooth curve of *samples*, and each sample as three nodes: its place, and
two beside that which give its frame. A point is a blend of the places on the three guides that are
most like its hair, plus an offset in the frame of the first. So it is a weighted sum of eight
nodes, and curls and clumps turn with their guide. Toward its tip a hair keeps ever more to the
first, so that where guides part it goes with one wisp, and not through what lies between them.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, arange, ranks, units
from pliant.geometry.clustering import neighbours
from pliant.geometry.embedding import Embedding
from pliant.geometry.strands import without
from pliant.model.bodies.framed_rod import FramedRod
from pliant.model.hair.guides import ROOT, Guides
from pliant.model.hair.hairs import Hairs

_SPLIT, _LEADERS = 3, 3  # Samples for each edge, and guides for each hair.
_PARTED = 0.3  # A guide that sets out with a lower cosine to a hair lies across a parting.
_CATMULL_ROM = 0.5 * np.array([[0, 2, 0, 0], [-1, 0, 1, 0], [2, -5, 4, -1], [-1, 3, -3, 1]])


@dataclass(frozen=True, eq=False)
class Samples:
    """A guide's first two are the ends of its root's second edge."""

    places: Embedding
    tangents: Embedding
    normals: Embedding
    firsts: Array  # By guide.
    arm: float

    @staticmethod
    def of(guides: Guides, form: FramedRod) -> Samples:
        owners, steps = ranks(counts := _SPLIT * guides.counts + 2)
        edges, shares = np.divmod(steps + _SPLIT - 2, _SPLIT)  # From that edge of the root.
        shares, is_root = np.where(steps > 0, (shares + 1) / _SPLIT, 0.0), steps < 2
        starts = guides.firsts[owners] + (ROOT - 2) + edges
        is_last = (edges == guides.counts[owners])[:, None]
        nodes = (starts[:, None] + arange(-1, 3) - is_last * [0, 0, 0, 1]).astype(np.int32)
        powers = shares[:, None] ** arange(4)
        places, slopes = powers @ _CATMULL_ROM, (powers[:, :3] * arange(1, 4)) @ _CATMULL_ROM[1:]
        slopes[is_root] = 0, -1, 1, 0
        for weights in (places, slopes):  # Beyond its tip, a guide goes straight on.
            weights += is_last * weights[:, 3:] * [0, -1, 1, 0]
        normals = form.sideways(starts - owners, np.where(is_root, 0.5, shares))
        curves = Embedding(nodes, places), Embedding(nodes, slopes)
        return Samples(*curves, normals, np.cumsum(counts) - counts, float(guides.pitches.mean()))

    @property
    def edges(self) -> Array:
        return np.setdiff1d(arange(len(self.places)), self.firsts)[:, None] + arange(-1, 1)

    def nodes(self, x: Array) -> Array:
        """From those of the guides: all places, and then all of each node beside them."""
        places, tangents = self.places.apply(x), units(self.tangents.apply(x))
        normals = self.arm * without(self.normals.apply(x), tangents)
        return np.concatenate([places, places + normals, places + np.cross(tangents, normals)])


def bound(hairs: Hairs, guides: Guides, samples: Samples, nodes: Array) -> tuple[Embedding, Array]:
    """The points, by the `nodes` of the samples; and the vertex of a guide that leads each."""
    owners, arcs = hairs.by_point()
    leaders, weights = (each[owners] for each in _leaders(hairs, guides))
    lengths = hairs.lengths
    weights[:, 1:] *= (1 - arcs / (lengths[owners] + 1e-300))[:, None] ** 2
    weights[:, 0] = 1 - weights[:, 1:].sum(axis=1)
    # A shorter hair follows only as much of its guide as it is long.
    arcs = arcs[:, None] * np.minimum(
        lengths[guides.hairs][leaders] / (lengths[owners, None] + 1e-300), 1
    )
    steps = (arcs - guides.exits[leaders]) / guides.pitches[leaders]
    steps = 1 + _SPLIT * steps.clip(0, guides.counts[leaders])
    before = np.ceil(steps).astype(np.int64) - 1
    shares, before = steps - before, samples.firsts[leaders] + before
    nearer = before[:, 0] + ((shares[:, 0] > 0.5) & (steps[:, 0] > 1))
    beside = nearer[:, None] + len(samples.places) * arange(1, 3)
    carriers = np.hstack([before, before + 1, beside]).astype(np.int32)
    weights = np.hstack([weights * (1 - shares), weights * shares, np.zeros(beside.shape)])
    offsets = hairs.points - Embedding(carriers, weights).apply(nodes)
    along = nodes[before[:, :1] + 1] - nodes[before[:, :1]]
    axes = np.concatenate([along, nodes[beside] - nodes[nearer, None]], axis=1)
    parts = np.linalg.solve(axes.swapaxes(1, 2), offsets[:, :, None])[:, :, 0]
    weights[:, [0, _LEADERS]] += parts[:, :1] * (-1, 1)
    weights[:, 2 * _LEADERS :] = parts[:, 1:]
    weights[arange(len(parts)), _LEADERS * (nearer - before[:, 0])] -= parts[:, 1:].sum(axis=1)
    edges = np.rint((steps[:, 0] - 1) / _SPLIT).astype(np.int64)
    return Embedding(carriers, weights), guides.firsts[leaders[:, 0]] + (ROOT - 1) + edges


def _leaders(hairs: Hairs, guides: Guides) -> tuple[Array, Array]:
    """By hair. A guide's weight has faded to nothing where the next one takes its place."""
    outlines = hairs.outlines()
    leaders, squares = neighbours(outlines[guides.hairs], outlines, _LEADERS + 1)
    nearness = 1 / (squares + 1e-18)
    weights, leaders = nearness[:, :-1] - 0.99 * nearness[:, -1:], leaders[:, :-1]
    ways = units(outlines[:, 3:6] - outlines[:, :3])
    cosines = (ways[guides.hairs][leaders[:, 1:]] * ways[guides.hairs][leaders[:, :1]]).sum(axis=2)
    weights[:, 1:] *= cosines > _PARTED
    return leaders, weights / weights.sum(axis=1, keepdims=True)
