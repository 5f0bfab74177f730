"""A sweep's folder: which bakes it holds already, and how a new one comes in whole."""

import contextlib
import hashlib
import json
import os
import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import count
from pathlib import Path

from pliant.bakes import folders
from pliant.bakes.freeing import free
from pliant.bakes.locking import locked
from pliant.bakes.reading import Bake
from pliant.errors import InputError, about
from pliant.formats import retrying
from pliant.formats.files import file_names, replacing, unwritable
from pliant.scene.fingerprint import fingerprint
from pliant.scene.scene import Scene

MARK, TABLE, SHEET = "sweep.json", "sweep.csv", "sweep.png"
FORMAT, VERSION = "pliant-sweep", 1
_WORK = ".pliant-sweep-work"
_BAKE = re.compile(r".+-(?P<identity>[0-9a-f]{12})(-\d+)?")
_LONGEST_TITLE = 60  # Windows limits a whole path to 260 characters.


def identity(scene: Scene) -> str:
    """The same for two scenes of which either's bake serves the other."""
    return _identity(fingerprint(scene), scene.frame_end, [body.name for body in scene.bodies])


def baked_identity(bake: Bake) -> str:
    return _identity(bake.fingerprint, bake.manifest["frame_end"], bake.bodies)


def _identity(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts).encode()).hexdigest()[:12]


class SweepFolder:
    def __init__(self, path: Path) -> None:
        self.path, self.work = path, path / _WORK
        self.earlier: dict[str, list[Path]] = defaultdict(list)  # By identity.
        for entry in sorted(path.iterdir()):
            if (named := _BAKE.fullmatch(entry.name)) and folders.is_folder(entry):
                self.earlier[named["identity"]].append(entry)

    def _own(self, identity: str) -> Iterator[Bake]:
        """A folder is the sweep's only while it holds the bake that its name says."""
        for path in self.earlier.get(identity, ()):
            with contextlib.suppress(InputError):
                if baked_identity(bake := Bake(path)) == identity:
                    yield bake

    def finished(self, identity: str) -> Bake | None:
        """The bake, if it is complete and every byte is sound."""
        for bake in self._own(identity):
            with contextlib.suppress(InputError):
                if bake.is_complete:
                    bake.validate()
                    return bake
        return None

    def take(self, arrived: Bake, title: str) -> Bake:
        """Moves a bake in from the work folder, in place of a failed or damaged one like it."""
        self.mark()
        identity = baked_identity(arrived)
        for bake in list(self._own(identity)):
            with contextlib.suppress(InputError):
                free(bake.folder)
        name = f"{file_names([title])[0][:_LONGEST_TITLE]}-{identity}"
        paths = (self.path / (f"{name}-{n}" if n > 1 else name) for n in count(1))
        unused = next(path for path in paths if not os.path.lexists(path))
        return Bake(retrying.replace(arrived.folder, unused))

    def mark(self) -> None:
        """Called before anything is left in the folder, so that a sweep that fails leaves none."""
        if not (self.path / MARK).exists():
            with replacing(self.path / MARK) as scratch:
                scratch.write_text(json.dumps({"format": FORMAT, "version": VERSION}) + "\n")


@contextlib.contextmanager
def opened(path: Path) -> Iterator[SweepFolder]:
    """The folder is new, empty or an earlier sweep's. One sweep at a time has it."""
    busy = f"{path}: another sweep is running there. Wait for it, or choose another folder."
    try:
        with about(path):
            _check_ours(path)
        with folders.made(path), locked(path / folders.LOCK, busy):
            folder = SweepFolder(path)
            retrying.tidy_tree(folder.work)  # What a killed sweep left.
            folder.work.mkdir(exist_ok=True)
            try:
                yield folder
            finally:
                retrying.tidy_tree(folder.work)
    except OSError as error:
        raise unwritable(path, error) from None


def _check_ours(path: Path) -> None:
    if not path.exists():
        return
    if not path.is_dir():
        raise InputError("this is a file. Give a folder for the sweep.")
    try:
        mark = json.loads((path / MARK).read_bytes())
        version = mark["version"] + 0 if mark["format"] == FORMAT else 0
    except (OSError, ValueError, KeyError, TypeError, RecursionError):
        version = 0
    if version > VERSION:
        raise InputError(
            f"the sweep has format version {version}, but this Pliant reads up to {VERSION}. "
            "Update Pliant."
        )
    if not version and not all(map(folders.is_clutter, path.iterdir())):
        raise InputError("the folder holds other files and no sweep. Give a new or empty folder.")
