"""Takes a bake along when its file is saved somewhere new, so that each .blend owns its bakes."""

from pathlib import Path

import bpy

from pliant.bakes import manifest

from . import folders, record

_carried: list[tuple[int, Path, Path]] = []  # A scene's session_uid, from where, and to where.


def before_save(blend: str) -> None:
    _carried.clear()
    for scene in bpy.data.scenes if blend else ():
        if scene.library or not record.is_attached(scene):
            continue
        source = record.folder(scene)
        target = folders.root(blend) / source.name
        if (
            not folders.is_ours(source)
            or not source.is_dir()
            or target.resolve() == source.resolve()
        ):
            continue
        try:
            folders.copy(source, target)
        except OSError as error:
            print(
                f"Pliant: the bake could not be copied to {target}, and stays in {source}: {error}"
            )
            continue
        record.repoint(scene, source, target, blend)
        _carried.append((scene.session_uid, source, target))


def after_save(blend: str) -> None:
    """After Save Copy, or a save that failed, the open file goes on with the folder that it had."""
    scenes = {scene.session_uid: scene for scene in bpy.data.scenes}
    for scene, source, target in _carried:
        record.repoint(scenes[scene], source, target if bpy.data.filepath == blend else source)
    _carried.clear()


def reclaim() -> None:
    """Plays the file's own copy of a bake again, where its paths lead elsewhere.

    They do after an undo to before Save As, and in a file saved without Remap Relative.
    """
    for scene in bpy.data.scenes:
        if not scene.library and record.is_attached(scene):
            source = record.folder(scene)
            own = folders.root() / source.name
            is_astray = record.played_folders(scene) != [own]
            if is_astray and folders.is_ours(source) and (own / manifest.NAME).is_file():
                record.repoint(scene, source, own)
