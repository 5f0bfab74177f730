"""Collision detection from end to end, shared among threads."""

from collections.abc import Callable, Iterator
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from pliant.arrays import Array
from pliant.compute.team import Team
from pliant.contact.broad_phase import Tree, facet_pairs
from pliant.contact.bundles import Bundles, fit, thicken
from pliant.contact.culling import keep_near, pairs_near
from pliant.contact.narrow_phase import CLEAR, CLOSE, feature_pairs, trace_ground, trace_pairs
from pliant.contact.pairs import Rules
from pliant.contact.surface import Surface

T = TypeVar("T")
_NODES_A_TASK = 1024
_PAIRS_AT_ONCE = 1 << 14
_WIDEST_MARGIN = 0.12  # Of an edge. With more, a mesh's own neighbours crowd the list.


class Exceptions:
    """Pairs of features that do not follow the rules. This kind has none."""

    def without_exempt(self, keys: Array) -> Array:
        return keys

    def rooms(self, keys: Array) -> Array:
        """By pair, the distance that its clearance must fit into, or -1. It is empty for none."""
        return np.zeros(0)


NO_EXCEPTIONS = Exceptions()


class Hits(NamedTuple):
    keys: Array  # In rising order, so that nothing after depends on the tree or on the threads.
    times: Array

    @property
    def reach(self) -> float:
        """The share of the motion that is free of collisions."""
        return float(self.times.min(initial=1.0))


def over_pairs(
    tree: Tree, surface: Surface, rules: Rules, team: Team, function: Callable[[Array, Array], T]
) -> Iterator[T]:
    """Calls `function(facet slots, feature keys)` on batches of the pairs that may meet."""

    def task(span: tuple[int, int]) -> list[T]:
        slots = np.empty((2 * _PAIRS_AT_ONCE, 2), np.int64)
        while (count := facet_pairs(tree, surface, rules.enabled, *span, slots)) > len(slots):
            slots = np.empty((count, 2), np.int64)
        keys, results = np.empty(15 * min(count, _PAIRS_AT_ONCE), np.int64), []
        for first in range(0, count, _PAIRS_AT_ONCE):
            batch = slots[first : min(first + _PAIRS_AT_ONCE, count)]
            results.append(function(batch, keys[: feature_pairs(tree, surface, batch, keys)]))
        return results

    if rules.enabled[:-1, :-1].any():
        spans = list(pairwise([*range(0, len(tree.body), _NODES_A_TASK), len(tree.body)]))
        for results in team.map(task, spans):
            yield from results


class Detector:
    """Follows one step, in which each motion starts somewhere along the one before.

    It lists the pairs that come within a margin of the last motion that it searched. For as long
    as the motion's end stays within that margin, no other pair can touch.
    """

    def __init__(
        self,
        bundles: Bundles,
        surface: Surface,
        rules: Rules,
        team: Team,
        exceptions: Exceptions = NO_EXCEPTIONS,
    ) -> None:
        self._exceptions, self._close = exceptions, CLOSE * float(rules.distance.max())
        self._bundles, self._surface, self._rules, self._team = bundles, surface, rules, team
        self._candidates, self._end, self._margin = np.zeros(0, np.int64), surface.start, -1.0

    def detect(self, before: Array, after: Array, unrest: float) -> Hits:
        """`unrest` is about how far the next motions will differ from this one."""
        surface, rules = self._surface, self._rules
        keys = np.zeros(0, np.int64)
        if rules.enabled[:-1, :-1].any():
            keys = self._exceptions.without_exempt(np.sort(self._near(before, after, unrest)))
        count, rooms = len(keys), self._exceptions.rooms(keys)
        keys = np.concatenate([keys, np.empty(len(before), np.int64)])
        times = np.empty(len(keys))

        def trace(first: int) -> None:
            batch = slice(first, min(first + _PAIRS_AT_ONCE // 4, count))
            trace_pairs(surface, rules, keys[batch], rooms[batch], before, after, times[batch])

        list(self._team.map(trace, range(0, count, _PAIRS_AT_ONCE // 4)))
        trace_ground(surface, rules, before, after, keys[count:], times[count:])
        hit = np.flatnonzero(times < CLEAR)
        return Hits(keys[hit], times[hit])

    def _near(self, before: Array, after: Array, unrest: float) -> Array:
        drift = after - self._end
        if not np.sqrt(np.einsum("ij,ij->i", drift, drift).max()) <= self._margin:
            widest = _WIDEST_MARGIN * self._surface.spacing
            self._end, self._margin = after, min(4 * unrest, widest) if unrest < 2 * widest else 0.0
            self._candidates = self._search(*self._points(before, after, self._margin))
            if not self._margin:
                return self._candidates
        return keep_near(self._surface, *self._points(before, after, 0.0), self._candidates)

    def _points(self, before: Array, after: Array, margin: float) -> Array:
        points = np.empty((2, len(before), 4), np.float32)
        for vertices, rows in zip((before, after), points, strict=True):
            thicken(vertices, before[0], self._surface.radius, self._close + 2 * margin, rows)
        return points

    def _search(self, start: Array, end: Array) -> Array:
        fit(self._bundles, start, end)
        nodes = range(len(self._bundles.body))
        spans = [
            nodes[first : first + _NODES_A_TASK // 2] for first in nodes[:: _NODES_A_TASK // 2]
        ]
        task = partial(pairs_near, self._bundles, self._surface, self._rules.enabled, start, end)
        return np.concatenate(list(self._team.map(task, spans)))
