"""Renames, deletes and opens files that another program may be holding for a moment.

On Windows and on its shares, a virus scanner, an indexer or a player that has a file open makes
all three fail. A background render loads this file by its path, so it imports only the standard
library.
"""

import contextlib
import errno
import shutil
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any, TypeVar

SECONDS = 10.0  # A scanner reads a large file for several.
TIDYING_SECONDS = 1.0  # For what can be left until another time.
_FIRST_PAUSE, _LONGEST_PAUSE = 0.002, 0.2

T = TypeVar("T")


def is_held(error: OSError) -> bool:
    """Windows reports a file in use just as it does one that is forbidden."""
    return isinstance(error, PermissionError) or error.errno == errno.EBUSY


def patiently(action: Callable[[], T], seconds: float | None = None) -> T:
    """Only the pauses count toward `seconds`, so a slow share gets as many tries as a disk."""
    left, pause = SECONDS if seconds is None else seconds, _FIRST_PAUSE
    while True:
        try:
            return action()
        except OSError as error:
            if not is_held(error) or left <= 0:
                raise
        time.sleep(pause)
        left, pause = left - pause, min(2 * pause, _LONGEST_PAUSE)


def opened(path: Path, mode: str) -> Any:
    return patiently(lambda: path.open(mode))


def replace(source: Path, target: Path) -> Path:
    return patiently(lambda: source.replace(target))


def delete(path: Path) -> None:
    patiently(lambda: path.unlink(missing_ok=True))


def tidy(paths: Iterable[Path], remove: Callable[[Path], object] = Path.unlink) -> None:
    """Deletes what it can. One short wait serves them all."""
    left = list(paths)

    def sweep() -> None:
        held = {}
        for path in left:
            try:
                remove(path)
            except OSError as error:
                if is_held(error):
                    held[path] = error
        left[:] = held
        if held:
            raise held[left[0]]

    with contextlib.suppress(OSError):
        patiently(sweep, TIDYING_SECONDS)


def tidy_tree(folder: Path) -> None:
    tidy([folder], shutil.rmtree)
    shutil.rmtree(folder, ignore_errors=True)  # All but what is still held.
