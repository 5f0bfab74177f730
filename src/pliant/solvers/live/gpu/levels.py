"""Sorts jobs into levels, within which no two share a node and so all can run at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.gpu.primitives import threads
from pliant.compute.jit import kernel
from pliant.compute.programs import Turn

WIDE, CREW = 64, 256  # Threads in each of many workgroups, and in one that works alone.


class Levels(NamedTuple):
    jobs: Array
    starts: Array  # By level, its first job; then the total.
    firsts: Array  # By owner, its first level; then the total.

    @staticmethod
    def of(jobs: Array, owners: Array, levels: Array, count: int) -> Levels:
        """Each job has one of `count` owners, and a level within that."""
        order = np.lexsort((levels, owners))
        owners, levels = owners[order], levels[order]
        starts = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(levels, prepend=-1))
        firsts = np.searchsorted(owners[starts], arange(count + 1))
        return Levels(jobs[order], np.append(starts, len(jobs)), firsts)


def spread(turn: Turn, first: int, last: int) -> range:
    """A thread's share of a range, where many workgroups run."""
    return range(first + threads() * turn.task + turn.member, last, threads() * turn.tasks)


def shared(turn: Turn, first: int, last: int) -> range:
    """A thread's share of a range that is its workgroup's."""
    return range(first + turn.member, last, threads())


def in_order(nodes: Array, owners: Array) -> Array:
    """The fewest levels that give the same result as running each owner's jobs one by one."""
    levels, size = np.zeros(len(nodes), np.int64), int(nodes.max(initial=0)) + 1
    _follow(nodes.astype(np.int64), owners, np.full((size, 2), -1, np.int64), levels)
    return levels


@kernel
def _follow(nodes: Array, owners: Array, latest: Array, levels: Array) -> None:
    for job in range(len(nodes)):
        for node in nodes[job]:
            if latest[node, 0] == owners[job]:
                levels[job] = max(levels[job], latest[node, 1] + 1)
        for node in nodes[job]:
            latest[node, 0], latest[node, 1] = owners[job], levels[job]


def in_any_order(nodes: Array) -> Array:
    """Greedy colouring, which takes fewer levels."""
    levels, size = np.full(len(nodes), -1, np.int64), int(nodes.max(initial=0)) + 1
    _colour(nodes.astype(np.int64), np.full(size, -1, np.int64), arange(len(nodes)), levels)
    return levels


@kernel
def _colour(nodes: Array, used: Array, waiting: Array, levels: Array) -> None:
    level, count = 0, len(waiting)
    while count:
        left = 0
        for job in waiting[:count]:
            free = True
            for node in nodes[job]:
                free &= used[node] != level
            if free:
                levels[job] = level
                for node in nodes[job]:
                    used[node] = level
            else:
                waiting[left] = job
                left += 1
        level, count = level + 1, left
