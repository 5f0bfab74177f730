"""Writes a new bake from the files of an earlier one, which is left as it is."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from copy import deepcopy
from pathlib import Path
from typing import Any

from pliant.bakes import folders, manifest
from pliant.bakes.reading import Bake
from pliant.errors import InputError
from pliant.formats import retrying
from pliant.formats.files import unwritable


def _share(source: Path, target: Path) -> None:
    try:
        os.link(source, target)
    except OSError:  # The disk has no hard links, or is another.
        retrying.patiently(lambda: shutil.copyfile(source, target))


@contextmanager
def derived(bake: Bake, folder: Path) -> Iterator[dict[str, Any]]:
    """Gives a copy of the manifest to edit. The folder is new, and gone again if anything fails.

    Listed files that the editor has not put there are taken from `bake`. The manifest goes last.
    """
    bake.validate()
    if os.path.lexists(folder):
        raise InputError(f"{folder}: it exists already. Give a new folder.")
    contents = {key: deepcopy(value) for key, value in bake.manifest.items() if key != "sha256"}
    try:
        with folders.made(folder):
            try:
                yield contents
                for name in contents["files"]:
                    if not (folder / name).exists():
                        _share(bake.folder / name, folder / name)
                manifest.write_manifest(folder / manifest.NAME, contents)
            except BaseException:
                retrying.tidy_tree(folder)
                raise
    except OSError as error:
        raise unwritable(folder, error) from None
