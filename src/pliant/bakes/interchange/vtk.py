"""A bake as a series for ParaView: a .pvd file that lists a folder of .vtu files.

Each export has a folder of its own, and the list moves into place last. So whenever it stops, the
list names the frames of one whole export.
"""

import re
import secrets
import warnings
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from pliant.bakes.interchange.tracks import Frames, Track
from pliant.bakes.interchange.vtk_grids import Grids
from pliant.bakes.reading import Bake
from pliant.errors import PliantWarning
from pliant.formats import retrying
from pliant.formats.files import file_names, replacing
from pliant.model.simulation_mesh import SOFT

# A frame as a list gives it. No other name is ever deleted, and none of these leads elsewhere.
_LISTED = re.compile(r'file="([\w.-]+-[0-9a-f]{8})/([\w.-]+\.vtu)"')


def write(bake: Bake, tracks: Sequence[Track], path: Path, frames: Frames) -> list[Path]:
    folder = path.with_name(f"{path.stem}-{secrets.token_hex(4)}")
    if not bake.has_readings and any(track.kind in SOFT for track in tracks):
        warnings.warn(
            f"{bake.folder}: it stores no stress, so the export has none. Bake again, with the "
            "scene's readings on.",
            PliantWarning,
            stacklevel=4,
        )
    try:
        with replacing(path) as scratch:
            folder.mkdir()
            files = _write_frames(bake, tracks, folder, frames)
            _listing(bake, tracks, files).write(scratch, "utf-8", xml_declaration=True)
            earlier = _listed(path)
    except BaseException:
        if not any(file.parent == folder for file in _listed(path)):
            retrying.tidy_tree(folder)
        raise
    _delete(earlier.difference(*map(_listed, path.parent.glob("*.pvd"))))
    return [path, *dict.fromkeys(file for shown in files for file in shown)]


def _write_frames(
    bake: Bake, tracks: Sequence[Track], folder: Path, frames: Frames
) -> list[list[Path]]:
    """Each body's file, by frame. One that never moves has the same on all.

    All bodies go through a frame together, since a bake stores their stresses in one record.
    """
    stems, grids = file_names(bake.bodies), [Grids(track) for track in tracks]
    files: list[list[Path]] = []
    for frame, *_ in zip(*(frames() for _ in tracks), strict=True):
        shown = []
        for part, track in enumerate(tracks):
            if track.moves or not files:
                grids[part].write(frame, file := folder / f"{stems[track.place]}_{frame:04}.vtu")
            else:
                file = files[0][part]
            shown.append(file)
        files.append(shown)
    return files


def _listing(
    bake: Bake, tracks: Sequence[Track], files: Sequence[Sequence[Path]]
) -> ElementTree.ElementTree:
    root = ElementTree.Element("VTKFile", type="Collection", version="1.0")
    collection = ElementTree.SubElement(root, "Collection")
    for index, shown in enumerate(files):
        for part, (track, file) in enumerate(zip(tracks, shown, strict=True)):
            entry = {"timestep": repr(index / bake.fps), "part": str(part), "name": track.label}
            ElementTree.SubElement(
                collection, "DataSet", entry, file=f"{file.parent.name}/{file.name}"
            )
    ElementTree.indent(root)
    return ElementTree.ElementTree(root)


def _listed(path: Path) -> set[Path]:
    try:
        text = path.read_text("utf-8", errors="replace")
    except OSError:
        return set()
    return {path.parent / folder / name for folder, name in _LISTED.findall(text)}


def _delete(files: set[Path]) -> None:
    """And then their folder, unless something else has been put in it."""
    folders = {folder for folder in {file.parent for file in files} if not folder.is_symlink()}
    retrying.tidy(file for file in files if file.parent in folders)
    retrying.tidy(folders, Path.rmdir)
