"""Collision detection from end to end, shared among threads."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.crew import Chunk, Crew, parallel
from pliant.compute.team import Team
from pliant.contact.broad_phase.bvh import Tree, facet_pairs
from pliant.contact.broad_phase.simd_bvh import Bundles, fit, thicken
from pliant.contact.broad_phase.simd_traversal import Listing, list_moved, list_near, list_unmoved
from pliant.contact.candidates import Rules
from pliant.contact.collision_mesh import Surface
from pliant.contact.narrow_phase.ccd_pairs import (
    CLEAR,
    CLOSE,
    trace_ground,
    trace_pairs,
)
from pliant.contact.narrow_phase.feature_pairs import feature_pairs
from pliant.geometry.vectors import norm, put, row, subtract

T = TypeVar("T")
_NODES_A_TASK = 1024
_ROOM = 16  # The candidates that there is room for at first, for each vertex.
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
        crew: Crew,
        exceptions: Exceptions = NO_EXCEPTIONS,
        bulges: Array | float = 0.0,
    ) -> None:
        """By body, `bulges` are how much further off it counts as close."""
        self._exceptions, self._bulges = exceptions, bulges + np.zeros(len(rules.ground))
        self._reach = surface.radius + (CLOSE * _shares_of_gaps(rules) + bulges)[surface.body]
        self._bundles, self._surface, self._rules, self._crew = bundles, surface, rules, crew
        self._candidates, self._end = np.zeros(0, np.int64), surface.start.copy()
        self._margins = np.full(len(self._end), -1.0)
        self._listing = Listing.new(_ROOM * len(self._end) + _PAIRS_AT_ONCE, crew.seats)
        self._is_leaf = bundles.hierarchy.skip == arange(len(bundles.body)) + 1

    def detect(self, before: Array, after: Array, unrest: float) -> Hits:
        """`unrest` is about how far the next motions will differ from this one."""
        surface, rules = self._surface, self._rules
        keys = np.zeros(0, np.int64)
        if rules.enabled[:-1, :-1].any():
            keys = self._exceptions.without_exempt(np.sort(self._near(before, after, unrest)))
        count, rooms = len(keys), self._exceptions.rooms(keys)
        times = np.empty(count)
        given = surface, rules, self._bulges
        trace_pairs(self._crew.ready, count, *given, keys, rooms, before, after, times)
        if rules.enabled[:-1, -1].any():
            keys = np.append(keys, np.empty(len(before), np.int64))
            times = np.append(times, np.empty(len(before)))
            trace_ground(*given, before, after, keys[count:], times[count:])
        hit = np.flatnonzero(times < CLEAR)
        return Hits(keys[hit], times[hit])

    def _near(self, before: Array, after: Array, unrest: float) -> Array:
        crew, count = self._crew.ready, len(after)
        margin = min(4 * unrest, _WIDEST_MARGIN * self._surface.spacing) if unrest < np.inf else 0.0
        moved, (exact, wide) = np.empty(count, np.bool_), np.empty((2, 2, count, 4), np.float32)
        given = before, after, self._reach, float(margin), self._margins, self._end
        if _follow(crew, count, *given, moved, exact, wide):
            self._search(wide, moved)
        found = self._listing
        found.size[0] = 0
        list_near(crew, len(self._candidates), self._surface, exact, self._candidates, found)
        return found.keys[: found.size[0]]

    def _search(self, points: Array, moved: Array) -> None:
        crew, bundles, surface, old = (
            self._crew.ready,
            self._bundles,
            self._surface,
            self._candidates,
        )
        fit(crew, bundles, points, moved, dirty := np.empty(len(bundles.body), np.bool_))
        leaves = np.flatnonzero(dirty & self._is_leaf)
        given = leaves, bundles, surface, self._rules.enabled, points, moved, dirty
        while True:
            found = self._listing
            found.size[0] = 0
            list_unmoved(crew, len(old), surface, moved, old, found)
            list_moved(crew, len(leaves), *given, found)
            if found.size[0] <= len(found.keys):
                break
            self._listing = found._replace(keys=np.empty(2 * found.size[0], np.int64))
        self._candidates = found.keys[: found.size[0]].copy()


@parallel(2048)
def _follow(
    chunk: Chunk,
    before: Array,
    after: Array,
    reach: Array,
    margin: float,
    margins: Array,
    end: Array,
    moved: Array,
    exact: Array,
    wide: Array,
) -> float:
    """Counts the vertices that leave their margins, and gives them a new one around their new end.

    `exact` gets the points of this motion, and `wide` those to search with.
    """
    count, origin = 0.0, row(before, 0)
    for v in range(chunk.first, chunk.last):
        moved[v] = not norm(subtract(row(after, v), row(end, v))) <= margins[v]
        if moved[v]:
            margins[v], count = margin, count + 1
            put(end, v, row(after, v))
        thicken(row(before, v), origin, reach[v], exact[0], v)
        thicken(row(after, v), origin, reach[v], exact[1], v)
        thicken(row(before, v), origin, reach[v] + margins[v], wide[0], v)
        thicken(row(end, v), origin, reach[v] + margins[v], wide[1], v)
    return count


def _shares_of_gaps(rules: Rules) -> Array:
    """By body, so that any two add up to their gap. One that keeps less from itself takes less."""
    gaps, own = (rules.distance * rules.enabled)[:-1, :-1], rules.distance.diagonal()[:-1]
    return np.asarray((gaps * own[:, None] / np.add.outer(own, own)).max(axis=1))
