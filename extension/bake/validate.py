"""The full check that a scene's bake is whole, matches the scene, and is what Blender shows."""

from pathlib import Path
from typing import Any

import pliant
from pliant import InputError
from pliant.bakes import manifest
from pliant.errors import about

from ..export import members
from ..export.scene_export import label
from ..playback import baked_bodies, mesh_cache
from ..props import setting_values
from ..staleness import tolerance
from . import attachment, first_release, records, watcher
from .shot import describe_shot

_MEND = "Undo that, or bake again."


def attached_bake(scene: Any) -> "pliant.Bake":
    with about(f'scene "{scene.name}"'):
        if not attachment.is_attached(scene):
            raise InputError("it has no bake. Press Bake.")
        setting_values.check_format(scene.pliant.bake)
        if not (folder := attachment.folder(scene)).is_dir():
            raise InputError(
                f"its bake's folder is missing ({folder}). Put it back, use Attach Bake on its new "
                "place, or bake again."
            )
    return pliant.open_bake(folder)


def bake_files(scene: Any) -> list[Path]:
    """The manifest of the attached bake, and every file that it lists."""
    bake = attached_bake(scene)
    return [bake.folder / name for name in (manifest.NAME, *bake.manifest["files"])]


def _borrowed(scene: Any) -> list[Any]:
    """The bodies that the attached bake collides with. Each must still play what it did."""
    found = []
    for member in scene.pliant.bake.members:
        if (
            (obj := member.object)
            and members.is_body(obj)
            and attachment.plays_apart(scene, member)
        ):
            own = baked_bodies.folder_of(obj)
            if not (member.folder and own and own.name == records.name_of(member)):
                raise InputError(f"{label(obj)}: {watcher.OTHER_TAKE}. {watcher.MEND_TAKE}")
            found.append(obj)
    return found


def _check(scene: Any, bake: "pliant.Bake") -> pliant.Scene:
    shot = describe_shot(scene, attachment.frames(scene), _borrowed(scene))
    baked = [member for member in scene.pliant.bake.members if not member.is_skipped]
    if strangers := watcher.membership(baked, shot.objects):
        raise InputError(f"{' '.join(strangers)} {_MEND}")
    described = shot.scene
    if bake.differences(described) and watcher.is_unedited(scene):
        described = tolerance.without_noise(first_release.as_read_for(bake, shot).scene, bake)
    bake.validate(described)
    metres = setting_values.metres_a_unit(scene)
    for obj, name in zip(shot.objects, bake.bodies, strict=True):
        is_moved = members.is_body(obj) and obj not in shot.borrowed
        if is_moved and (
            amiss := mesh_cache.problem(obj, bake.frames.start)
            or mesh_cache.mismatch(obj, bake, name, metres)
        ):
            raise InputError(f"{label(obj)}: {amiss}. Undo that, or use Attach Bake.")
    return described


def require_valid(scene: Any, frames: range | None = None) -> pliant.Scene:
    """Raises `InputError`, naming the cause, unless the bake can be trusted for `frames`.

    Without `frames` it must have been baked to its end. Every byte is read, and every frame of
    what is animated; the current frame is put back. Returns the scene that was baked.
    """
    try:
        bake = attached_bake(scene)
        baked = _check(scene, bake)
    except InputError as error:
        if (
            attachment.is_attached(scene)
            and scene.pliant.bake.format_version <= setting_values.FORMAT_VERSION
        ):
            watcher.note_verdict(scene, [str(error)])
        raise
    watcher.note_verdict(scene, [])
    held = f"frames {bake.frames[0]} to {bake.frames[-1]}"
    if frames is None and not bake.is_complete:
        raise InputError(f"The bake was interrupted, and holds only {held}. Press Resume.")
    if outside := [
        frame for frame in (*(frames or ())[:1], *(frames or ())[-1:]) if frame not in bake.frames
    ]:
        raise InputError(
            f"Frame {outside[-1]} is outside the bake, which holds {held}. Bake it too."
        )
    return baked
