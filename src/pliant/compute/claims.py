"""Lets processes that need the same kernels share the compiling. Each kernel has a lock file."""

from __future__ import annotations

import contextlib
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from filelock import BaseFileLock

_POLL_SECONDS, _PATIENCE = 0.02, 180.0  # A compile that has failed would keep its claim.
_on_claim: Callable[[], None] | None = None
_held: dict[Path, BaseFileLock] = {}


@contextlib.contextmanager
def sharing(on_claim: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Within it, this process claims each kernel that is not in the cache, and calls `on_claim`."""
    global _on_claim
    _on_claim = on_claim
    try:
        yield
    finally:
        _on_claim = None
        for path in [*_held]:
            release(path)


def is_sharing() -> bool:
    return _on_claim is not None


def _lock(path: Path) -> BaseFileLock:
    from filelock import FileLock  # It is slow to import.

    return FileLock(path, thread_local=False, fallback_to_soft=False)


def claim(path: Path) -> None:
    """Waits for any process that has it. Where nothing can be locked, each compiles for itself."""
    if _on_claim and path not in _held:
        _on_claim()
        with contextlib.suppress(OSError):
            _held[path] = _lock(path).acquire(_PATIENCE, _POLL_SECONDS).lock


def is_taken(path: Path) -> bool:
    try:
        if _on_claim:
            with _lock(path).acquire(blocking=False):
                pass
    except OSError as error:
        return isinstance(error, TimeoutError)
    return False


def release(path: Path) -> None:
    if lock := _held.pop(path, None):
        lock.release()
