"""Finds the edges along which overstretched cloth parts.

A crack starts where the stretch is greatest, and runs across it for as long as the cloth ahead is
nearly as stretched. It relieves the cloth beside it, so that no other starts there.
"""

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.jit import kernel
from pliant.geometry.components import components
from pliant.geometry.measures import area_vectors
from pliant.geometry.nearest import nearest
from pliant.geometry.topology import borders, distinct, sides
from pliant.geometry.vectors import NULL, add, dot, norm, row, scale, subtract

_RUNNING = 0.7  # Of the failing strain: the least through which a crack runs on.
_NOTCH = 1.3  # A factor on the strain at a border, where a crack opens more easily.
_AHEAD = 0.35  # The least cosine between an edge and the crack's way.
_RELIEF, _LEAST_RELIEF = 1.5, 3.0  # How far it reaches: in the crack's lengths, and in its edges.
_MOST_CRACKS = 32  # At a time.


def cracks(x: Array, faces: Array, gradients: Array, is_tough: Array, failing: float) -> Array:
    """By side of a face, whether it is cut. `is_tough` is by side too, and `failing` a stretch."""
    edges, is_cut = sides(faces), np.zeros(faces.size, np.bool_)
    squares = np.einsum("fia,fia->f", gradients, gradients)
    areas = np.cross(gradients[:, :, 0], gradients[:, :, 1])
    spread = np.sqrt(np.maximum(squares**2 - 4 * (areas * areas).sum(axis=1), 0))
    if (squares + spread).max() < 2 * failing**2:
        return is_cut
    strains, ways = _by_node(x, faces, gradients)
    firsts, group, sizes = distinct(edges)
    weak = np.flatnonzero((sizes > 1) & (np.bincount(group, is_tough) == 0))
    spokes = np.concatenate([edges[firsts[weak]], edges[firsts[weak], ::-1]]).astype(np.int64)
    order = np.argsort(spokes[:, 0], kind="stable")
    starts = np.searchsorted(spokes[order, 0], arange(len(x) + 1)).astype(np.int64)
    ring, weak, urges = spokes[order, 1], np.tile(weak, 2)[order], strains.copy()
    is_rim, parts = np.isin(arange(len(x)), borders(faces)), components(faces, len(x))
    urges[is_rim] *= _NOTCH
    due = np.flatnonzero((strains >= failing - 1) & (np.diff(starts) > 0))
    due, taken = due[np.argsort(-urges[due], kind="stable")], np.zeros(len(sizes), np.bool_)
    is_ripe, is_seen = strains >= _RUNNING * (failing - 1), np.zeros(len(x), np.bool_)
    for _ in range(_MOST_CRACKS):
        if not len(due):
            break
        path = np.empty(len(x) + 2, np.int64)
        path = path[: _run(x, ways, starts, ring, is_ripe, is_seen, int(due[0]), path)]
        taken[weak[path]], due = True, due[1:]
        if is_rim[np.unique(spokes[order[path]])].sum() > 1:  # It may have cut right through.
            due = due[parts[due] != parts[ring[path[0]]]]
        elif len(path):
            lengths = np.linalg.norm(np.diff(x[spokes[order[path]]], axis=1), axis=2)
            points = x[ring[path]]
            distances = np.linalg.norm(x[due] - points[nearest(points, x[due])], axis=1)
            due = due[distances > max(_RELIEF * lengths.sum(), _LEAST_RELIEF * lengths.mean())]
    return np.asarray(taken[group])


def _by_node(x: Array, faces: Array, gradients: Array) -> tuple[Array, Array]:
    """The greatest strain of the faces around each, and the way across it in their plane."""

    def means(by_face: Array) -> Array:
        columns = by_face.reshape(len(faces), -1).repeat(3, axis=0).T
        sums = np.column_stack([np.bincount(faces.ravel(), each, len(x)) for each in columns])
        return (sums / np.bincount(faces.ravel(), minlength=len(x)).clip(1)[:, None]).reshape(
            -1, *by_face.shape[1:]
        )

    squares, axes = np.linalg.eigh(gradients @ gradients.swapaxes(1, 2))
    strains, pulls = np.sqrt(squares[:, 2]) - 1, axes[:, :, 2]
    ways = np.cross(area_vectors(x, faces), pulls) * strains.clip(1e-9)[:, None]
    ways = np.linalg.eigh(means(ways[:, :, None] * ways[:, None]))[1][:, :, 2]
    return means(strains), np.ascontiguousarray(ways)


@kernel
def _run(
    x: Array,
    ways: Array,
    starts: Array,
    ring: Array,
    is_ripe: Array,
    is_seen: Array,
    start: int,
    path: Array,
) -> int:
    """Both ways from a node. It steers back toward a smooth line, however the edges run."""
    count, is_seen[start] = 0, True
    for sign in (1.0, -1.0):
        node, way, astray = start, scale(sign, row(ways, start)), NULL
        while True:
            best, most, step = -1, -np.inf, NULL
            for spoke in range(starts[node], starts[node + 1]):
                edge = subtract(row(x, ring[spoke]), row(x, node))
                ahead = dot(edge, way) / norm(edge)
                merit = ahead - norm(add(astray, subtract(edge, scale(dot(edge, way), way)))) / (
                    2 * norm(edge)
                )
                if ahead > _AHEAD and merit > most:
                    best, most, step = spoke, merit, edge
            if best < 0:
                break
            path[count], count, node = best, count + 1, ring[best]
            if is_seen[node] or not is_ripe[node]:
                break
            is_seen[node] = True
            astray = scale(0.8, add(astray, subtract(step, scale(dot(step, way), way))))
            way = scale(1.0 if dot(way, row(ways, node)) > 0 else -1.0, row(ways, node))
    return count
