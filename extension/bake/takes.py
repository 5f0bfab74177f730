"""A scene's list of takes. Each bake that is attached joins it, and any can be played again."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import bpy

from pliant import InputError
from pliant.bakes import manifest
from pliant.errors import about

from ..export import members
from ..playback import bake_folders, baked_bodies
from ..props import setting_values
from . import attachment, records

FORMAT_VERSION = 1


def place_of(scene: Any, folder_name: str) -> int | None:
    names = [records.name_of(take.bake) for take in scene.pliant.takes]
    return names.index(folder_name) if folder_name in names else None


def playing(scene: Any) -> int | None:
    """The place of the attached bake in the list."""
    is_attached = attachment.is_attached(scene)
    return place_of(scene, records.name_of(scene.pliant.bake)) if is_attached else None


def name_for(obj: Any, scene: Any) -> str:
    """What to call the bake that a body plays."""
    folder = baked_bodies.folder_of(obj)
    place = place_of(scene, folder.name) if folder else None
    return "its bake" if place is None else scene.pliant.takes[place].name


def note(scene: Any) -> None:
    """Lists the attached bake, or brings its entry up to date."""
    world = scene.pliant
    if not attachment.is_attached(scene) or scene.library:
        return
    if (place := playing(scene)) is None:
        place, take = len(world.takes), world.takes.add()
        world.takes_made += 1
        take.name, take.format_version = f"Take {world.takes_made}", FORMAT_VERSION
    records.copy(world.bake, world.takes[place].bake)
    world.active_take = place


def at(scene: Any, place: int) -> Any:
    if place >= len(takes := scene.pliant.takes):
        raise InputError(
            f'scene "{scene.name}": it has no take {place}. Choose one that is listed.'
        )
    if takes[place].format_version > FORMAT_VERSION:
        raise InputError(f'"{takes[place].name}" was made by a newer Pliant. Update the extension.')
    return takes[place]


def play(scene: Any, place: int) -> list[str]:
    """Whether or not the scene still matches it. Returns what to tell the user."""
    at(scene, place)
    note(scene)
    take = at(scene, place)  # Adding to a collection moves its entries.
    with about(f'"{take.name}" cannot be played'):
        setting_values.check_format(take.bake)
        said = attachment.attach_recorded(scene, take.bake)
    scene.pliant.active_take = place
    return said


def play_variant(scene: Any, folder: Path, what: str) -> list[str]:
    """Lists and plays a bake that was made from the attached one, and holds the same bodies."""
    note(scene)
    world, source = scene.pliant, playing(scene)
    assert source is not None
    place, take = len(world.takes), world.takes.add()
    take.name, take.format_version = f"{world.takes[source].name} {what}", FORMAT_VERSION
    records.copy(world.bake, take.bake)
    take.bake.folder = bake_folders.stored(folder)
    try:
        return play(scene, place)
    except InputError:
        remove(scene, place)
        raise


def users(scene: Any, folder_name: str) -> list[str]:
    """What would be lost with a bake's files, besides its own take in this scene."""
    found = [
        f'the locked body "{obj.name}"'
        for obj in bpy.data.objects
        if baked_bodies.is_locked(obj)
        and obj.users_collection  # Takes hold on to a deleted object until the file is saved.
        and (folder := baked_bodies.folder_of(obj))
        and folder.name == folder_name
    ]
    for each in bpy.data.scenes:
        current = playing(each)
        for place, take in enumerate(each.pliant.takes):
            needs = records.borrowed(take.bake) if each == scene else records.holders(take.bake)
            is_wanted = take.is_kept or (place == current and each == scene)
            if is_wanted and folder_name in map(records.name_of, needs):
                found.append(f'"{take.name}"')
    return found


def drop(scene: Any, obj: Any) -> None:
    for take in scene.pliant.takes:
        attachment.let_go(take.bake, obj)


def _has_bodies(scene: Any, take: Any) -> bool:
    objects = (member.object for member in take.bake.members if member.object and not member.folder)
    present = (obj for obj in objects if scene.objects.get(obj.name) == obj)
    return not all(members.is_collider(scene, obj) for obj in present)


def _has_files(take: Any) -> bool:
    folders = map(records.folder_of, records.holders(take.bake))
    return all((folder / manifest.NAME).is_file() for folder in folders)


def remove(scene: Any, place: int) -> None:
    world = scene.pliant
    world.takes.remove(place)
    world.active_take = max(0, min(world.active_take, len(world.takes) - 1))
    for name in () if world.takes else ("takes", "takes_made", "active_take"):
        world.property_unset(name)


def release_unused() -> None:
    """Lets go of deleted objects, and of takes that cannot be played again.

    A kept take outlasts its files, which may be on a disk that is away.
    """
    for scene in (each for each in bpy.data.scenes if not each.library):
        for place, take in reversed([*enumerate(scene.pliant.takes)]):
            for obj in [member.object for member in take.bake.members]:
                if obj and not obj.users_collection:
                    attachment.let_go(take.bake, obj)
            is_wanted = take.is_kept or place == playing(scene)
            if not _has_bodies(scene, take) or not (is_wanted or _has_files(take)):
                remove(scene, place)
