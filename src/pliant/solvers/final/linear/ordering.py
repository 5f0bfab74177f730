"""The order of a matrix's rows: nested dissection (George 1973) into pieces that threads share.

A large part is halved along a seam, whose rows come after both halves, and so on within each. That
depends on the mesh alone, so the threads change no result. The pieces left are in reverse
Cuthill-McKee order, which suits the cache and the preconditioner.

A piece's rows are then sorted into waves, within which none depends on another. That leaves the
factor as it is, and lets the processor start on a row before the last is done.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.jit import kernel

_FEWEST_TO_HALVE, _MOST_HALVINGS = 1600, 5
# In nodes, and as a share of them. The factor of a strand is exact until it is cut, and each seam
# costs the preconditioner a little.
_NARROWEST, _WIDEST = 8, 0.12
_SMALL = 300  # Rows. Parts with fewer share a piece.


class Ordering(NamedTuple):
    """See `Pattern`."""

    nodes: Array
    parts: Array
    pieces: Array
    levels: Array


class _Graph:
    def __init__(self, high: Array, low: Array, count: int) -> None:
        sources, targets = np.concatenate([high, low]), np.concatenate([low, high])
        self.degrees = np.bincount(sources, minlength=count)
        self._neighbours = targets[np.lexsort((self.degrees[targets], sources))]
        self._starts = np.append(0, np.cumsum(self.degrees))

    def banded(self, among: Array) -> tuple[Array, Array]:
        """These nodes in reverse Cuthill-McKee order, and where each connected part starts."""
        visits = np.full(len(self.degrees), 3, np.int64)
        visits[among] = 0
        nodes, first = np.zeros(len(among), np.int64), np.zeros(len(among), np.bool_)
        _order(self._starts, self._neighbours, visits, nodes, first)
        return nodes, np.flatnonzero(first)

    def dissected(self, nodes: Array, halvings: int) -> list[tuple[Array, int]]:
        """Banded nodes as pieces in their order, each with its level."""
        if len(nodes) < _FEWEST_TO_HALVE or not halvings:
            return [(nodes, 0)]
        on_seam = np.zeros(0, np.bool_)
        for _ in range(2):  # The first try tells how wide the seam is.
            near, far = np.split(nodes, [max((len(nodes) - on_seam.sum()) // 2, 1)])
            touched = np.zeros(len(self.degrees), np.bool_)
            touched[near] = True
            touched[self._neighbours[np.repeat(touched, self.degrees)]] = True
            on_seam = touched[far]
        if not _NARROWEST <= on_seam.sum() <= _WIDEST * len(nodes):
            return [(nodes, 0)]
        pieces: list[tuple[Array, int]] = []
        for half in (near, far[~on_seam][::-1]):  # Each toward the seam (van der Vorst 1987).
            inner = self.dissected(self.banded(half)[0], halvings - 1)
            pieces += inner if len(inner) > 1 else [(half, 0)]
        return [*pieces, (far[on_seam], 1 + max(level for _, level in pieces))]

    def waves(self, nodes: Array) -> Array:
        _number_waves(self._starts, self._neighbours, nodes, waves := 0 * self.degrees)
        return np.asarray(waves[nodes])


def ordered(high: Array, low: Array, moving: Array) -> Ordering:
    """`high` and `low` are the nodes of each block, the diagonal ones included."""
    graph = _Graph(high, low, len(moving))
    is_lone = moving & (graph.degrees == 2)
    nodes, firsts = graph.banded(np.flatnonzero(moving & ~is_lone))
    bounds, spans = np.append(firsts, len(nodes)), list[tuple[int, int, int]]()
    for first, last in zip(bounds[:-1].tolist(), bounds[1:].tolist(), strict=True):
        pieces = graph.dissected(nodes[first:last], _MOST_HALVINGS)
        nodes[first:last] = np.concatenate([own for own, _ in pieces])
        for own, level in pieces:
            spans.append((first, first := first + len(own), level))
    starts, ends, levels = np.array(spans, np.int64).reshape(-1, 3).T
    nodes = nodes[np.lexsort((graph.waves(nodes), np.repeat(starts, ends - starts)))]

    is_small = (ends - starts < _SMALL) & (levels == 0)
    follows = is_small & np.roll(is_small, 1) & (np.diff(starts // _SMALL, prepend=-1) == 0)
    starts, levels = starts[~follows], levels[~follows]
    order = np.argsort(levels, kind="stable")
    return Ordering(
        np.append(nodes, np.flatnonzero(is_lone)),
        np.append(firsts, len(nodes) + arange(is_lone.sum() + 1)),
        np.column_stack([starts, np.append(starts, len(nodes))[1:]])[order],
        np.searchsorted(levels[order], arange(levels.max(initial=0) + 2)),
    )


@kernel
def _order(starts: Array, neighbours: Array, visits: Array, nodes: Array, first: Array) -> None:
    """Three searches of each part, each from where the last ended, so as to start at a far end."""
    done = 0
    for seed in range(len(visits)):
        if visits[seed]:
            continue
        origin, end = seed, done
        for search in range(1, 4):
            nodes[done], visits[origin], head, end = origin, search, done, done + 1
            while head < end:
                for k in range(starts[nodes[head]], starts[nodes[head] + 1]):
                    if visits[neighbours[k]] < search:
                        visits[neighbours[k]], nodes[end] = search, neighbours[k]
                        end += 1
                head += 1
            origin = nodes[end - 1]
        for k in range((end - done) // 2):
            nodes[done + k], nodes[end - 1 - k] = nodes[end - 1 - k], nodes[done + k]
        first[done], done = True, end


@kernel
def _number_waves(starts: Array, neighbours: Array, nodes: Array, waves: Array) -> None:
    """Puts each node one wave after the last of its neighbours that come before it."""
    for node in nodes:
        wave = 0
        for k in range(starts[node], starts[node + 1]):
            wave = max(wave, waves[neighbours[k]])
        waves[node] = wave + 1
