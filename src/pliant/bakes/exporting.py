"""Writes a bake's visible vertices in formats that other programs read."""

import os
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from pathlib import Path

from pliant.bakes import manifest
from pliant.bakes.reading import Bake
from pliant.bakes.sequences import write_sequence
from pliant.errors import InputError
from pliant.formats import mdd, pc2
from pliant.formats.files import file_names, replacing
from pliant.scene.settings import suggestion


class ExportFormat(StrEnum):
    MDD = "mdd"
    PC2 = "pc2"
    OBJ = "obj"


def export_bake(
    bake: Bake,
    folder: str | os.PathLike[str],
    format: str,
    *,
    bodies: Iterable[str] | None = None,
    progress: Callable[[int], None] | None = None,
) -> list[Path]:
    """Writes `<body>.mdd`, `<body>.pc2` or `<body>_<frame>.obj`, in world space and metres.

    Returns the files. The bake is validated first, and `progress(frame)` is called for each frame
    of each body. A body's OBJ files replace all those of an earlier export, however long it was.
    """
    if not isinstance(bake, Bake):
        raise InputError("export_bake needs a pliant.Bake; pliant.open_bake opens a folder.")
    kind, target = str(format).lower(), Path(folder)
    if kind not in list(ExportFormat):
        raise InputError(f'there is no format "{format}". {suggestion(kind, ExportFormat)}')
    chosen = [bodies] if isinstance(bodies, str) else bake.bodies if bodies is None else bodies
    counts = {name: len(bake.embedding(name)) for name in chosen}
    if (target / manifest.NAME).exists() and target.samefile(bake.folder):
        raise InputError(f"{target}: this is the bake's own folder. Export to another.")
    bake.validate()

    def frames() -> Iterator[int]:
        for frame in bake.frames:
            yield frame
            if progress:
                progress(frame)

    # Of all bodies, so that a file's name does not depend on which others are exported.
    stems = dict(zip(bake.bodies, file_names(bake.bodies), strict=True))
    written: list[Path] = []
    for name, count in counts.items():
        if kind == ExportFormat.OBJ:
            written += write_sequence(bake, name, target, stems[name], frames())
        else:
            written.append(target / f"{stems[name]}.{kind}")
            _write_cache(bake, name, count, written[-1], frames())
    return written


def _write_cache(bake: Bake, name: str, points: int, path: Path, frames: Iterable[int]) -> None:
    if path.suffix == ".mdd":
        header, encode = mdd.header(points, len(bake.frames), bake.fps), mdd.sample_bytes
    else:
        header, encode = pc2.header(points, len(bake.frames), bake.frames[0]), pc2.sample_bytes
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(header)
        file.writelines(encode(bake.positions(name, frame)) for frame in frames)
