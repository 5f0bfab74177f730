"""The on-disk cache of compiled kernels.

Numba's own cache notices edits only to the file that holds a kernel, and so runs old code after a
change to maths in another. Here a module's kernels are filed under a digest of its source and of
all the source that it imports from this package. Kernels that were shipped are filed in the same
way, and come first.
"""

from __future__ import annotations

import contextlib
import hashlib
import os
import pickle
import re
import shutil
import sys
import time
from functools import cache
from pathlib import Path
from typing import Any

import numba
from numba.core import caching

from pliant.compute import claims, host, shipped

_SOURCE_ROOT = Path(__file__).parents[2]
_IMPORT = re.compile(r"^from (pliant[\w.]*) import (\([^)]*\)|.*)", re.MULTILINE)
_ENTRY = re.compile(r"(\w+)-[0-9a-f]{20}")
_KEPT_FOR_EACH_MODULE = 6
_KEPT_FOR_SECONDS = 90 * 24 * 3600


def cache_folder() -> Path:
    """`PLIANT_CACHE_DIR`, or else the platform's folder for a user's caches."""
    if chosen := os.environ.get("PLIANT_CACHE_DIR"):
        return Path(chosen)
    if sys.platform == "win32":
        base = os.environ.get("LOCALAPPDATA") or "~/AppData/Local"
    elif sys.platform == "darwin":
        base = "~/Library/Caches"
    else:
        base = os.environ.get("XDG_CACHE_HOME") or "~/.cache"
    return Path(os.path.expanduser(base), "pliant")  # noqa: PTH111  Path's raises with no home.


@cache
def _read(file: Path) -> tuple[str, list[Path]]:
    """A file's text, and the files of this package that it imports."""
    text = file.read_text(encoding="utf-8")
    imported = []
    for module, names in _IMPORT.findall(text):
        stem = _SOURCE_ROOT.joinpath(*module.split("."))
        imported += [
            stem.with_suffix(".py"),
            *(stem / f"{n}.py" for n in re.findall(r"\w+", names)),
        ]
    return text, [path for path in imported if path.is_file()]


@cache
def source_digest(file: Path) -> str:
    files = [file]
    for known in files:
        files += [path for path in dict.fromkeys(_read(known)[1]) if path not in files]
    parts = [sys.implementation.cache_tag, numba.__version__, *(_read(path)[0] for path in files)]
    return hashlib.sha256("\0".join(parts).encode()).hexdigest()[:20]


def prune(folder: Path) -> None:
    """Deletes entries that have long gone unused, and all but the latest few of each module."""
    entries = [path for path in folder.iterdir() if _ENTRY.fullmatch(path.name)]
    seen: list[str] = []
    for used, path in sorted(((path.stat().st_mtime, path) for path in entries), reverse=True):
        seen.append(module := path.name.partition("-")[0])
        if seen.count(module) > _KEPT_FOR_EACH_MODULE or time.time() - used > _KEPT_FOR_SECONDS:
            shutil.rmtree(path, ignore_errors=True)


class _Locator(caching._CacheLocator):
    def __init__(self, file: Path) -> None:
        self._py_file = str(file)
        self._path = cache_folder() / "kernels" / f"{file.stem}-{source_digest(file)}"

    @classmethod
    def from_function(cls, _function: Any, file: str) -> _Locator:
        return cls(Path(file))

    def get_cache_path(self) -> str:
        return str(self._path)

    def get_source_stamp(self) -> int:
        return 0  # The folder's name already says which source this is.

    def get_disambiguator(self) -> str:
        return "0"


class _Files(caching.CompileResultCacheImpl):
    _locator_classes = (_Locator,)


class KernelCache(caching.FunctionCache):
    """A cache that is unreadable, damaged or read-only costs a compile, never the run."""

    _impl_class = _Files

    def _index_key(self, signature: Any, codegen: Any) -> Any:
        """Without the closure, which may not pickle. Kernels made by a factory differ in name."""
        return signature, codegen.magic_tuple(), host.FLOAT32_LANES

    @property
    def _claim(self) -> Path:
        return Path(self.cache_path, f"{self._impl.filename_base}.lock")

    def is_taken(self) -> bool:
        """Whether another process is compiling it."""
        return claims.is_taken(self._claim)

    def load_overload(self, signature: Any, context: Any) -> Any:
        if (compiled := self._shipped(signature, context)) is not None:
            return compiled
        compiled = self._stored(signature, context)
        if compiled is None and claims.is_sharing():
            claims.claim(self._claim)
            compiled = self._stored(signature, context)
        if compiled is not None and claims.is_sharing():
            claims.release(self._claim)
        return compiled

    def entry_name(self, signature: Any) -> str:
        """In an archive of shipped kernels."""
        kernel = f"{Path(self.cache_path).name}/{self._impl.filename_base}"
        return shipped.entry_name(kernel, signature)

    def _shipped(self, signature: Any, context: Any) -> Any:
        if host.SHIPPED is None:
            return None
        try:
            payload = pickle.loads(host.SHIPPED.read(self.entry_name(signature)))
            context.refresh()
            return self._impl.rebuild(context, payload)
        except Exception:  # It is missing, or fails its checksum.
            return None

    def _stored(self, signature: Any, context: Any) -> Any:
        try:
            compiled = super().load_overload(signature, context)
        except Exception:  # A damaged entry can raise anything while it is unpickled.
            compiled = None
            with contextlib.suppress(OSError):
                self.flush()
        with contextlib.suppress(OSError):
            os.utime(self.cache_path)
        return compiled

    def save_overload(self, signature: Any, compiled: Any) -> None:
        # Saving reads the index, which another version may have filled with classes of its own.
        with contextlib.suppress(Exception):
            super().save_overload(signature, compiled)
            prune(Path(self.cache_path).parent)
        claims.release(self._claim)
