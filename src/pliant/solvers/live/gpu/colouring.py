"""Sorts jobs into colours, within which no two share a node and so all can run at once."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int64, arange
from pliant.compute.gpu.primitives import threads
from pliant.compute.jit import kernel
from pliant.compute.programs import Turn

WIDE, CREW = 64, 256  # Threads in each of many workgroups, and in one that works alone.


class Colouring(NamedTuple):
    jobs: Int64
    starts: Int64  # By colour, its first job; then the total.
    firsts: Int64  # By owner, its first colour; then the total.

    @staticmethod
    def of(jobs: Array, owners: Array, colours: Array, count: int) -> Colouring:
        """Each job has one of `count` owners, and a colour within that."""
        order = np.lexsort((colours, owners))
        owners, colours = owners[order], colours[order]
        starts = np.flatnonzero(np.diff(owners, prepend=-1) | np.diff(colours, prepend=-1))
        firsts = np.searchsorted(owners[starts], arange(count + 1))
        return Colouring(jobs[order], np.append(starts, len(jobs)), firsts)


def spread(turn: Turn, first: int, last: int) -> range:
    """A thread's share of a range, where many workgroups run."""
    return range(first + threads() * turn.task + turn.member, last, threads() * turn.tasks)


def shared(turn: Turn, first: int, last: int) -> range:
    """A thread's share of a range that is its workgroup's."""
    return range(first + turn.member, last, threads())


def in_order(nodes: Array, owners: Array) -> Array:
    """The fewest colours that give the same result as running each owner's jobs one by one."""
    colours, size = np.zeros(len(nodes), np.int64), int(nodes.max(initial=0)) + 1
    _follow(nodes.astype(np.int64), owners, np.full((size, 2), -1, np.int64), colours)
    return colours


@kernel
def _follow(nodes: Array, owners: Array, latest: Array, colours: Array) -> None:
    for job in range(len(nodes)):
        for node in nodes[job]:
            if latest[node, 0] == owners[job]:
                colours[job] = max(colours[job], latest[node, 1] + 1)
        for node in nodes[job]:
            latest[node, 0], latest[node, 1] = owners[job], colours[job]


def in_any_order(nodes: Array) -> Array:
    """Greedy colouring, which takes fewer colours."""
    colours, size = np.full(len(nodes), -1, np.int64), int(nodes.max(initial=0)) + 1
    _colour(nodes.astype(np.int64), np.full(size, -1, np.int64), arange(len(nodes)), colours)
    return colours


@kernel
def _colour(nodes: Array, used: Array, waiting: Array, colours: Array) -> None:
    colour, count = 0, len(waiting)
    while count:
        left = 0
        for job in waiting[:count]:
            free = True
            for node in nodes[job]:
                free &= used[node] != colour
            if free:
                colours[job] = colour
                for node in nodes[job]:
                    used[node] = colour
            else:
                waiting[left] = job
                left += 1
        colour, count = colour + 1, left
