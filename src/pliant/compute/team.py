"""Threads that share the phases of one kernel call.

Every member runs the same kernel and walks the same numbered phases:

    task = claim(board, member, phase)
    while task >= 0:
        ...  # Its share of the work, as one of `tasks(board)`.
        task = claim(board, member, phase)
    wait(board, member, phase)

A member does its own tasks first, which keeps its data in its core's cache, and then takes over
those of others. A phase ends when its tasks are done, not when every member has arrived, so a
thread that starts late or loses its core between tasks holds nobody up. The tasks of a phase must
be independent; results then do not depend on the number of threads.
"""

from __future__ import annotations

import os
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

import numpy as np

from pliant.arrays import Array
from pliant.compute.cores import thread_count
from pliant.compute.jit import helper
from pliant.compute.native import (
    atomic_add,
    atomic_advance,
    atomic_load,
    nanoseconds,
    pause,
    yield_thread,
)
from pliant.errors import InputError

# The board is an array of counters, spaced so that no two share a cache line.
_LINE = 16
_MEMBERS, _DONE, _WAITED, _SEATS = 0, _LINE, 2 * _LINE, 3 * _LINE
_UNREPORTED = _LINE // 2  # Within a member's seat, after its next ticket.
_TASKS_EACH = 4
_SPINS = 800  # Of 20 to 50 ns each.

_CROWDED_SHARE = 0.35  # Of a call spent waiting: beyond this, other programs hold the cores.
_HALVED_SECONDS = 1.0  # The team then halves, and doubles again each time that this passes.

T = TypeVar("T")
R = TypeVar("R")


@helper
def claim(board: Array, member: int, phase: int) -> int:
    """The next task of this phase, or -1 when all are taken."""
    members = board[_MEMBERS]
    for turn in range(members):
        owner = (member + turn) % members
        while True:
            ticket = atomic_load(board, _SEATS + owner * _LINE)
            if ticket >= (phase + 1) * _TASKS_EACH:
                break
            if atomic_advance(board, _SEATS + owner * _LINE, ticket):
                board[_SEATS + member * _LINE + _UNREPORTED] += 1
                return int(owner * _TASKS_EACH + ticket % _TASKS_EACH)
        _report(board, member)
    return -1


@helper
def _report(board: Array, member: int) -> None:
    slot = _SEATS + member * _LINE + _UNREPORTED
    if board[slot]:
        atomic_add(board, _DONE, board[slot])
        board[slot] = 0


@helper
def tasks(board: Array) -> int:
    """In each phase."""
    return int(board[_MEMBERS] * _TASKS_EACH)


@helper
def wait(board: Array, member: int, phase: int) -> None:
    """Returns once every task of the phase is done: spins briefly, then gives up the core."""
    goal = (phase + 1) * tasks(board)
    for _ in range(_SPINS):
        if atomic_load(board, _DONE) >= goal:
            return
        pause()
    began = nanoseconds()
    while atomic_load(board, _DONE) < goal:
        yield_thread()
    if member == 0:
        board[_WAITED] += nanoseconds() - began


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, thread_name_prefix="pliant")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


class Team:
    """Runs kernels on several threads, and on fewer while other programs hold the cores."""

    def __init__(self, threads: int | None = None) -> None:
        if threads is not None and not (isinstance(threads, Integral) and threads >= 0):
            raise InputError(f"threads is {threads!r}, but must be a whole number, or 0 for all.")
        self.threads = threads or thread_count()
        self._waiting = 0.0  # A moving average of the share of a call spent waiting.
        self._allowed, self._halved_until = self.threads, 0.0

    def run(self, kernel: Callable[..., Any], useful: int, *args: Any) -> Any:
        """Calls `kernel(board, member, *args)` on up to `useful` threads, the caller's included."""
        began = time.perf_counter()
        if self._allowed < self.threads and began >= self._halved_until:
            self._allowed = min(2 * self._allowed, self.threads)
            self._halved_until = began + _HALVED_SECONDS
        members = max(1, min(self._allowed, useful))
        board = np.zeros(_SEATS + members * _LINE, np.int64)
        board[_MEMBERS] = members
        for member in range(1, members):
            _pool(self.threads - 1).submit(kernel, board, member, *args)
        result = kernel(board, 0, *args)
        if members > 1:
            ended = time.perf_counter()
            self._note(1e-9 * board[_WAITED] / (ended - began), members, ended)
        return result

    def map(self, function: Callable[[T], R], items: Sequence[T]) -> Iterator[R]:
        """Results in order, each as soon as it is ready. The caller's thread works too."""
        futures = (
            [_pool(self.threads - 1).submit(function, item) for item in items[1:]]
            if self.threads > 1
            else []
        )
        if not futures:
            yield from map(function, items)
            return
        yield function(items[0])
        done: dict[int, R] = {}
        for index, future in enumerate(futures):
            for later in range(index, len(futures)):  # Rather than wait, take what is not begun.
                if index in done or future.done():
                    break
                if later not in done and futures[later].cancel():
                    done[later] = function(items[later + 1])
            yield done.pop(index) if index in done else future.result()

    def _note(self, waiting: float, members: int, now: float) -> None:
        self._waiting += 0.3 * (waiting - self._waiting)
        if self._waiting > _CROWDED_SHARE:
            self._waiting, self._allowed = 0.7 * _CROWDED_SHARE, members // 2
            self._halved_until = now + _HALVED_SECONDS
