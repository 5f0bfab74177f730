"""A render job's folder: its manifest, and a receipt for each image.

The background Blender runs without Pliant and loads this file by its path, so it imports only the
standard library and `retrying`. `docs/rendering.md` describes the format.
"""

import hashlib
import json
import re
import struct
import zlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

from pliant.formats.retrying import opened, replace

FORMAT, VERSION = "pliant-render", 1
MANIFEST, SNAPSHOT, LOG, SCRATCH = "job.json", "snapshot.blend", "render.log", ".scratch"
_PLAIN_NAME = re.compile(r"\w[\w.-]*")
_PNG = b"\x89PNG\r\n\x1a\n"


class JobError(Exception):
    """Its message names the cause and the fix."""


class Image(NamedTuple):
    shot: dict[str, Any]
    frame: int
    path: Path
    receipt: Path


def checksum(path: Path) -> str | None:
    """None where there is no such file."""
    if not path.is_file():
        return None
    with opened(path, "rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _digest(document: dict[str, Any]) -> str:
    others = {key: value for key, value in document.items() if key != "sha256"}
    return hashlib.sha256(json.dumps(others, sort_keys=True).encode()).hexdigest()


def _write(path: Path, document: dict[str, Any]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    (scratch := path.with_suffix(".partial")).write_text(json.dumps(document, indent=1), "utf-8")
    replace(scratch, path)


def write_job(folder: Path, contents: dict[str, Any]) -> None:
    document = {"format": FORMAT, "version": VERSION, **contents}
    _write(folder / MANIFEST, document | {"sha256": _digest(document)})


def png_size(data: bytes) -> list[int] | None:
    """The width and height, if every chunk is whole and the last one ends the file."""
    if data[:8] != _PNG or data[12:16] != b"IHDR":
        return None
    view, start = memoryview(data), 8
    while start + 12 <= len(data):
        end = start + 8 + int.from_bytes(view[start : start + 4])
        if view[end : end + 4] != zlib.crc32(view[start + 4 : end]).to_bytes(4):
            break
        if data[start + 4 : start + 8] == b"IEND" and end + 4 == len(data):
            return list(struct.unpack_from(">II", data, 16))
        start = end + 4
    return None


class Ledger:
    def __init__(self, folder: Path) -> None:
        self.folder, path = folder, folder / MANIFEST
        if not path.is_file():
            raise JobError(f"{folder} has no {MANIFEST}. Choose a folder that the queue made.")
        try:
            self.job: dict[str, Any] = json.loads(path.read_bytes())
            if self.job["format"] == FORMAT and self.job["version"] > VERSION:
                raise JobError(
                    f"{path} has format version {self.job['version']}, but this Pliant reads up "
                    f"to {VERSION}. Update Pliant."
                )
            names = (shot["name"] for shot in self.job["shots"])
            if self.job["sha256"] != _digest(self.job) or not all(
                map(_PLAIN_NAME.fullmatch, names)
            ):
                raise ValueError
            self.frames = range(self.job["frames"][0], self.job["frames"][1] + 1)
        except (OSError, ValueError, LookupError, TypeError, RecursionError):
            raise JobError(f"{path} is damaged. Queue the render again.") from None

    def __len__(self) -> int:
        return len(self.job["shots"]) * len(self.frames)

    def images(self) -> Iterator[Image]:
        for shot in self.job["shots"]:
            for frame in self.frames:
                path = self.folder / "images" / shot["name"] / f"{frame:04}.png"
                receipt = self.folder / "receipts" / shot["name"] / f"{frame:04}.json"
                yield Image(shot, frame, path, receipt)

    def inputs(self) -> dict[Path, str | None]:
        """The checksum of each file that the images depend on."""
        return {self.folder / name: digest for name, digest in self.job["inputs"].items()}

    def check_inputs(self) -> None:
        for path, digest in self.inputs().items():
            if (found := checksum(path)) != digest:
                raise JobError(
                    f"{path} {'has changed' if found else 'is gone'} since the render was queued. "
                    "Put it back as it was, or queue the render again."
                )

    def stamps(self) -> dict[Path, tuple[int, int] | None]:
        """Quick to take, and different once an input has been written to."""
        found = {path: path.stat() if path.is_file() else None for path in self.inputs()}
        return {path: s and (s.st_size, s.st_mtime_ns) for path, s in found.items()}

    def _receipt(self, image: Image, data: bytes) -> dict[str, Any]:
        return {
            "version": VERSION,
            "job": self.job["sha256"],
            "camera": image.shot["camera"],
            "frame": image.frame,
            "sha256": hashlib.sha256(data).hexdigest(),
        }

    def is_done(self, image: Image) -> bool:
        try:
            data, receipt = image.path.read_bytes(), json.loads(image.receipt.read_bytes())
        except (OSError, ValueError, RecursionError):
            return False
        return receipt == self._receipt(image, data) and png_size(data) == self.job["size"]

    def accept(self, image: Image, rendered: Path) -> None:
        """Moves a new image to its place, and only then vouches for it."""
        data = rendered.read_bytes() if rendered.is_file() else b""
        if png_size(data) != self.job["size"]:
            raise JobError(
                f"Blender did not write a whole image for {image.path}. Check that the disk has "
                "room, and resume."
            )
        image.path.parent.mkdir(parents=True, exist_ok=True)
        replace(rendered, image.path)
        _write(image.receipt, self._receipt(image, data))
