"""The lattice cage that carries a mesh of any kind: open, non-manifold or self-crossing."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry import lattice
from pliant.geometry.clipping import Pieces, cut
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.filling import fill_shares
from pliant.geometry.locating import embed, holding_cells
from pliant.geometry.measures import vertex_normals
from pliant.geometry.nearest import nearest
from pliant.geometry.orienting import oriented
from pliant.geometry.sizing import Extent
from pliant.geometry.splitting import split
from pliant.geometry.thinning import outstanding
from pliant.geometry.topology import first_twins

LEAST_FILL = 0.03  # Keeps the nodes of a barely touched cell from being weightless.


@dataclass(frozen=True, eq=False)
class Cage:
    """Where air parts the material, a place has several cells or nodes, one after another."""

    cell_size: float
    nodes: Array  # (nodes, 3), sorted by part and then along the longest side.
    parts: Array  # Where each connected part's nodes start, then the node count.
    cells: Array  # (cells, 8); see `lattice` for the corners' order.
    places: Array  # (cells, 3): each cell's place in the lattice, the longest axis first.
    fill: Array  # The share of each cell that is material.
    vertices: Embedding
    cuts: Embedding  # Points where lattice planes cut large triangles.
    cut_triangles: Array  # The triangle that each cut point lies in.
    cut_supports: Array  # (cuts, 3): the vertices that each cut point lies between.
    supports: Embedding  # The cut points that are probes, having no vertex near.
    probes: Embedding  # Points of the surface that feel contact, about a cell apart.

    @property
    def tets(self) -> Array:
        return self.cells[:, lattice.TETS].reshape(-1, 4)

    def node_volumes(self) -> Array:
        """Each cell's material, shared equally among its corners."""
        shares = np.repeat(self.fill * self.cell_size**3 / 8, 8)
        return np.bincount(self.cells.ravel(), shares, len(self.nodes))

    def spread(self, vertex_weights: Array) -> Array:
        """The highest weight that each node carries, so that a face is held with its corners."""
        weights = np.zeros(len(self.nodes))
        between = vertex_weights[self.cut_supports].min(axis=1)
        for points, values in ((self.vertices, vertex_weights), (self.cuts, between)):
            point, corner = np.nonzero((points.weights > 10 * lattice.SNAP) & (values > 0)[:, None])
            np.maximum.at(weights, points.nodes[point, corner], values[point])
        return weights


def build_cage(vertices: Array, triangles: Array, cell_size: float, hollow: int = 0) -> Cage:
    """Keeps each cell that is inside the mesh, or that a triangle or a vertex touches.

    With `hollow`, only that many layers of cells are kept, counted inward from the surface.
    """
    triangles = oriented(vertices, triangles)
    shape = Extent.of(vertices, triangles).grid(cell_size).astype(np.int64)
    corner = 0.5 * (vertices.min(axis=0) + vertices.max(axis=0) - shape * cell_size)
    points = (vertices - corner) / cell_size
    pieces, touched = cut(points, triangles, tuple(shape)), np.zeros(shape, np.bool_)
    touched[tuple(pieces.place.T)] = True
    piece = np.repeat(arange(len(pieces.triangle)), np.diff(pieces.starts))  # By corner.
    large = pieces.is_large[piece]
    cuts, firsts, cut_supports = _distinct_cuts(
        points, triangles[pieces.triangle[piece[large]]], pieces.weights[large]
    )
    cut_pieces = piece[large][firsts]

    samples = np.concatenate([points, cuts])
    sample_places = holding_cells(samples, touched)
    touched[tuple(sample_places.T)] = True
    shares = fill_shares(points, triangles, touched)
    kept = touched | (shares > 0)
    if hollow:
        kept &= _grown(touched, min(hollow - 1, int(shape.max())))

    keys = np.flatnonzero(kept)
    places = np.stack(np.unravel_index(keys, shape), axis=1)
    axes = np.argsort(-shape, kind="stable")
    node_places, parts, cells = _number_nodes(places, shape, axes)
    sample_cells, holder = (
        np.searchsorted(keys, each @ [shape[1] * shape[2], shape[2], 1])
        for each in (sample_places, pieces.place)
    )
    count, fill = len(points), shares.ravel()[keys].astype(np.float64)
    twins = np.zeros(len(samples), np.int64)
    if apart := split(points, triangles, pieces, holder, places, cells):
        own = np.concatenate([_vertex_pieces(points, triangles, pieces, piece), cut_pieces])
        # A loose vertex may lie in a cell that the surface does not reach.
        on_surface = abs(samples - pieces.place[own] - 0.5).max(axis=1) < 0.501
        first_copies = np.searchsorted(apart.cell, sample_cells)
        sample_cells = np.where(on_surface, apart.copy[own], first_copies)
        cells, places, fill = apart.cells, places[apart.cell], fill[apart.cell] * apart.share
        node_places, parts = node_places[apart.node], np.searchsorted(apart.node, parts)
        sample_places = places[sample_cells]
        corners = embed(np.rint(samples), sample_places, cells[sample_cells])
        twins = repeats(node_places)[corners.heaviest()]
    embedded = embed(samples, sample_places, cells[sample_cells])

    outer = outstanding(points, vertex_normals(points, triangles), sample_cells[:count])
    supports = count + _between(samples[outer], cuts, np.append(twins[outer], twins[count:]))
    probes = np.concatenate([outer, supports])
    return Cage(
        cell_size=cell_size,
        nodes=corner + cell_size * node_places,
        parts=parts,
        cells=cells,
        places=places[:, axes],
        fill=np.clip(fill, LEAST_FILL, 1),
        vertices=embedded[:count],
        cuts=embedded[count:],
        cut_triangles=pieces.triangle[cut_pieces],
        cut_supports=cut_supports,
        supports=embedded[supports],
        probes=embedded[probes[np.argsort(sample_cells[probes], kind="stable")]],
    )


