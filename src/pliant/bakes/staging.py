"""Builds a bake out of sight and publishes it in one step."""

import contextlib
import json
import os
import secrets
import shutil
from pathlib import Path
from typing import Any

from pliant.bakes import manifest
from pliant.errors import InputError, about

_PREFIX = ".partial-"


def check_target(folder: Path) -> None:
    """A bake may go to a new folder, an empty one, or one that holds a bake."""
    with about(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError("this is a file. Give a folder for the bake.")
        if (folder / manifest.NAME).exists():
            manifest.read_manifest(folder)
        elif folder.exists() and any(not path.name.startswith(".") for path in folder.iterdir()):
            raise InputError(
                "the folder holds other files and no bake. Give a new or empty folder."
            )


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
        for name in (*self._files, manifest.NAME):
            (self.folder / name).replace(target / name)
        for path in target.iterdir():
            if manifest.DATA_FILE.fullmatch(path.name) and path.name not in self._files:
                with contextlib.suppress(OSError):  # Windows keeps a file that is being played.
                    path.unlink()

    def discard(self) -> None:
        shutil.rmtree(self.folder, ignore_errors=True)


def _flush(path: Path) -> None:
    with path.open("r+b") as file:
        os.fsync(file.fileno())
