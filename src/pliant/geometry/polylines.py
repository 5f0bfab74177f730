"""Thins chains of edges to some of their own vertices."""

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.jit import kernel
from pliant.geometry.embedding import Embedding

_CORNER = 0.9  # The cosine of a turn that is always kept.
_REFINING = 0.8  # The spacing shrinks by this until the thinned chain lies close enough.


def thinned_chains(
    points: Array, edges: Array, locked: Array, *, spacing: float, tolerance: float
) -> tuple[Array, Embedding]:
    """Edges of about this length, and every vertex as a point on them. Both count vertices."""
    path, joined = walk(edges, len(points))
    steps = np.diff(points[path], axis=0)
    lengths = np.linalg.norm(steps, axis=1)
    along = np.append(0.0, np.cumsum(lengths * joined))
    is_fixed = locked[path] | ~np.append(joined, False) | ~np.append(False, joined)
    is_fixed[1:-1] |= (steps[1:] * steps[:-1]).sum(axis=1) < _CORNER * lengths[1:] * lengths[:-1]
    before, after = _around(is_fixed)
    run = along[after] - along[before]
    while True:
        # A vertex is kept if a mark of the even division lies nearer to it than to its neighbours.
        halfway = np.append(0.5 * (along[1:] + along[:-1]), along[-1])
        pitch = run / np.maximum(np.round(run / spacing), 1) + 1e-300
        marks = [
            np.floor((each - along[before]) / pitch) for each in (np.roll(halfway, 1), halfway)
        ]
        is_kept = is_fixed | (marks[1] > marks[0])
        first, last = _around(is_kept)
        share = (along - along[first]) / (along[last] - along[first] + 1e-300)
        carried = Embedding.at_nodes(arange(len(points)))
        carried.nodes[path] = path[np.column_stack([first, last, first, first])]
        carried.weights[path, :2] = np.column_stack([1 - share, share])
        if np.linalg.norm(carried.apply(points) - points, axis=1).max() <= tolerance:
            kept = np.flatnonzero(is_kept)
            return path[np.column_stack([kept[:-1], kept[1:]])[joined[kept[:-1]]]], carried
        spacing *= _REFINING


def _around(marked: Array) -> tuple[Array, Array]:
    """For each place, the nearest marked one at or before it, and at or after it."""
    places = arange(len(marked))
    after = np.minimum.accumulate(np.where(marked, places, places[-1])[::-1])[::-1]
    return np.maximum.accumulate(places * marked), after


def walk(edges: Array, count: int, preferred: Array | None = None) -> tuple[Array, Array]:
    """The vertices chain by chain, a loop's first one twice, and whether each leads to the next.

    A chain starts at a `preferred` vertex if it can.
    """
    order = np.argsort(edges.ravel(), kind="stable")
    owners, beside = edges.ravel()[order], np.full((count, 2), -1, np.int64)
    beside[owners, arange(len(order)) - np.searchsorted(owners, owners)] = edges.ravel()[order ^ 1]
    path, joined = np.zeros(2 * count, np.int64), np.zeros(2 * count, np.bool_)
    ranks = 2 * (beside[:, 1] >= 0) - (0 if preferred is None else preferred)
    starts = np.argsort(ranks, kind="stable").astype(np.int64)
    length = _follow(beside, starts, np.zeros(count, np.bool_), path, joined)
    return path[:length], joined[: length - 1]


@kernel
def _follow(beside: Array, starts: Array, seen: Array, path: Array, joined: Array) -> int:
    length = 0
    for start in starts:
        last, vertex = -1, start
        while vertex >= 0 and not seen[vertex]:
            seen[vertex], path[length] = True, vertex
            last, vertex = vertex, beside[vertex, 1 if beside[vertex, 0] == last else 0]
            joined[length], length = vertex >= 0, length + 1
        if last >= 0 and vertex >= 0:
            path[length], length = vertex, length + 1
    return length
