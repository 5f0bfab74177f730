"""Deletes a bake, and nothing else."""

import contextlib
import os
from pathlib import Path

from pliant.bakes import folders
from pliant.bakes.locking import busy, locked
from pliant.errors import InputError, about


def free(folder: str | os.PathLike[str]) -> int:
    """Deletes all that Pliant wrote in a bake's folder, and the folder if that empties it.

    Returns the bytes freed. Files are known by the form of their names, never by what a manifest
    lists, and no link is followed. A folder that is already gone frees nothing.
    """
    target = Path(folder)
    if not os.path.lexists(target):
        return 0
    try:
        with about(target):
            _check_ours(target)
        with contextlib.ExitStack() as locks:
            for place in (target / folders.JOB, target):
                if folders.is_folder(place):
                    locks.enter_context(locked(place / folders.LOCK, busy(target)))
            freed = folders.delete_partial(target)
            freed += folders.delete_bake(target / folders.UNFINISHED)
            freed += folders.delete_bake(target) + folders.delete_job(target)
    except OSError as error:
        raise InputError(
            f"{error.filename or target}: it cannot be deleted ({error.strerror}). Close what is "
            "using it, or check its permissions."
        ) from None
    folders.remove_if_empty(target / folders.JOB)
    folders.remove_if_empty(target)
    return freed


def _check_ours(folder: Path) -> None:
    if folders.is_link(folder):
        raise InputError("this is a link, and Pliant deletes nothing through one. Give the folder.")
    places = [place for place in (folder, folder / folders.UNFINISHED) if folders.is_folder(place)]
    baked = [folders.holds_bake(place) or folders.holds_data(place) for place in places]
    begun = any(folders.is_folder(folder / name) for name in (folders.PARTIAL, folders.JOB))
    if not (any(baked) or begun or (folder / folders.LOCK).is_file()):
        raise InputError("this is not a folder that Pliant baked into, so nothing was deleted.")
