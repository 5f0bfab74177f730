"""Other programs that hold files, and disks that lock badly."""

import contextlib
import errno
import os
import sys
from itertools import count
from pathlib import Path


class Scanner:
    """Has a file open just as it is renamed, replaced or deleted, and lets go after one try.

    On Windows that is a real handle. Elsewhere a handle stops nothing, so the error is made up.
    So it is for a folder, which Wine, unlike Windows, renames while a file in it is open.
    """

    def __init__(self, monkeypatch, folder):
        self.folder, self.refused, self._last = folder, [], set()
        self.keeps = lambda _path: False  # The files that it never lets go of.
        for name in ("replace", "rename", "unlink"):
            monkeypatch.setattr(os, name, self._scanning(getattr(os, name)))

    def _scanning(self, change):
        def changed(*arguments, **options):
            paths = tuple(map(Path, arguments))
            inside = [each for path in paths for each in (path, *path.glob("*"))]
            files = [p for p in inside if p.is_file() and p.is_relative_to(self.folder)]
            files = [path for path in files if "lock" not in path.name]
            if not files or (paths in self._last and not any(map(self.keeps, paths))):
                self._last.discard(paths)
                return change(*arguments, **options)
            self._last.add(paths)
            self.refused.append(paths[-1].name)
            if sys.platform != "win32" or paths[0].is_dir():
                raise PermissionError(errno.EACCES, "It is in use", str(paths[0]))
            with files[-1].open("rb"):
                change(*arguments, **options)
            raise AssertionError(f"Windows changed {files[-1]} while it was open")

        return changed


def refuse_locks(code, patch=setattr):
    """As a network drive that has no locks, nor the swap of two names that local disks have."""
    import filelock

    def refuse(*_):
        raise OSError(code, os.strerror(code))

    if sys.platform == "win32":
        patch(filelock._native._windows, "lock_fd_nonblocking", refuse)
        return
    import fcntl

    from filelock._soft._exclusive import _recovery

    swap = _recovery.exchange_names
    patch(fcntl, "flock", refuse)
    patch(_recovery, "exchange_names", lambda a, b: "share" not in Path(b).parts and swap(a, b))


def shuffle_file_ids(patch=setattr):
    """As a share that gives a lock file another ID each time that it is asked by name."""
    numbers = count(1)

    def shuffled(look):
        def looked(path, **options):
            status = look(path, **options)
            with contextlib.suppress(TypeError):
                if "share" in Path(path).parts and Path(path).name.startswith(".pliant-lock"):
                    number = next(numbers)
                    assert number < 10_000, "it spins"
                    times = {name: getattr(status, name) for name in dir(status) if "time" in name}
                    return os.stat_result((status[0], number, *status[2:]), times)
            return status

        return looked

    for name in ("stat", "lstat"):
        patch(os, name, shuffled(getattr(os, name)))
