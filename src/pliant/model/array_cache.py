"""Keeps arrays that are slow to work out, in memory and in the user's cache folder.

A shelf that is damaged or cannot be written costs only the time to work them out again.
"""

import contextlib
import os
import threading
from collections.abc import Callable
from pathlib import Path

import numpy as np

from pliant.arrays import Array
from pliant.compute.cache import cache_folder
from pliant.errors import InputError
from pliant.formats.files import replacing

Arrays = dict[str, Array]


class ArrayCache:
    """Beyond either limit, which are in bytes, what has gone unused for longest is dropped."""

    def __init__(self, name: str, *, most_in_memory: int, most_on_disk: int) -> None:
        self._name, self._most_in_memory, self._most_on_disk = name, most_in_memory, most_on_disk
        self._kept: dict[str, Arrays] = {}
        self._lock = threading.Lock()

    def fetch(self, key: str, build: Callable[[], Arrays], *, on_disk: bool) -> Arrays:
        """The arrays are shared, and so read-only."""
        path = cache_folder() / self._name / f"{key}.npz"
        arrays = self._kept.get(key) or (_read(path) if on_disk else None)
        if not arrays:
            arrays = build()
            if on_disk:
                self._write(path, arrays)
        for array in arrays.values():
            array.flags.writeable = False
        self._remember(key, arrays)
        return arrays

    def _remember(self, key: str, arrays: Arrays) -> None:
        with self._lock:
            self._kept.pop(key, None)
            self._kept[key], total = arrays, 0
            for other in reversed(list(self._kept)):
                total += sum(array.nbytes for array in self._kept[other].values())
                if total > self._most_in_memory:
                    del self._kept[other]

    def _write(self, path: Path, arrays: Arrays) -> None:
        with contextlib.suppress(OSError, InputError):
            with replacing(path) as scratch:
                np.savez(scratch, **arrays, layout=_layout(arrays))
            files, total = {file: file.stat() for file in path.parent.glob("*.npz")}, 0
            for file in sorted(files, key=lambda file: -files[file].st_mtime_ns):
                total += files[file].st_size
                if total > self._most_on_disk:
                    file.unlink()


def _layout(arrays: Arrays) -> str:
    return repr([(name, array.dtype.str, array.shape) for name, array in arrays.items()])


def _read(path: Path) -> Arrays | None:
    try:
        with path.open("rb") as file, np.load(file, allow_pickle=False) as archive:
            arrays = {name: archive[name] for name in archive.files}
        # The archive's own checksums miss a lost entry, and a header that shortens its array.
        if str(arrays.pop("layout")) != _layout(arrays):
            return None
    except Exception:  # A damaged archive can raise nearly anything.
        return None
    with contextlib.suppress(OSError):
        os.utime(path)
    return arrays
