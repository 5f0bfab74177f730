"""Carries values and poses from a mesh's vertices to the nodes that embed it.

Points of the surface hand what they hold to the nodes that carry them, and those hand it inward,
layer by layer. Since that follows the tets, nothing leaks across a gap between two fingers.

For a pose, what is handed on is each triangle's affine map (Sumner and Popovic 2004), so any rigid
motion is followed exactly. A few sweeps then fit the embedded surface to the posed one.

A follower can be told to heed only some vertices. A hook moves its own and leaves their neighbours
behind, and the triangles between the two say nothing of how the hooked flesh has moved.
"""

from __future__ import annotations

import itertools
import math
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32, arange
from pliant.compute.jit import kernel
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area_vectors
from pliant.geometry.vectors import add, cross, norm, put, row, scale, subtract

_FITS, _VERTEX_FITS = 12, 30
_DOUBT = 4.0  # A triangle that is stretched by a fifth is half believed.
_EDGES = np.array([*itertools.permutations(range(4), 2)], np.int64)


class _Handover(NamedTuple):
    """Each row adds a share of one value to another. No value is read before it is whole."""

    takers: Array
    givers: Array
    shares: Array


class Follower:
    def __init__(
        self,
        nodes: Array,
        tets: Array,
        triangles: Array,
        vertices: Embedding,
        cuts: Embedding,
        cut_triangles: Array,
        heeded: Array | None = None,
    ) -> None:
        """`cuts` are further points of the surface, where its triangles are larger than tets.

        `heeded` is a mask of vertices. Only the nodes that carry those are then worth reading.
        """
        self._centre = nodes.mean(axis=0)
        self._nodes = np.ascontiguousarray(nodes - self._centre)
        rest = vertices.apply(self._nodes)
        areas = np.linalg.norm(area_vectors(rest, triangles), axis=1)
        areas *= areas > 1e-6 * np.ptp(rest[triangles], axis=1).max(axis=1) ** 2
        heeded = np.ones(len(rest), np.bool_) if heeded is None else heeded
        whole = heeded[triangles].all(axis=1) & (areas > 0)
        # A vertex moves as its largest triangle does.
        order, own = np.lexsort((areas, whole)), np.full(len(rest), -1, np.int64)
        own[triangles[order].ravel()] = np.repeat(np.where(areas[order] > 0, order, -1), 3)
        sound = areas[cut_triangles] > 0
        cuts, cut_triangles = cuts[sound], cut_triangles[sound]

        on_faces = _on_triangles(cuts.apply(self._nodes), rest, triangles[cut_triangles])
        sources = Embedding.joined(Embedding.at_nodes(arange(len(rest))), on_faces)
        known = np.flatnonzero((sources.weights * ~heeded[sources.nodes]).sum(axis=1) < 1e-6)
        kept = known[_thinned((samples := Embedding.joined(vertices, cuts))[known])]
        self._samples, self._sources = samples[kept], sources[kept]
        # A coarse mesh is drawn from its vertices alone, so they have the last word over the cuts.
        self._cornered = np.flatnonzero(heeded & (len(cuts) > len(vertices)))
        self._corners = vertices[self._cornered]
        faces = np.concatenate([own, cut_triangles])[kept]
        self._to_nodes = _handover(self._samples, arange(len(kept)), tets, len(nodes))

        # Samples share a whole triangle's map. On the rim of what is heeded, each has its own.
        mapped, faces = self._samples[faces >= 0], faces[faces >= 0]
        on_rim, givers = ~whole[faces], np.empty_like(faces)
        shared, givers[~on_rim] = np.unique(faces[~on_rim], return_inverse=True)
        givers[on_rim] = len(shared) + arange(on_rim.sum())
        used = np.concatenate([shared, faces[on_rim]])
        self._rim = mapped[on_rim].apply(self._nodes)
        self._triangles = np.ascontiguousarray(triangles[used], np.int64)
        self._maps = _handover(mapped, givers, tets, len(nodes))
        points = np.tile([[1.0], [1], [0], [1]], (len(used), 1, 1))
        frames = self._mapped(np.tile(np.eye(4), (len(used), 1, 1)), rest)
        self._inverses = np.linalg.inv(np.concatenate([frames, points], axis=2))

    def _mapped(self, matrices: Array, vertices: Array) -> Array:
        maps = np.empty((len(matrices), 4, 3))
        _times_frames(matrices, vertices, self._triangles, maps)
        return maps

    def blend(self, values: Array) -> Array:
        """By node, from one value for each vertex."""
        at_samples = (self._sources.weights * values[self._sources.nodes]).sum(axis=1)
        return self._handed(self._to_nodes, at_samples[:, None])[:, 0]

    def pose(self, vertices: Array) -> Array:
        """The nodes that put the mesh as near to these vertices as a smooth pose can."""
        vertices = np.ascontiguousarray(vertices - self._centre)
        maps = self._mapped(self._inverses, vertices) - np.eye(4, 3)
        _trust_if_rigid(maps[len(maps) - len(self._rim) :], self._rim)
        maps = self._handed(self._maps, maps.reshape(-1, 12))
        nodes, samples = self._nodes.copy(), self._samples
        _move(maps.reshape(-1, 3), nodes)
        _fit(samples.nodes, samples.weights, self._sources.apply(vertices), nodes, _FITS)
        if len(self._corners):
            corners, goals = self._corners, vertices[self._cornered]
            _fit(corners.nodes, corners.weights, goals, nodes, _VERTEX_FITS)
        return nodes + self._centre

    def _handed(self, handover: _Handover, given: Array) -> Array:
        values = np.concatenate([np.zeros((len(self._nodes), given.shape[1])), given])
        _hand_over(handover, values)
        return values[: len(self._nodes)]


