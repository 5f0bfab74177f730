"""Turns the frames of a bake in progress into a bake. Killed at any point, it can be done again."""

import contextlib
import os
import shutil
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from pliant.bakes import folders, journal, manifest, readings
from pliant.bakes.checkpoint import read_checkpoint
from pliant.bakes.steps import Step, summarise, write_steps
from pliant.errors import InputError
from pliant.formats import pc2, retrying

CHECKPOINT, RESERVE = "checkpoint.npz", "reserve"


def listed(path: Path, role: str, files: dict[str, Any], *, sync: bool = True) -> str:
    """Enters a finished data file in `files`, and returns the name that its checksum gives it."""
    if sync:
        manifest.flush(path)
    digest = manifest.checksum(path)
    name = f"{role}-{digest[:16]}{''.join(path.suffixes)}"
    files[name] = {"bytes": path.stat().st_size, "sha256": digest}
    return name


def publish(
    folder: Path,
    target: Path,
    plan: dict[str, Any],
    count: int,
    failure: str | None = None,
    failed_steps: Sequence[Step] = (),
) -> None:
    """Makes the first `count` frames of the bake in progress in `folder` the bake in `target`."""
    partial = folder / folders.PARTIAL
    retrying.tidy([partial / RESERVE, *partial.glob("scratch*")])
    sealing = _Sealing(partial, plan, count)
    contents = sealing.contents(failure, failed_steps)
    manifest.write_manifest(partial / manifest.NAME, contents)
    with folders.made(target):
        _move_in(partial, target, sealing.sources, contents["files"])
    folders.delete_unlisted(target.resolve(), contents["files"])
    if target == folder:
        discard_unfinished(folder)
    with contextlib.suppress(OSError):
        folders.delete_partial(folder)


def discard_unfinished(folder: Path) -> None:
    unfinished = folder / folders.UNFINISHED
    with contextlib.suppress(InputError, OSError):
        if (unfinished / manifest.NAME).exists():
            with contextlib.suppress(InputError):
                if not manifest.read_manifest(unfinished).get("failure"):
                    return  # A whole bake that the user put there.
            if folders.is_folder(unfinished) and folders.holds_bake(unfinished):
                retrying.delete(unfinished / manifest.NAME)
            else:
                return
        folders.delete_unlisted(unfinished, ())
        folders.remove_if_empty(unfinished)


def _move_in(partial: Path, target: Path, sources: dict[str, Path], files: dict[str, Any]) -> None:
    """The manifest moves last, so a folder that held a bake always holds a whole one.

    Data files are linked, not moved, so that the partial folder stays whole until then.
    """
    added = [name for name in files if not (target / name).exists()]
    try:
        for name, source in sources.items():
            # A sound file is left in place: Blender may have it open.
            if name in added or manifest.checksum(target / name) != files[name]["sha256"]:
                _share(source, target / name)
        retrying.replace(partial / manifest.NAME, target / manifest.NAME)
    finally:
        if (partial / manifest.NAME).exists():
            retrying.tidy(target / name for name in added)


def _share(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # A damaged file is there, or as on FAT, the disk has no hard links.
        scratch = folders.new_scratch(source.parent)
        retrying.patiently(lambda: shutil.copyfile(source, scratch))
        manifest.flush(scratch)
        retrying.replace(scratch, target)


class _Sealing:
    """Finishes the files in the partial folder, and works out the manifest."""

    def __init__(self, partial: Path, plan: dict[str, Any], count: int) -> None:
        self._partial, self._plan, self._files = partial, plan, dict(plan["files"])
        self._frames = range(start := plan["settings"]["frame_start"], start + count)
        self.sources = {name: partial / name for name in self._files}

    def _add(self, path: Path, role: str, *, sync: bool = True) -> str:
        self.sources[name := listed(path, role, self._files, sync=sync)] = path
        return name

    def contents(self, failure: str | None, failed_steps: Sequence[Step]) -> dict[str, Any]:
        causes, messages, seconds = [], [], 0.0
        for frame, entry in zip(self._frames, self._entries(), strict=True):
            causes += [(frame, cause) for cause in entry["notes"]]
            messages += entry["notes"].values()
            seconds = entry["seconds"]
        contents = self._plan | {
            "frames": [self._frames[0], self._frames[-1]],
            "failure": failure,
            "messages": messages,
            "causes": causes,
            "seconds": {**self._plan["seconds"], "solve": seconds},
            "bodies": [self._body(n, body) for n, body in enumerate(self._plan["bodies"])],
            **self._substeps(failed_steps),
            **self._readings(),
            **self._checkpoint(),
        }
        del contents["files"]
        return contents | {"files": self._files}

    def _entries(self) -> Iterator[dict[str, Any]]:
        return journal.entries(self._partial, len(self._frames))

    def _body(self, index: int, entry: dict[str, Any]) -> dict[str, Any]:
        from pliant.bakes.motion import motion_peaks  # These two need Numba.
        from pliant.geometry.embedding import Embedding

        path, nodes = journal.nodes_path(self._partial, index), entry["nodes"]
        frames = self._frames[: 1 if entry["still"] else None]
        with retrying.opened(path, "r+b") as file:
            file.write(pc2.header(nodes, len(frames)))
            file.truncate(pc2.file_size(nodes, len(frames)))
        embedding = Embedding(
            *(np.load(self._partial / entry["files"][role]) for role in ("carriers", "weights"))
        )
        torn = {"torn": self._torn(index, len(embedding))} if entry.get("can_fail") else {}
        return entry | {
            "samples": len(frames),
            "peaks": motion_peaks(path, nodes, frames, self._plan["settings"]["fps"], embedding),
            "files": {"nodes": self._add(path, "nodes"), **entry["files"], **torn},
        }

    def _torn(self, index: int, vertices: int) -> str:
        frames = np.full(vertices, np.inf)
        for frame, entry in zip(self._frames, self._entries(), strict=True):
            frames[entry["torn"][str(index)]] = frame
        path = self._partial / f"{index}.npy"
        retrying.delete(path)  # It may be linked to a published file.
        with retrying.opened(path, "wb") as file:
            np.save(file, frames, allow_pickle=False)
        return self._add(path, "torn")

    def _substeps(self, failed: Sequence[Step]) -> dict[str, Any]:
        def steps() -> Iterator[Step]:
            for entry in self._entries():
                yield from entry["steps"]
            yield from failed

        if not next(steps(), None):
            return {}
        paths = {role: self._partial / f"{role}.jsonl.gz" for role in ("steps", "timings")}
        for path in paths.values():
            retrying.delete(path)  # It may be linked to a published file.
        write_steps(steps(), *paths.values())
        files = {role: self._add(path, role) for role, path in paths.items()}
        return {"substeps": {**summarise(steps()), "files": files}}

    def _readings(self) -> dict[str, Any]:
        if "readings" not in self._plan:
            return {}
        end = readings.starts_in(path := self._partial / readings.NAME)[len(self._frames)]
        with retrying.opened(path, "r+b") as file:
            file.truncate(end)
        return {
            "readings": self._plan["readings"]
            | {"files": {"readings": self._add(path, "readings")}}
        }

    def _checkpoint(self) -> dict[str, Any]:
        try:
            frame = read_checkpoint(self._partial / CHECKPOINT).frame
            if frame not in self._frames:
                return {}
            files = {"checkpoint": self._add(self._partial / CHECKPOINT, "checkpoint", sync=False)}
        except (InputError, OSError):
            return {}
        return {"checkpoint": {"frame": frame, "files": files}}
