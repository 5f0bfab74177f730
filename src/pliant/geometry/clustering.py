"""Neighbours and typical members among rows of any length."""

import numpy as np

from pliant.arrays import Array, arange, least_in
from pliant.compute.jit import kernel

_ROUNDS, _SAMPLES = 8, 24  # Of Lloyd's method, and the rows that it sees for each cluster.


def neighbours(rows: Array, queries: Array, count: int) -> tuple[Array, Array]:
    """For each query, the nearest rows in order, and the squares of their distances.

    Where there are too few, the rest are row 0 at no finite distance.
    """
    found, squares = (
        np.zeros((len(queries), count), np.int64),
        np.full((len(queries), count), np.inf),
    )
    columns, queries = np.array(rows.T, np.float64, order="C"), np.array(queries, np.float64)
    _search(columns, queries, np.empty(len(rows)), found, squares)
    return found, squares


@kernel
def _search(columns: Array, queries: Array, sums: Array, found: Array, squares: Array) -> None:
    for query in range(len(queries)):
        for row in range(len(sums)):
            sums[row] = 0.0
        for axis in range(len(columns)):
            own = queries[query, axis]
            for row in range(len(sums)):
                sums[row] += (columns[axis, row] - own) ** 2
        for row in range(len(sums)):
            rank = found.shape[1]
            while rank and sums[row] < squares[query, rank - 1]:
                if rank < found.shape[1]:
                    found[query, rank] = found[query, rank - 1]
                    squares[query, rank] = squares[query, rank - 1]
                rank -= 1
                found[query, rank], squares[query, rank] = row, sums[row]


def typical(rows: Array, count: int) -> Array:
    """At most so many of them, in rising order: the middle ones of k-means' clusters."""
    if count >= len(rows):
        return arange(len(rows))
    seen = np.random.RandomState(0).permutation(len(rows))[: _SAMPLES * count].astype(np.int64)
    rows, centres = rows[seen], rows[seen[:count]]
    for _ in range(_ROUNDS):
        clusters, squares = (each[:, 0] for each in neighbours(centres, rows, 1))
        sums = np.column_stack([np.bincount(clusters, axis, count) for axis in rows.T])
        sizes = np.bincount(clusters, minlength=count)[:, None]
        centres = np.where(sizes > 0, sums / np.maximum(sizes, 1), centres)
    return np.sort(seen[least_in(clusters, squares)])
