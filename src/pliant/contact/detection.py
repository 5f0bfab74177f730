"""Collision detection from end to end, shared among threads."""

from collections.abc import Callable, Iterator
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from pliant.arrays import Array
from pliant.compute.team import Team
from pliant.contact.broad_phase import Tree, facet_pairs, refit
from pliant.contact.narrow_phase import CLEAR, feature_pairs, trace_ground, trace_pairs
from pliant.contact.pairs import Rules
from pliant.contact.surface import Surface

T = TypeVar("T")
_NODES_A_TASK = 1024
_PAIRS_AT_ONCE = 1 << 14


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
        slots = np.empty((2 * _PAIRS_AT_ONCE, 2), np.int32)
        while (count := facet_pairs(tree, surface, rules.enabled, *span, slots)) > len(slots):
            slots = np.empty((count, 2), np.int32)
        keys, results = np.empty(15 * min(count, _PAIRS_AT_ONCE), np.int64), []
        for first in range(0, count, _PAIRS_AT_ONCE):
            batch = slots[first : min(first + _PAIRS_AT_ONCE, count)]
            results.append(function(batch, keys[: feature_pairs(tree, surface, batch, keys)]))
        return results

    if rules.enabled[:-1, :-1].any():
        spans = list(pairwise([*range(0, len(tree.body), _NODES_A_TASK), len(tree.body)]))
        for results in team.map(task, spans):
            yield from results


def detect(tree: Tree, surface: Surface, rules: Rules, before: Array, after: Array, team: Team) -> Hits:
    def trace(_slots: Array, keys: Array) -> tuple[Array, Array]:
        trace_pairs(surface, rules, keys, before, after, times := np.empty(len(keys)))
        return keys[times < CLEAR], times[times < CLEAR]

    refit(tree, surface, before, after, float(rules.distance.max()))
    keys, times = np.empty(len(before), np.int64), np.empty(len(before))
    trace_ground(surface, rules, before, after, keys, times)
    found = [(keys[times < CLEAR], times[times < CLEAR]), *over_pairs(tree, surface, rules, team, trace)]
    keys, times = map(np.concatenate, zip(*found, strict=True))
    order = np.argsort(keys)
    return Hits(keys[order], times[order])
