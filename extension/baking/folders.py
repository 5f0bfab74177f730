"""Where bakes lie: each in a folder of its own, in `<name>_pliant` beside the .blend."""

import contextlib
import os
import secrets
import shutil
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import bpy

from pliant.bakes import manifest

_SUFFIX, _PREFIX, _EXCERPT = "_pliant", "bake-", "-up-to-"
_unsaved = secrets.token_hex(4)


def begin_file() -> None:
    """So that one unsaved file is never offered another's bakes."""
    global _unsaved
    _unsaved = secrets.token_hex(4)


def root(blend: str = "") -> Path:
    """By default the open file's. An unsaved one has it in this session's temporary folder."""
    path = Path(blend or bpy.data.filepath or Path(bpy.app.tempdir, f"unsaved-{_unsaved}.blend"))
    return path.with_name(path.stem + _SUFFIX)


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
    if not is_ours(folder) or folder.parent.resolve() == root().resolve():
        return None
    blend = folder.parent.with_name(folder.parent.name.removesuffix(_SUFFIX) + ".blend")
    return blend if blend.is_file() else None


def listing() -> list[Path]:
    """The open file's, the oldest first."""
    return sorted(p for p in root().glob(f"{_PREFIX}*") if p.is_dir() and not p.is_symlink())


def size(folder: Path) -> int:
    total = 0
    for path in folder.rglob("*"):
        with contextlib.suppress(OSError):
            total += path.lstat().st_size
    return total


def stored(path: Path, blend: str = "") -> str:
    """As a .blend holds it: relative where it can be."""
    if blend := blend or bpy.data.filepath:
        with contextlib.suppress(ValueError):  # On another drive.
            return "//" + Path(os.path.relpath(path, Path(blend).parent)).as_posix()
    return str(path)


def resolved(path: str, owner: Any) -> Path:
    """`owner` is the block of data that holds the path, which may be from another system."""
    native = bpy.path.native_pathsep(path)
    return Path(os.path.normpath(bpy.path.abspath(native, library=owner.library)))


def _share(source: str, target: str) -> None:
    """A data file never changes, so where the disk allows it, two folders hold one copy."""
    if manifest.DATA_FILE.fullmatch(Path(source).name):
        with contextlib.suppress(OSError):
            if not Path(target).exists():
                os.link(source, target)
            if Path(target).samefile(source):
                return
    shutil.copy2(source, target)


def copy(folder: Path, target: Path) -> Path:
    """A copy that fails leaves nothing new behind."""
    is_new = not target.exists()
    try:
        shutil.copytree(folder, target, symlinks=True, copy_function=_share, dirs_exist_ok=True)
    except OSError:
        if is_new:
            shutil.rmtree(target, ignore_errors=True)
        raise
    return target
