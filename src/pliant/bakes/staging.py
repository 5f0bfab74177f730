"""Builds a bake out of sight and publishes it in one step."""

import contextlib
import json
import os
import secrets
import shutil
from collections.abc import Container
from pathlib import Path
from typing import Any

from pliant.bakes import manifest
from pliant.errors import InputError, about

UNFINISHED = "unfinished"  # The subfolder for a failed solve that must not displace a bake.
_PREFIX = ".partial-"


def check_target(folder: Path) -> None:
    """A bake may go to a new folder, an empty one, or one that holds a bake."""
    with about(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError("this is a file. Give a folder for the bake.")
        if (folder / manifest.NAME).exists():
            manifest.read_manifest(folder)
        elif folder.exists() and not all(map(_ignorable, folder.iterdir())):
            raise InputError(
                "the folder holds other files and no bake. Give a new or empty folder."
            )


def _ignorable(path: Path) -> bool:
    """A hidden file, a file browser's own, or data from a bake that was killed as it published."""
    browsers = path.name.lower() in ("desktop.ini", "thumbs.db")
    return path.name.startswith(".") or browsers or bool(manifest.DATA_FILE.fullmatch(path.name))


class Staging:
    """A hidden folder on the same disk as the target. Until `publish`, the target is untouched."""

    def __init__(self, target: Path) -> None:
        nearest = next(path for path in (target, *target.absolute().parents) if path.exists())
        self.folder = nearest / f"{_PREFIX}{secrets.token_hex(4)}"
        self.folder.mkdir()
        self._files: dict[str, dict[str, Any]] = {}

    def seal(self, path: Path, role: str) -> str:
        """Names a finished data file by its checksum, and returns that name."""
        _flush(path)
        digest = manifest.checksum(path)
        name = f"{role}-{digest[:16]}{path.suffix}"
        self._files[name] = {"bytes": path.stat().st_size, "sha256": digest}
        path.replace(self.folder / name)
        return name

    def publish(self, target: Path, contents: dict[str, Any]) -> None:
        """The manifest moves last, so a folder that held a bake always holds a whole one."""
        document = {
            "format": manifest.FORMAT,
            "version": manifest.VERSION,
            **contents,
            "files": self._files,
        }
        (self.folder / manifest.NAME).write_text(json.dumps(document, indent=1), encoding="utf-8")
        _flush(self.folder / manifest.NAME)
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            self.folder.rename(target)
            return
        added = [name for name in self._files if not (target / name).exists()]
        try:
            for name in (*self._files, manifest.NAME):
                (self.folder / name).replace(target / name)
        finally:
            if (self.folder / manifest.NAME).exists():
                for name in added:
                    (target / name).unlink(missing_ok=True)
        _delete_data(target, keep=self._files)
        with contextlib.suppress(InputError, OSError):
            if manifest.read_manifest(target / UNFINISHED).get("failure"):
                (target / UNFINISHED / manifest.NAME).unlink()
                _delete_data(target / UNFINISHED, keep=())
                (target / UNFINISHED).rmdir()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _delete_data(folder: Path, keep: Container[str]) -> None:
    for path in folder.iterdir():
        if manifest.DATA_FILE.fullmatch(path.name) and path.name not in keep:
            with contextlib.suppress(OSError):  # Windows keeps a file that is being played.
                path.unlink()


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