def voxel_keys(points: Array, per_cell: int) -> Array:
    """One integer for each small box of space. Odd multipliers make it a hash that may wrap."""
    steps = np.rint(points * per_cell).astype(np.int64)
    keys: Array = steps @ np.array([0x2545F4914F6CDD1D, 0x1B03738712FAD5C9, 1], np.int64)
    return keys


def repeats(places: Array) -> Array:
    """For each row, how many equal ones come just before it."""
    index = arange(len(places))
    fresh = np.append(True, (places[1:] != places[:-1]).any(axis=1))
    counts: Array = index - np.maximum.accumulate(index * fresh)
    return counts


def _vertex_pieces(points: Array, triangles: Array, pieces: Pieces, piece: Array) -> Array:
    """A piece that has each vertex as a corner, or for a loose vertex the nearest."""
    twin, own = first_twins(points), np.full(len(points), -1, np.int64)
    row, corner = np.nonzero(pieces.weights == 1)
    own[twin[triangles[pieces.triangle[piece[row]], corner]]] = piece[row]
    own = own[twin]
    if (own < 0).any():
        own[own < 0] = nearest(pieces.centre, points[own < 0])
    return own


def _distinct_cuts(points: Array, corners: Array, weights: Array) -> tuple[Array, Array, Array]:
    """Cut points without repeats, their rows, and their vertices (an edge's end stands twice)."""
    cuts = np.einsum("pc,pcx->px", weights, points[corners])
    firsts = np.sort(np.unique(voxel_keys(cuts, 1024), return_index=True)[1])
    corners, weights = corners[firsts], weights[firsts]
    closest = np.take_along_axis(corners, weights.argmax(axis=1)[:, None], axis=1)
    return cuts[firsts], firsts, np.where(weights > 1e-6, corners, closest)


def _between(vertices: Array, cuts: Array, twins: Array) -> Array:
    """One cut point, the nearest, for each node that has no vertex around it.

    `twins` tells the nodes at one place apart, for the vertices and then the cuts.
    """
    order = np.argsort(abs(cuts - np.rint(cuts)).sum(axis=1), kind="stable")
    keys = voxel_keys(np.concatenate([vertices, cuts[order]]), 1)
    keys += np.append(twins[: len(vertices)], twins[len(vertices) + order]) << 32
    firsts = np.unique(keys, return_index=True)[1] - len(vertices)
    return order[firsts[firsts >= 0]]


def _grown(cells: Array, layers: int) -> Array:
    cells = cells.copy()
    for _ in range(layers):
        for axis in range(3):
            view = np.moveaxis(cells, axis, 0)
            before = view.copy()
            view[1:] |= before[:-1]
            view[:-1] |= before[1:]
    return cells


def _number_nodes(places: Array, shape: Array, axes: Array) -> tuple[Array, Array, Array]:
    """The nodes' places sorted by part, where each part starts, and the cells' nodes."""
    sizes, back = shape[axes] + 1, np.argsort(axes)
    strides = np.array([sizes[1] * sizes[2], sizes[2], 1], np.int64)[back]
    offsets = np.stack([lattice.CORNERS, lattice.TURNED_CORNERS]) @ strides
    corners = (places @ strides)[:, None] + offsets[places.sum(axis=1) % 2]
    number = np.zeros(sizes.prod(), np.int32)
    number[corners] = 1
    keys = np.flatnonzero(number)
    number[keys] = arange(len(keys))
    part = components(number[corners], len(keys))
    keys = keys[np.argsort(part, kind="stable")]
    number[keys] = arange(len(keys))
    starts = np.concatenate([[0], np.cumsum(np.bincount(part))])
    return np.stack(np.unravel_index(keys, sizes), axis=1)[:, back], starts, number[corners]
