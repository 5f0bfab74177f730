"""Reads a bake."""

from __future__ import annotations

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.bakes import manifest
from pliant.errors import InputError, about
from pliant.formats import pc2
from pliant.geometry.embedding import Embedding
from pliant.scene.settings import suggestion


class Bake:
    """A simulation on disk. Frames are read as they are asked for."""

    def __init__(self, folder: Path) -> None:
        self.folder = folder
        self._rest: dict[str, tuple[Embedding, Array]] = {}
        with self._reading():
            self.manifest = manifest.read_manifest(folder)
            first, last = self.manifest["frames"]
            self.frames = range(first, last + 1)
            settings = self.manifest["settings"]
            self.fps = float(settings["fps"])
            self.ground = float(settings["ground_height"]) if settings["ground"] else None
            self.messages: list[str] = list(self.manifest["messages"])
            self._entries = {entry["name"]: entry for entry in self.manifest["bodies"]}
            self.bodies: list[str] = list(self._entries)
            if not (self.fps > 0 and self.bodies):
                raise ValueError
            for entry in self._entries.values():
                size = self._file(entry, "nodes").stat().st_size
                if size != pc2.file_size(entry["nodes"], entry["samples"]):
                    raise InputError(
                        f"{entry['files']['nodes']} is cut off or damaged. Bake again."
                    )
                if entry["samples"] not in (1, len(self.frames)) or not self.frames:
                    raise ValueError

    @contextmanager
    def _reading(self) -> Iterator[None]:
        with about(self.folder):
            try:
                yield
            except InputError:
                raise
            except OSError as error:
                name = Path(error.filename or "a file").name
                raise InputError(f"{name} cannot be read ({error.strerror}). Bake again.") from None
            except (KeyError, TypeError, ValueError, IndexError):
                raise InputError(f"{manifest.NAME} does not match the files. Bake again.") from None

    def _entry(self, name: str) -> Any:
        if name not in self._entries:
            raise InputError(f'the bake has no body "{name}". {suggestion(str(name), self.bodies)}')
        return self._entries[name]

    def _file(self, entry: Any, role: str) -> Path:
        if not manifest.DATA_FILE.fullmatch(name := entry["files"][role]):
            raise ValueError
        return Path(self.folder, name)

    def _checked_file(self, entry: Any, role: str) -> Path:
        path = self._file(entry, role)
        if manifest.checksum(path) != self.manifest["files"][path.name]["sha256"]:
            raise InputError(f"{path.name} is damaged. Bake again.")
        return path

    def _array(self, entry: Any, role: str) -> Array:
        return np.asarray(np.load(self._checked_file(entry, role), allow_pickle=False))

    def _rest_data(self, name: str) -> tuple[Embedding, Array]:
        if name not in self._rest:
            with self._reading():
                entry = self._entry(name)
                carriers, weights, triangles = (
                    self._array(entry, r) for r in ("carriers", "weights", "triangles")
                )
                # Kernels check no index.
                if carriers.shape != weights.shape or carriers.shape[1:] != (4,):
                    raise ValueError
                for indices, count in ((carriers, entry["nodes"]), (triangles, len(carriers))):
                    if ((indices < 0) | (indices >= count)).any():
                        raise ValueError
                self._rest[name] = Embedding(carriers, weights), triangles
        return self._rest[name]

    def nodes(self, name: str, frame: int) -> Array:
        """The simulated points that carry a body, shape (nodes, 3)."""
        with self._reading():
            entry = self._entry(name)
            if frame not in self.frames:
                raise InputError(
                    f"the bake has frames {self.frames[0]} to {self.frames[-1]}, not {frame}."
                )
            sample = min(int(frame) - self.frames.start, entry["samples"] - 1)
            stored = pc2.read_sample(self._file(entry, "nodes"), entry["nodes"], sample)
            if not (abs(stored) < 1e16).all():
                raise InputError(f"frame {frame} of {name} is damaged. Bake again.")
            return np.asarray(stored + np.array(entry["origin"], np.float64))

    def positions(self, name: str, frame: int) -> Array:
        """A body's vertices in the mesh's own order, shape (n, 3), in world space and metres."""
        return self._rest_data(name)[0].apply(self.nodes(name, frame))

    def triangles(self, name: str) -> Array:
        """Shape (m, 3)."""
        return self._rest_data(name)[1].copy()

    def edges(self, name: str) -> Array:
        """A rod's edges, shape (m, 2). Other bodies have none."""
        with self._reading():
            entry = self._entry(name)
            return (
                self._array(entry, "edges")
                if "edges" in entry["files"]
                else np.zeros((0, 2), np.int32)
            )

    def steps(self) -> list[dict[str, Any]]:
        """What Final recorded of each substep, rolled-back ones too. Live records none."""
        if "steps" not in self.manifest:
            return []
        with self._reading():
            path = self._checked_file({"files": self.manifest}, "steps")
            return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def open_bake(folder: str | os.PathLike[str]) -> Bake:
    return Bake(Path(folder))
