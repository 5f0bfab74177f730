"""The threads that a solver may use, and how many of them other programs leave room for."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from numbers import Integral
from typing import Any, TypeVar

from pliant.compute.cores import thread_count
from pliant.errors import InputError

_CROWDED_SHARE = 0.35  # Of the time spent waiting: beyond this, other programs hold the cores.
_HALVED_SECONDS = 1.0  # The team then halves, and doubles again each time that this passes.

T = TypeVar("T")
R = TypeVar("R")


@cache
def _pool(workers: int) -> ThreadPoolExecutor:
    return ThreadPoolExecutor(workers, thread_name_prefix="pliant")


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_pool.cache_clear)


class Team:
    def __init__(self, threads: int | None = None) -> None:
        if threads is not None and not (isinstance(threads, Integral) and threads >= 0):
            raise InputError(f"threads is {threads!r}, but must be a whole number, or 0 for all.")
        self.threads = threads or thread_count()
        self._waiting = 0.0  # A moving average of the share of time spent waiting.
        self._allowed, self._halved_until = self.threads, 0.0

    def members(self, useful: int, now: float) -> int:
        """How many of so many threads to use."""
        if self._allowed < self.threads and now >= self._halved_until:
            self._allowed = min(2 * self._allowed, self.threads)
            self._halved_until = now + _HALVED_SECONDS
        return max(1, min(self._allowed, useful))

    def start(self, function: Callable[..., Any], *args: Any) -> None:
        """On another thread, as soon as one is free."""
        _pool(self.threads - 1).submit(function, *args)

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

    def note(self, waiting: float, members: int, now: float) -> None:
        """Is told the share of some time that was spent waiting for the others."""
        self._waiting += 0.3 * (waiting - self._waiting)
        if self._waiting > _CROWDED_SHARE:
            self._waiting, self._allowed = 0.7 * _CROWDED_SHARE, members // 2
            self._halved_until = now + _HALVED_SECONDS
