"""What a scene remembers of its bakes: the record of the attached one, and a copy for each take."""

from __future__ import annotations

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from pliant.bakes import manifest

from ..playback import bake_folders

_FIELDS = ("format_version", "folder", "first", "last", "last_finished", "sketch", "notes")
_MEMBER_FIELDS = ("object", "name", "is_skipped", "is_dented", "sketch", "folder", "body")


def copy(source: Any, target: Any) -> None:
    for name in _FIELDS:
        setattr(target, name, getattr(source, name))
    target.members.clear()
    for member in source.members:
        twin = target.members.add()
        for name in _MEMBER_FIELDS:
            setattr(twin, name, getattr(member, name))


def borrowed(record: Any) -> list[Any]:
    """The members that were locked, and so play the bake in a `folder` of their own."""
    return [member for member in record.members if member.folder]


def holders(record: Any) -> list[Any]:
    """All that has a `folder`, which it needs to be played."""
    return [record, *borrowed(record)] if record.folder else []


def every(scene: Any) -> Iterator[Any]:
    yield scene.pliant.bake
    yield from (take.bake for take in scene.pliant.takes)


def name_of(holder: Any) -> str:
    """That of its folder, which stays the same wherever the bake is carried."""
    return bake_folders.resolved(holder.folder, holder.id_data).name


def folder_of(holder: Any) -> Path:
    """The open file's own copy, if it has one."""
    stored = bake_folders.resolved(holder.folder, holder.id_data)
    homes = (bake_folders.root(), *bake_folders.refuges()) if bake_folders.is_ours(stored) else ()
    places = (home / stored.name for home in homes)
    return next((place for place in places if (place / manifest.NAME).is_file()), stored)


def kept(scene: Any) -> list[Any]:
    """The holders of every folder that a kept take needs."""
    return [holder for take in scene.pliant.takes if take.is_kept for holder in holders(take.bake)]