def _trust_if_rigid(maps: Array, points: Array) -> None:
    """Fades each map, less the identity, into its point's plain shift as it departs from a turn."""
    linear = maps[:, :3] + np.eye(3)
    strain = linear @ linear.transpose(0, 2, 1) - np.eye(3)
    doubted = -np.expm1(-_DOUBT * (strain**2).sum(axis=(1, 2)))[:, None, None] * maps[:, :3]
    maps[:, :3] -= doubted
    maps[:, 3] += np.einsum("pi,pij->pj", points, doubted)


def _on_triangles(points: Array, vertices: Array, triangles: Array) -> Embedding:
    arms = vertices[triangles] - points[:, None]
    areas = np.linalg.norm(np.cross(np.roll(arms, 1, axis=1), np.roll(arms, 2, axis=1)), axis=2)
    weights = np.column_stack([areas / areas.sum(axis=1, keepdims=True), np.zeros(len(points))])
    return Embedding(triangles[:, [0, 1, 2, 0]].astype(np.int32, "C"), weights)


def _thinned(samples: Embedding) -> Array:
    """A few in each tet. Odd multipliers make the key a hash that may wrap."""
    places = 4 * samples.nodes.astype(np.int64) + np.rint(2 * samples.weights).astype(np.int64)
    keys = places @ np.array(
        [0x2545F4914F6CDD1D, 0x1B03738712FAD5C9, 0x3C6EF372FE94F82B, 1], np.int64
    )
    return np.sort(np.unique(keys, return_index=True)[1])


def _handover(samples: Embedding, givers: Array, tets: Array, count: int) -> _Handover:
    """The `count` nodes' values come first, and then those that `givers` index."""
    sample, corner = np.nonzero(samples.weights > 1e-3)
    takers = samples.nodes[sample, corner].astype(np.int64)
    rows = [(takers, count + givers[sample], samples.weights[sample, corner])]
    done = np.bincount(takers, minlength=count) > 0
    pairs = tets[~done[tets].all(axis=1)][:, _EDGES].reshape(-1, 2).astype(np.int64)
    takers, givers = np.divmod(np.unique(pairs @ [count, 1]), count)
    while (front := ~done[takers] & done[givers]).any():
        rows.append((takers[front], givers[front], np.ones(front.sum())))
        done[takers[front]] = True
        takers, givers = takers[~done[takers]], givers[~done[takers]]
    takers, givers, shares = map(np.concatenate, zip(*rows, strict=True))
    return _Handover(takers, givers, shares / np.bincount(takers, shares)[takers])


@kernel
def _times_frames(matrices: Array, vertices: Array, triangles: Array, products: Array) -> None:
    """A triangle's frame is the rows of its first two corners, its normal and its last corner."""
    for t in range(len(triangles)):
        a, b = row(vertices, triangles[t, 0]), row(vertices, triangles[t, 1])
        c = row(vertices, triangles[t, 2])
        normal = cross(subtract(b, a), subtract(c, a))
        normal = scale(1 / math.sqrt(norm(normal) + 1e-300), normal)
        for k in range(4):
            first = add(scale(matrices[t, k, 0], a), scale(matrices[t, k, 1], b))
            second = add(scale(matrices[t, k, 2], normal), scale(matrices[t, k, 3], c))
            put(products, 4 * t + k, add(first, second))


@kernel
def _hand_over(handover: _Handover, values: Array) -> None:
    for k in range(len(handover.takers)):
        taker, giver = values[handover.takers[k]], values[handover.givers[k]]
        for field in range(len(taker)):
            taker[field] += handover.shares[k] * giver[field]


@kernel
def _move(maps: Array, nodes: Array) -> None:
    for node in range(len(nodes)):
        x = row(nodes, node)
        moved = add(x, row(maps, 4 * node + 3))
        for axis in range(3):
            moved = add(moved, scale(x[axis], row(maps, 4 * node + axis)))
        put(nodes, node, moved)


@kernel
def _fit(carriers: Int32, weights: Array, goals: Array, nodes: Array, sweeps: int) -> None:
    """Moves each node again and again by its samples' mean error."""
    totals, sums = np.full(len(nodes), 1e-9), np.zeros_like(nodes)
    for sample in range(len(goals)):
        for k in range(4):
            totals[carriers[sample, k]] += abs(weights[sample, k])
    for _ in range(sweeps):
        for sample in range(len(goals)):
            error = row(goals, sample)
            for k in range(4):
                error = subtract(error, scale(weights[sample, k], row(nodes, carriers[sample, k])))
            for k in range(4):
                node = carriers[sample, k]
                put(sums, node, add(row(sums, node), scale(weights[sample, k], error)))
        for node in range(len(nodes)):
            put(nodes, node, add(row(nodes, node), scale(1 / totals[node], row(sums, node))))
            put(sums, node, (0.0, 0.0, 0.0))
