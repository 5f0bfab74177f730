"""The bakes on disk that the open file does not play: interrupted, detached or superseded."""

from __future__ import annotations

import contextlib
from functools import cache
from pathlib import Path

import bpy

import pliant
from pliant.bakes import freeing, manifest, resuming
from pliant.bakes.folders import remove_if_empty
from pliant.formats.files import unwritable

from ..playback import bake_folders, mesh_cache
from . import attachment, records

_latest: Path | None = None  # Where the last worker wrote, which Save As may have left behind.


def note(folder: Path | None) -> None:
    global _latest
    _latest = folder
    forget()


def forget() -> None:
    """Panels draw too often to list folders, so this is called after whatever changes them."""
    interrupted.cache_clear()
    _unplayed.cache_clear()


@cache
def interrupted() -> Path | None:
    """The newest bake, if it has not reached its end."""
    found = [*bake_folders.listing(), *([_latest] if _latest and _latest.is_dir() else [])]
    found = [folder for folder in found if not bake_folders.is_excerpt(folder)]
    if not (newest := max(found, key=lambda folder: folder.name, default=None)):
        return None
    if (newest / manifest.NAME).exists():
        with contextlib.suppress(pliant.InputError):
            return None if pliant.open_bake(newest).is_complete else newest
        return None
    return newest


def unused() -> dict[Path, int]:
    """Each with its size in bytes."""
    kept = {records.name_of(each) for scene in bpy.data.scenes for each in records.kept(scene)}
    return {folder: size for folder, size in _unplayed().items() if folder.name not in kept}


@cache
def _unplayed() -> dict[Path, int]:
    played = (mesh_cache.mesh_cache(obj) for obj in bpy.data.objects)
    used = {mesh_cache.file_of(modifier).parent.name for modifier in played if modifier}
    for scene in filter(attachment.is_attached, bpy.data.scenes):
        used.add(attachment.folder(scene).name)
        used.update(map(records.name_of, records.borrowed(scene.pliant.bake)))
    return {
        each: bake_folders.size(each) for each in bake_folders.listing() if each.name not in used
    }


def finished_frames(folder: Path) -> pliant.Bake:
    """Those of an interrupted bake, in a folder of their own."""
    if not (bake := resuming.finished_frames(folder)):
        raise pliant.InputError("The interrupted bake finished no frame. Press Resume.")
    target = bake_folders.excerpt(folder, bake.frames[-1])
    try:
        return pliant.open_bake(bake_folders.copy(bake.folder, target))
    except OSError as error:
        raise unwritable(target, error) from None
    finally:
        forget()


def free(folder: Path) -> int:
    """Deletes what Pliant wrote there, and returns how many bytes that was."""
    try:
        return freeing.free(folder)
    finally:
        forget()
        if bake_folders.is_ours(folder):
            remove_if_empty(folder.parent)


def discard(folder: Path) -> None:
    """For one that was never attached and holds nothing of its own."""
    with contextlib.suppress(pliant.InputError):
        free(folder)
