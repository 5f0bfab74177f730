"""What lies where in a bake's folder, which of it is Pliant's, and how that is deleted."""

import contextlib
import json
import re
import secrets
import stat
from collections.abc import Container, Iterator
from pathlib import Path

from pliant.bakes import manifest
from pliant.errors import InputError, about
from pliant.formats import retrying

UNFINISHED = "unfinished"  # The finished frames of a bake that stopped early, as a shorter bake.
PARTIAL = ".pliant-partial"  # The bake in progress.
JOB = ".pliant-job"  # A worker's scene and log.
LOCK = ".pliant-lock"
PLAN = "plan.json"  # In the partial folder. Without it the rest there is litter.

_PARTIAL_FILE = re.compile(
    rf"{manifest.DATA_FILE.pattern}|\d+\.(pc2|np[yz])|(plan|manifest)\.json|journal\.jsonl"
    r"|readings\.bin"
    r"|(steps|timings)\.jsonl\.gz|checkpoint\.npz|reserve|scratch(-[0-9a-f]{8})?"
)
_JOB_FILE = re.compile(
    r"scene\.toml|worker\.log|(mesh|keys|list)-[0-9a-f]{16}\.npz|\.partial-[0-9a-f]{8}\.(npz|toml)"
)
_JUNCTION = 0xA0000003  # The reparse tag of Windows' other kind of link to a folder.


def new_scratch(partial: Path) -> Path:
    """Never the same twice, since another program may still be holding the last."""
    return partial / f"scratch-{secrets.token_hex(4)}"


def _mode(path: Path) -> int:
    """Of the entry itself, never of what it links to. 0 if there is none."""
    try:
        status = path.lstat()
    except (FileNotFoundError, NotADirectoryError):
        return 0
    return stat.S_IFLNK if getattr(status, "st_reparse_tag", 0) == _JUNCTION else status.st_mode


def is_link(path: Path) -> bool:
    return stat.S_ISLNK(_mode(path))


def is_folder(path: Path) -> bool:
    return stat.S_ISDIR(_mode(path))


def _files(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    entries = folder.iterdir() if is_folder(folder) else ()
    return [p for p in entries if pattern.fullmatch(p.name) and stat.S_ISREG(_mode(p))]


def _scratch(folder: Path, pattern: re.Pattern[str]) -> list[Path]:
    """Links count too, or the next bake would write through them."""
    entries = folder.iterdir() if is_folder(folder) else ()
    return [path for path in entries if pattern.fullmatch(path.name) and not is_folder(path)]


def holds_bake(folder: Path) -> bool:
    """Whether the folder's manifest is Pliant's, even if damaged. A newer format is an error."""
    if not stat.S_ISREG(_mode(folder / manifest.NAME)):
        return False
    try:
        manifest.read_manifest(folder)
    except manifest.NewerFormatError:
        raise
    except InputError:
        with contextlib.suppress(ValueError, TypeError, RecursionError):
            if "fingerprint" not in json.loads((folder / manifest.NAME).read_bytes()):
                return False
        return holds_data(folder)
    return True


def holds_data(folder: Path) -> bool:
    """Whether a file there is named by its own checksum, which only Pliant would have done."""
    files = sorted(_files(folder, manifest.DATA_FILE), key=lambda path: path.stat().st_size)
    return any(f"-{manifest.checksum(path)[:16]}." in path.name for path in files)


def check_target(folder: Path) -> None:
    """A bake may go to a new folder, an empty one, or one that holds a bake."""
    with about(folder):
        if folder.exists() and not folder.is_dir():
            raise InputError("this is a file. Give a folder for the bake.")
        for name in (UNFINISHED, PARTIAL, JOB, LOCK):
            if is_link(folder / name):
                raise InputError(f"{name} there is a link, and Pliant needs the name. Remove it.")
        if (folder / manifest.NAME).exists():
            if not holds_bake(folder.resolve()):
                manifest.read_manifest(folder)
        elif folder.exists() and not all(map(_ignorable, folder.iterdir())):
            raise InputError(
                "the folder holds other files and no bake. Give a new or empty folder."
            )


def _ignorable(path: Path) -> bool:
    """Clutter, or what is left of a bake that stopped early."""
    if path.name == UNFINISHED and is_folder(path):
        return holds_bake(path) or all(map(_ignorable, path.iterdir()))
    return is_clutter(path) or bool(manifest.DATA_FILE.fullmatch(path.name))


def is_clutter(path: Path) -> bool:
    """A hidden file or a file browser's own, with which a folder still counts as empty."""
    return path.name.startswith(".") or path.name.lower() in ("desktop.ini", "thumbs.db")


@contextlib.contextmanager
def made(folder: Path) -> Iterator[None]:
    """Makes a folder and its parents, and afterward removes those that it made and are empty."""
    missing = [path for path in (folder, *folder.parents) if not path.exists()]
    try:
        folder.mkdir(parents=True, exist_ok=True)
        yield
    finally:
        for path in missing:
            remove_if_empty(path)


def remove_if_empty(folder: Path) -> None:
    with contextlib.suppress(OSError):
        if is_folder(folder) and not any(folder.iterdir()):
            retrying.tidy([folder], Path.rmdir)


def _delete(paths: list[Path]) -> int:
    """Returns the bytes freed. A file with another name elsewhere frees none."""
    freed = 0
    for path in paths:
        status = path.lstat()
        retrying.delete(path)
        freed += status.st_size * (status.st_nlink <= 1)
    return freed


def delete_unlisted(folder: Path, listed: Container[str]) -> None:
    retrying.tidy(path for path in _files(folder, manifest.DATA_FILE) if path.name not in listed)


def delete_bake(folder: Path) -> int:
    """The manifest goes last, so that a folder that could not be emptied is still known as ours."""
    own = [folder / manifest.NAME] if is_folder(folder) and holds_bake(folder) else []
    freed = _delete(_files(folder, manifest.DATA_FILE) + own)
    remove_if_empty(folder)
    return freed


def delete_partial(folder: Path) -> int:
    files = _scratch(folder / PARTIAL, _PARTIAL_FILE)
    freed = _delete(sorted(files, key=lambda path: path.name != PLAN))
    remove_if_empty(folder / PARTIAL)
    return freed


def delete_job(folder: Path) -> int:
    if not is_folder(job := folder / JOB):
        return 0
    freed = _delete(_scratch(job / "scene-data", _JOB_FILE) + _scratch(job, _JOB_FILE))
    remove_if_empty(job / "scene-data")
    return freed
