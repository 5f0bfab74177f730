"""Locks that end with their process, however it ends."""

import contextlib
import errno
import shutil
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

from filelock import BaseFileLock, FileLock, SoftFileLock, Timeout

from pliant.errors import InputError
from pliant.formats import retrying

_SECONDS = 0.3  # Windows lets go of a killed process's lock a moment later.
# What a disk that has no locks answers. `FileLock` itself knows only the first.
_NO_LOCKS = (errno.ENOSYS, errno.ENOLCK, errno.ENOTSUP, errno.EOPNOTSUPP, errno.EINVAL)


@contextlib.contextmanager
def locked(path: Path, refusal: str) -> Iterator[None]:
    """Holds the lock file at `path`, or raises `InputError(refusal)` if another does."""
    lock: BaseFileLock = FileLock(path, thread_local=False, fallback_to_soft=False)
    try:
        lock.acquire(_SECONDS)
    except Timeout:
        raise InputError(refusal) from None
    except OSError as error:
        if error.errno not in _NO_LOCKS:
            raise
        lock = _marked(path.with_name(f"{path.name}-owner"), refusal)
    try:
        yield
    finally:
        files = {path, Path(lock.lock_file)}
        if sys.platform == "win32":  # It deletes a file only once nobody has it open.
            lock.release()
            retrying.tidy(files)
        else:
            retrying.tidy(files)
            lock.release()


def _marked(marker: Path, refusal: str) -> SoftFileLock:
    """Holds a file that names this process and its machine."""
    lock = SoftFileLock(marker, thread_local=False)
    if _is_abandoned(marker):
        lock.break_lock()
    try:
        lock.acquire(_SECONDS)
    except Timeout:
        raise InputError(f"{refusal} If it has ended, delete {marker}.") from None
    return lock


def _is_abandoned(marker: Path) -> bool:
    """Asks of a local copy: `SoftFileLock` takes over by a swap, which network drives lack."""
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as local:
        try:
            with SoftFileLock(shutil.copy(marker, local), timeout=_SECONDS):
                return True
        except OSError:  # There is no marker, or its process may be alive.
            return False


def busy(folder: Path) -> str:
    return f"{folder}: another bake is being written there. Wait for it, or cancel it."
