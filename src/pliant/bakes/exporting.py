"""Writes a bake in formats that other programs read."""

import os
from collections.abc import Callable, Iterable, Iterator
from enum import StrEnum
from importlib import import_module
from pathlib import Path

from pliant.bakes import manifest
from pliant.bakes.reading import Bake
from pliant.bakes.sequences import write_sequence
from pliant.errors import InputError
from pliant.formats import extras, mdd, pc2
from pliant.formats.files import file_names, replacing
from pliant.scene.settings import suggestion


class ExportFormat(StrEnum):
    MDD = "mdd"
    PC2 = "pc2"
    OBJ = "obj"
    USD = "usd"
    GLTF = "gltf"
    VTK = "vtk"


# These hold all bodies in one scene. Each has an extra, and a module in `interchange`, of its name.
SCENE_SUFFIXES: dict[str, str] = {
    ExportFormat.USD: ".usdc",
    ExportFormat.GLTF: ".glb",
    ExportFormat.VTK: ".pvd",
}


def export_bake(
    bake: Bake,
    folder: str | os.PathLike[str],
    format: str,
    *,
    bodies: Iterable[str] | None = None,
    progress: Callable[[int], None] | None = None,
) -> list[Path]:
    """Writes a bake into a folder, in metres, and returns the files with the one to open first.

    "usd", "gltf" and "vtk" give one scene, named after the bake's folder. The others give
    `<body>.mdd`, `<body>.pc2` or `<body>_<frame>.obj`. The bake is validated first, and
    `progress(frame)` is called for each frame of each body. No frame of an earlier export is left.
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

    def frames() -> Iterator[int]:
        for frame in bake.frames:
            yield frame
            if progress:
                progress(frame)

    if kind in SCENE_SUFFIXES:
        return _write_scene(bake, list(counts), target, kind, frames)
    bake.validate()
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


def _write_scene(
    bake: Bake, names: list[str], folder: Path, kind: str, frames: Callable[[], Iterator[int]]
) -> list[Path]:
    from pliant.bakes.interchange.tracks import Track  # It needs Numba.

    if not names:
        raise InputError("bodies is empty. Name at least one, or leave it out to export all.")
    extras.require(kind)
    writer = import_module(f"pliant.bakes.interchange.{kind}")
    (stem,) = file_names([bake.folder.resolve().name])
    path, tracks = folder / (stem + SCENE_SUFFIXES[kind]), [Track(bake, name) for name in names]
    if kind == ExportFormat.GLTF:  # Before validating, which reads every byte.
        writer.check(bake, tracks, path)
    bake.validate()
    return writer.write(bake, tracks, path, frames)


def _write_cache(bake: Bake, name: str, points: int, path: Path, frames: Iterable[int]) -> None:
    if path.suffix == ".mdd":
        header, encode = mdd.header(points, len(bake.frames), bake.fps), mdd.sample_bytes
    else:
        header, encode = pc2.header(points, len(bake.frames), bake.frames[0]), pc2.sample_bytes
    with replacing(path) as scratch, scratch.open("wb") as file:
        file.write(header)
        file.writelines(encode(bake.positions(name, frame)) for frame in frames)
