"""Locks that the system lets go of when their process ends, however it ends."""

import contextlib
import errno
import os
import sys
from collections.abc import Iterator
from pathlib import Path

from pliant.errors import InputError

_HELD = (errno.EAGAIN, errno.EACCES, errno.EDEADLK)

if sys.platform == "win32":
    import msvcrt

    def _take(descriptor: int) -> None:
        msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)

else:
    import fcntl

    def _take(descriptor: int) -> None:
        fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)


@contextlib.contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Holds the lock file at `path`, or raises `InputError(refusal)` if another does."""
    while True:
        descriptor = os.open(path, os.O_RDWR | os.O_CREAT | getattr(os, "O_NOFOLLOW", 0), 0o666)
        try:
            _take(descriptor)
        except OSError as error:
            if error.errno in _HELD:  # Any other means a network drive that has no locks.
                os.close(descriptor)
                raise InputError(refusal) from None
        with contextlib.suppress(FileNotFoundError):  # Its last holder may just have deleted it.
            if os.path.samestat(os.fstat(descriptor), path.stat()):
                break
        os.close(descriptor)
    try:
        yield
    finally:
        if sys.platform == "win32":  # It deletes a file only once nobody has it open.
            os.close(descriptor)
        with contextlib.suppress(OSError):
            path.unlink()
        if sys.platform != "win32":
            os.close(descriptor)


def busy(folder: Path) -> str:
    return f"{folder}: another bake is being written there. Wait for it, or cancel it."
