"""Makes the two sides of each seam match, vertex for vertex, so that they can be welded.

A vertex that is sewn to the middle of an edge slides along its own side, until it faces the nearer
end of that edge. Vertices that are then left with no partner are collapsed into their neighbours.
Both sides keep their outline, so the pattern still fits.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange, least_in, matches, units
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area_vectors
from pliant.geometry.polylines import thinned_chains
from pliant.geometry.topology import borders, distinct, edges_of, sides

_AT_AN_END = 1e-4  # Of an edge.
_ALONG = 0.7  # The least cosine between two ways along one seam.
_STRAIGHT = 1.5  # A border that is this much longer than its chord is an opening, and no slit.
_SQUASHED = 0.05  # Of its area: a face that a collapse leaves with less is collapsed too.
_MOST_REPAIRS = 20


class Stitches(NamedTuple):
    """Each joins the node `a` to the point `(1 - t) b + t c`."""

    a: Array
    b: Array
    c: Array
    t: Array

    @staticmethod
    def of(table: Array) -> Stitches:
        a, b, c = table[:, :3].astype(np.int64).T
        return Stitches(a, b, c, table[:, 3])

    def through(self, embedding: Embedding) -> Stitches:
        """Between the nodes that carry these vertices, for those with an end at a node."""
        is_pair = ~self.is_between
        a, b = np.append(self.a, self.hosts[is_pair]), np.append(self.b, self.a[is_pair])
        c, t = np.append(self.c, self.a[is_pair]), np.append(self.t, 0 * self.t[is_pair])
        nodes = np.column_stack([embedding.nodes[b], embedding.nodes[c]]).astype(np.int64)
        shares = np.column_stack([1 - t, t]).repeat(4, axis=1)
        shares *= np.column_stack([embedding.weights[b], embedding.weights[c]])
        totals = np.einsum("sij,sj->si", nodes[:, :, None] == nodes[:, None], shares)
        rows, first = arange(len(a)), totals.argmax(axis=1)
        others = np.where(nodes == nodes[rows, first, None], 0, totals)
        second = others.argmax(axis=1)
        t = others[rows, second] / (others[rows, second] + totals[rows, first])
        own = embedding[a]
        mapped = own.heaviest().astype(np.int64), nodes[rows, first], nodes[rows, second], t
        is_kept = (own.weights.max(axis=1) > 1 - _AT_AN_END) & (mapped[0] != mapped[1])
        return Stitches(*(column[is_kept] for column in mapped))

    @property
    def hosts(self) -> Array:
        """The nearer end of each edge."""
        return np.where(self.t < 0.5, self.b, self.c)

    @property
    def is_between(self) -> Array:
        return (self.b != self.c) & (abs(self.t - 0.5) < 0.5 - _AT_AN_END)

    def points(self, x: Array) -> Array:
        return x[self.b] + self.t[:, None] * (x[self.c] - x[self.b])

    def joins(self, count: int) -> Array:
        """By node, a label that it shares with those that it will be welded to."""
        return components(np.column_stack([self.a, self.hosts]), count)


def conformed(x: Array, faces: Array, stitches: Stitches, held: Array) -> tuple[Array, Array]:
    """The nodes' new places, and for each the one that it is collapsed into, or itself."""
    count, edges, between = len(x), edges_of(faces), stitches.is_between
    is_sewn, is_anchor, misses = np.zeros(count, np.bool_), held.copy(), np.zeros(count)
    is_sewn[stitches.a] = is_sewn[stitches.hosts] = True
    is_anchor[stitches.hosts] = is_anchor[stitches.a[~between]] = True
    gaps = np.linalg.norm(x[stitches.hosts] - stitches.points(x), axis=1)
    np.maximum.at(misses, stitches.a, gaps * ~is_anchor[stitches.a])
    joins = stitches.joins(count)
    crowded = (joins[edges[:, 0]] == joins[edges[:, 1]]) & ~is_anchor[edges].all(axis=1)
    links = np.concatenate([edges[crowded], _unpartnered(x, faces, is_sewn, joins)])
    slid, ranks = _slid(x, edges, stitches, is_anchor), (~held, ~is_sewn, misses)
    normals = area_vectors(x, faces)
    for _ in range(_MOST_REPAIRS):
        groups = components(links, count)
        onto = least_in(groups, *ranks)[groups]
        left = onto[faces]
        is_whole = (left != np.roll(left, 1, axis=1)).all(axis=1)
        shares = (area_vectors(slid, left) * normals).sum(axis=1) / (normals**2).sum(axis=1)
        spoilt = left[is_whole & (shares < _SQUASHED)]
        ends = np.stack([spoilt, np.roll(spoilt, 1, axis=1)], axis=2)
        lengths = np.linalg.norm(np.diff(slid[ends], axis=2), axis=3)[:, :, 0]
        lengths[(is_sewn | held)[ends].all(axis=2)] = np.inf
        shortest = ends[arange(len(ends)), lengths.argmin(axis=1)]
        if not len(more := shortest[lengths.min(axis=1) < np.inf]):
            break
        links = np.concatenate([links, more])
    return slid, onto


