"""A body's frames as OBJ files. Each is signed, so that a later export knows it as Pliant's."""

import hashlib
import re
import warnings
from collections.abc import Iterable
from pathlib import Path

from pliant.bakes.reading import Bake
from pliant.errors import PliantWarning
from pliant.formats import obj, retrying
from pliant.formats.files import replacing, unwritable

VERSION = 1
_HEADING = f"# pliant-export {VERSION} ".encode()
_NUMBERED = re.compile(r".+_(-?\d+)\.obj")


def write_sequence(
    bake: Bake, name: str, folder: Path, stem: str, frames: Iterable[int]
) -> list[Path]:
    faces = obj.element_lines("f", bake.triangles(name)) + obj.element_lines("l", bake.edges(name))
    written = []
    for frame in frames:
        text = f"o {stem}\n{obj.vertex_lines(bake.positions(name, frame))}{faces}".encode()
        with replacing(path := _path(folder, stem, frame)) as scratch:
            scratch.write_bytes(_HEADING + _signature(path, text) + text)
        written.append(path)
    try:
        _delete_others(folder, stem, bake.frames)
    except OSError as error:
        raise unwritable(Path(error.filename or folder), error) from None
    return written


def _path(folder: Path, stem: str, frame: int) -> Path:
    return folder / f"{stem}_{frame:04}.obj"


def _signature(path: Path, text: bytes) -> bytes:
    """Of the name too, so that a frame which the user has copied to another is the user's."""
    return hashlib.sha256(path.name.casefold().encode() + text).hexdigest()[:16].encode() + b"\n"


def _is_ours(path: Path) -> bool:
    if path.is_symlink() or not path.is_file():
        return False
    with retrying.opened(path, "rb") as file:
        signed = file.read(len(_HEADING)) == _HEADING
        return signed and file.readline() == _signature(path, file.read())


def _delete_others(folder: Path, stem: str, frames: range) -> None:
    """They would play on as part of this sequence."""
    names = (_NUMBERED.fullmatch(path.name) for path in folder.iterdir())
    numbers = sorted({int(name[1]) for name in names if name}.difference(frames))
    left = []
    for path in filter(Path.exists, (_path(folder, stem, number) for number in numbers)):
        if _is_ours(path):
            retrying.delete(path)
        else:
            left.append(path)
    if left:
        more = f" and {len(left) - 1} more" if len(left) > 1 else ""
        warnings.warn(
            f"{left[0]}{more}: not a frame of this export, and edited or not signed by Pliant, so "
            "kept. Move that away, or it plays as part of the sequence.",
            PliantWarning,
            stacklevel=4,
        )
