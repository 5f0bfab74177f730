"""A bake as a series for ParaView: a .pvd file that lists a folder of .vtu files.

Each export has a folder of its own, and the list moves into place last. So whenever it stops, the
list names the frames of one whole export.
"""

import re
import secrets
from collections.abc import Sequence
from pathlib import Path
from xml.etree import ElementTree

from pliant.bakes.interchange.tracks import Frames, Track
from pliant.bakes.interchange.vtk_grids import Grids
from pliant.bakes.reading import Bake
from pliant.formats import retrying
from pliant.formats.files import file_names, replacing

# A frame as a list gives it. No other name is ever deleted, and none of these leads elsewhere.
_LISTED = re.compile(r'file="([\w.-]+-[0-9a-f]{8})/([\w.-]+\.vtu)"')


def write(bake: Bake, tracks: Sequence[Track], path: Path, frames: Frames) -> list[Path]:
    folder = path.with_name(f"{path.stem}-{secrets.token_hex(4)}")
    stems, files = file_names(bake.bodies), list[list[Path]]()
    try:
        with replacing(path) as scratch:
            folder.mkdir()
            files += (_write_body(track, folder, stems[track.place], frames) for track in tracks)
            _listing(bake, tracks, files).write(scratch, "utf-8", xml_declaration=True)
            earlier = _listed(path)
    except BaseException:
        if not any(file.parent == folder for file in _listed(path)):
            retrying.tidy_tree(folder)
        raise
    _delete(earlier.difference(*map(_listed, path.parent.glob("*.pvd"))))
    return [path, *dict.fromkeys(file for own in files for file in own)]


def _write_body(track: Track, folder: Path, stem: str, frames: Frames) -> list[Path]:
    """Its file on each frame. One that never moves has the same on all."""
    grids, files = Grids(track), list[Path]()
    for frame in frames():
        if track.moves or not files:
            grids.write(frame, file := folder / f"{stem}_{frame:04}.vtu")
        files.append(file)
    return files


def _listing(
    bake: Bake, tracks: Sequence[Track], files: Sequence[Sequence[Path]]
) -> ElementTree.ElementTree:
    root = ElementTree.Element("VTKFile", type="Collection", version="1.0")
    collection = ElementTree.SubElement(root, "Collection")
    for index, shown in enumerate(zip(*files, strict=True)):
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
