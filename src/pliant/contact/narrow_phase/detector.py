"""Collision detection from end to end, shared among threads."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.team import Team
from pliant.contact.broad_phase.bvh import Tree, facet_pairs
from pliant.contact.broad_phase.simd_bvh import Bundles, fit, thicken
from pliant.contact.broad_phase.simd_traversal import keep_moved, mark_dirty, pairs_near
from pliant.contact.candidates import Rules
from pliant.contact.collision_mesh import Surface
from pliant.contact.narrow_phase.ccd_pairs import (
    CLEAR,
    CLOSE,
    feature_pairs,
    trace_ground,
    trace_pairs,
)
from pliant.contact.narrow_phase.separating_plane import keep_near

T = TypeVar("T")
_NODES_A_TASK, _LEAVES_A_TASK = 1024, 192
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

    It lists the pairs that come within a margin of a motion that it searched. For as long as their
    vertices end within that margin, no other pair can touch. So it searches again only around the
    vertices that do not.
    """

    def __init__(
        self,
        bundles: Bundles,
        surface: Surface,
        rules: Rules,
        team: Team,
        exceptions: Exceptions = NO_EXCEPTIONS,
    ) -> None:
        self._exceptions = exceptions
        self._reach = surface.radius + CLOSE * _shares_of_gaps(rules)[surface.body]
        self._bundles, self._surface, self._rules, self._team = bundles, surface, rules, team
        self._candidates, self._end = np.zeros(0, np.int64), surface.start.copy()
        self._margins = np.full(len(self._end), -1.0)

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
        moved = ~(np.sqrt(np.einsum("ij,ij->i", drift, drift)) <= self._margins)
        if moved.any():
            widest = _WIDEST_MARGIN * self._surface.spacing
            self._margins[moved] = min(4 * unrest, widest) if unrest < np.inf else 0.0
            np.copyto(self._end, after, where=moved[:, None])
            self._search(_points(before, self._end, self._reach + self._margins), moved)
        return keep_near(self._surface, _points(before, after, self._reach), self._candidates)

    def _search(self, points: Array, moved: Array) -> None:
        bundles, surface, old = self._bundles, self._surface, self._candidates
        fit(bundles, points[0], points[1])
        mark_dirty(bundles, surface, moved, dirty := np.empty(len(bundles.body), np.bool_))
        leaves = np.flatnonzero(dirty & (bundles.hierarchy.skip == arange(len(dirty)) + 1))

        def task(first: int) -> Array:
            own = leaves[first : first + _LEAVES_A_TASK]
            keys = pairs_near(bundles, surface, self._rules.enabled, points, dirty, own)
            return keys[: keep_moved(surface, moved, True, keys)]

        found = self._team.map(task, range(0, len(leaves), _LEAVES_A_TASK))
        self._candidates = np.concatenate([old[: keep_moved(surface, moved, False, old)], *found])


def _shares_of_gaps(rules: Rules) -> Array:
    """By body, so that any two add up to their gap. One that keeps less from itself takes less."""
    gaps, own = (rules.distance * rules.enabled)[:-1, :-1], rules.distance.diagonal()[:-1]
    return np.asarray((gaps * own[:, None] / np.add.outer(own, own)).max(axis=1))


def _points(before: Array, after: Array, radius: Array) -> Array:
    points = np.empty((2, len(before), 4), np.float32)
    for vertices, rows in zip((before, after), points, strict=True):
        thicken(vertices, before[0], radius, rows)
    return points
