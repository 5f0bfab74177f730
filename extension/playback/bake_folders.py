"""Where bakes lie: each in a folder of its own, in `<name>_pliant` beside the .blend."""

import contextlib
import hashlib
import os
import re
import secrets
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import bpy

from pliant.bakes import manifest
from pliant.bakes.folders import LOCK, is_folder, remove_if_empty
from pliant.formats import retrying

_SUFFIX, _PREFIX, _EXCERPT = "_pliant", "bake-", "-up-to-"
_REFUGE = re.compile(rf"kept-[0-9a-f]{{8}}{_SUFFIX}")
_unsaved = secrets.token_hex(4)


def begin_file() -> None:
    """So that one unsaved file is never offered another's bakes."""
    global _unsaved
    _unsaved = secrets.token_hex(4)


def root(blend: str = "") -> Path:
    """By default the open file's. An unsaved one has it in this session's temporary folder."""
    path = Path(blend or bpy.data.filepath or Path(bpy.app.tempdir, f"unsaved-{_unsaved}.blend"))
    return path.with_name(path.stem + _SUFFIX)


def is_same(folder: Path, other: Path) -> bool:
    """However each is spelt."""
    with contextlib.suppress(OSError):
        return folder.resolve() == other.resolve() or folder.samefile(other)
    return False


def is_temporary(folder: Path) -> bool:
    """Whether Blender deletes it on closing."""
    return folder.resolve().is_relative_to(Path(bpy.app.tempdir).resolve())


def refuges(blend: str = "") -> tuple[Path, Path]:
    """For bakes that cannot lie beside their .blend, which is by default the open file.

    The first is among the user's Blender files, where it outlasts the extension. The second is
    beside the temporary folder, so that a move to it needs no room.
    """
    digest = hashlib.sha256(os.fsencode(blend or bpy.data.filepath)).hexdigest()[:8]
    name = f"kept-{digest}{_SUFFIX}"
    return Path(bpy.utils.user_resource("DATAFILES"), name), Path(bpy.app.tempdir).parent / name


def is_in_refuge(folder: Path) -> bool:
    return is_ours(folder) and bool(_REFUGE.fullmatch(folder.parent.name))


def new_folder() -> Path:
    """Names sort by age, and none is used twice."""
    return root() / f"{_PREFIX}{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"


def is_excerpt(folder: Path) -> bool:
    return _EXCERPT in folder.name


def excerpt(folder: Path, last: int) -> Path:
    """For a copy of an interrupted bake's finished frames, which resuming it will not disturb."""
    return root() / f"{folder.name}{_EXCERPT}{last}"


def is_ours(folder: Path) -> bool:
    """Whether the extension chose its place. A bake attached from elsewhere stays there."""
    return folder.name.startswith(_PREFIX) and folder.parent.name.endswith(_SUFFIX)


def other_owner(folder: Path) -> Path | None:
    """The .blend that a bake lies beside, unless that is the open file or is gone."""
    if not is_ours(folder) or is_same(folder.parent, root()):
        return None
    blend = folder.parent.with_name(folder.parent.name.removesuffix(_SUFFIX) + ".blend")
    return blend if blend.is_file() else None


def listing() -> list[Path]:
    """The open file's, the oldest first."""
    found = (path for place in (root(), *refuges()) for path in place.glob(f"{_PREFIX}*"))
    return sorted(filter(is_folder, found), key=lambda path: path.name)


def size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(OSError):
            total += path.lstat().st_size
    return total


def stored(path: Path, blend: str = "") -> str:
    """As a .blend holds it: relative where it can be, unless it would not move with the file."""
    blend = blend or bpy.data.filepath
    if blend and not any(map(is_in_refuge, (path, path.parent))):
        with contextlib.suppress(ValueError):  # On another drive.
            return "//" + Path(os.path.relpath(path, Path(blend).parent)).as_posix()
    return str(path)


def resolved(path: str, owner: Any) -> Path:
    """`owner` is the block of data that holds the path, which may be from another system."""
    native = bpy.path.native_pathsep(path)
    return Path(os.path.normpath(bpy.path.abspath(native, library=owner.library)))


def _share(source: Path, target: Path) -> None:
    """A data file never changes, so where the disk allows it, two folders hold one copy."""
    if manifest.DATA_FILE.fullmatch(source.name):
        with contextlib.suppress(OSError):
            if not target.exists():
                os.link(source, target)
            if target.samefile(source):
                return
    scratch = target.with_name(f".partial-{secrets.token_hex(4)}")
    try:
        retrying.patiently(lambda: shutil.copyfile(source, scratch))
        retrying.replace(scratch, target)
    finally:
        retrying.tidy([scratch])


def copy(folder: Path, target: Path) -> Path:
    """A copy that fails leaves no new folder, and harms no file. The manifest goes last."""
    is_new = not target.exists()
    try:
        target.mkdir(parents=True, exist_ok=True)
        for path in sorted(folder.iterdir(), key=lambda path: path.name == manifest.NAME):
            if is_folder(path):
                copy(path, target / path.name)
            elif path.is_file() and not path.name.startswith(LOCK):
                _share(path, target / path.name)
    except OSError:
        if is_new:
            retrying.tidy_tree(target)
            remove_if_empty(target.parent)
        raise
    return target