def _slid(x: Array, edges: Array, stitches: Stitches, is_anchor: Array) -> Array:
    """A node goes toward the neighbour whose stitch lies on the same side as its host."""
    order = np.argsort(stitches.a, kind="stable")
    stitches = Stitches(*(column[order] for column in stitches))
    points, edges = stitches.points(x), np.concatenate([edges, edges[:, ::-1]])
    edges = edges[~is_anchor[edges[:, 0]]]
    rows, own = matches(stitches.a, edges[:, 0])
    more, other = matches(stitches.a, edges[rows, 1])
    edges, own = edges[rows[more]], own[more]
    wanted, offered = x[stitches.hosts[own]] - points[own], points[other] - points[own]
    fits = np.flatnonzero((units(wanted) * units(offered)).sum(axis=1) > _ALONG)
    lengths = np.linalg.norm(offered[fits], axis=1)
    best = least_in(edges[fits, 0], lengths)
    shares = np.minimum(np.linalg.norm(wanted[fits[best]], axis=1) / lengths[best], 0.5)
    slid, (nodes, toward) = x.copy(), edges[fits[best]].T
    slid[nodes] += shares[:, None] * (x[toward] - x[nodes])
    return slid


def _unpartnered(x: Array, faces: Array, is_sewn: Array, joins: Array) -> Array:
    """Rows of a node that faces one edge of the other side, and the nearer sewn node on its own."""
    count, rim, edges = len(x), borders(faces).astype(np.int64), edges_of(faces).astype(np.int64)
    rim = np.where(is_sewn[rim[:, :1]], rim[:, ::-1], rim)
    rim = rim[~is_sewn[rim[:, 0]]]
    run = components(rim[~is_sewn[rim[:, 1]]], count)
    lengths = np.bincount(run[rim[:, 0]], np.linalg.norm(x[rim[:, 0]] - x[rim[:, 1]], axis=1))
    ends = rim[is_sewn[rim[:, 1]]]
    ends = ends[np.argsort(run[ends[:, 0]], kind="stable")]
    ends = ends[np.bincount(run[ends[:, 0]])[run[ends[:, 0]]] == 2]
    runs, ends = run[ends[::2, 0]], ends[:, 1].reshape(-1, 2)

    def is_among(pairs: Array, others: Array) -> Array:
        return np.isin(np.sort(pairs) @ (count, 1), np.sort(others) @ (count, 1))

    is_slit = is_among(joins[ends], joins[edges]) & ~is_among(ends, edges)
    is_slit &= lengths[runs] < _STRAIGHT * np.linalg.norm(x[ends[:, 0]] - x[ends[:, 1]], axis=1)
    nodes, places = matches(runs[is_slit], run)
    ends = ends[is_slit][places]
    nearer = np.linalg.norm(x[ends] - x[nodes, None], axis=2).argmin(axis=1)
    return np.column_stack([nodes, ends[arange(len(ends)), nearer]])


def stations(x: Array, faces: Array, stitches: Stitches, spacing: float, tolerance: float) -> Array:
    """By node, whether a coarser mesh must keep it for its seams to end, fold and meet alike."""
    joins, is_sewn = stitches.joins(len(x)), np.zeros(len(x), np.bool_)
    is_sewn[stitches.a] = is_sewn[stitches.hosts] = True
    count, edges = joins.max() + 1, edges_of(faces)
    links = joins[edges[is_sewn[edges].all(axis=1)]]
    links = links[links[:, 0] != links[:, 1]]
    firsts, _, layers = distinct(links)
    links, most, fewest = links[firsts], np.zeros(count), np.full(count, np.inf)
    np.maximum.at(most, links, layers[:, None])
    np.minimum.at(fewest, links, layers[:, None])
    is_plain = (np.bincount(links.ravel(), minlength=count) == 2) & (most - fewest < 2)
    chains, is_kept = links[is_plain[links].all(axis=1)], np.ones(count, np.bool_)
    if len(chains):
        used, chains = np.unique(chains, return_inverse=True)
        points, free = x[least_in(joins)[used]], np.zeros(len(used), np.bool_)
        left, _ = thinned_chains(
            points, chains.reshape(-1, 2), free, spacing=spacing, tolerance=tolerance
        )
        is_kept[np.delete(used, left.ravel())] = False
    return is_sewn & is_kept[joins]


def eased(faces: Array, pattern: Array, is_welded: Array) -> Array:
    """The pattern, with the longer side of each edge between welded nodes gathered to the other."""
    edges = sides(faces)
    group = np.where(
        is_welded[edges].all(axis=1), distinct(edges)[1], len(edges) + arange(len(edges))
    )
    own = np.linalg.norm(np.roll(pattern, -1, axis=1) - pattern, axis=2)
    shortest = np.full(2 * len(group), np.inf)
    np.minimum.at(shortest, group, own.ravel())
    rows = np.flatnonzero((shortest[group].reshape(-1, 3) < (1 - _AT_AN_END) * own).any(axis=1))
    own, lengths, corners = own[rows], shortest[group].reshape(-1, 3)[rows], pattern[rows]
    for _ in range(_MOST_REPAIRS):  # Until no triangle is nearly flat.
        is_flat = _room(lengths) < 0.3 * _room(own)
        lengths += is_flat[:, None] * (own - lengths) / 4
    along, (a, b, c) = units(corners[:, 1] - corners[:, 0]), lengths.T[:, :, None]
    across = units(np.cross(np.cross(along, corners[:, 2] - corners[:, 0]), along))
    foot = (a * a + c * c - b * b) / (2 * a)
    pattern = pattern.copy()
    pattern[rows, 1] = corners[:, 0] + a * along
    pattern[rows, 2] = corners[:, 0] + foot * along + np.sqrt(c * c - foot * foot) * across
    return pattern


def _room(lengths: Array) -> Array:
    """By how much each triangle's sides keep the triangle inequality."""
    return np.asarray(lengths.sum(axis=1) - 2 * lengths.max(axis=1))
