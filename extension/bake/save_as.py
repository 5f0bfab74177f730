"""Takes a bake along when its file is saved somewhere new, so that each .blend owns its bakes."""

import contextlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import bpy

from pliant.bakes import manifest
from pliant.formats import retrying

from ..playback import bake_folders, mesh_cache
from ..window.redraw import redraw_sidebars
from . import attachment, records, unused_bakes

_carried: list[tuple[int, Path, Path]] = []  # A scene's session_uid, from where, and to where.
_failures: dict[str, str] = {}  # Why a bake could not be copied, by its folder's name.
_paths: dict[int, list[Path]] = {}  # By scene: where its records led before the save.
_carries_takes = True


@contextlib.contextmanager
def without_takes() -> Iterator[None]:
    """For a copy that will only ever play what plays now."""
    global _carries_takes
    _carries_takes = False
    try:
        yield
    finally:
        _carries_takes = True


def _holders(scene: Any) -> list[Any]:
    return [holder for record in records.every(scene) for holder in records.holders(record)]


def _played(scene: Any) -> list[Path]:
    """The attached bake's folder, and then those of locked bodies."""
    found = [attachment.folder(scene)] if attachment.is_attached(scene) else []
    found += sorted(mesh_cache.file_of(m).parent for m in attachment.every_mesh_cache(scene))
    return _each_once(found)


def _needed(scene: Any) -> list[Path]:
    """What must go with the file."""
    holders = records.borrowed(scene.pliant.bake) + records.kept(scene) * _carries_takes
    return _each_once([*_played(scene), *map(records.folder_of, holders)])


def _each_once(folders: list[Path]) -> list[Path]:
    firsts: dict[str, Path] = {}
    for folder in folders:
        firsts.setdefault(folder.name, folder)
    return [*firsts.values()]


def carry(source: Path, blend: str = "") -> Path:
    """Copies a bake beside a .blend, or failing that sees that it lasts. Returns where it is."""
    try:
        target = bake_folders.copy(source, bake_folders.root(blend) / source.name)
    except OSError as error:
        _failures[source.name] = error.strerror or str(error)
        return _sheltered(source, blend) if bake_folders.is_temporary(source) else source
    _failures.pop(source.name, None)
    return target


def _sheltered(source: Path, blend: str) -> Path:
    lasting, near = (place / source.name for place in bake_folders.refuges(blend))
    with contextlib.suppress(OSError):
        return bake_folders.copy(source, lasting)
    with contextlib.suppress(OSError):
        near.parent.mkdir(exist_ok=True)
        return retrying.replace(source, near)
    return source


def bring_home(source: Path) -> Path:
    """Moves a bake that nothing plays yet, if the file was saved somewhere new since it began."""
    if bake_folders.is_same(source.parent, bake_folders.root()) or not source.is_dir():
        return source
    if (target := carry(source)) != source:
        unused_bakes.discard(source)
    return target


def warning(scene: Any) -> str | None:
    """What to say while a saved file's bake could not be put beside it."""
    for folder in _needed(scene) if bpy.data.filepath else ():
        is_left = folder.name in _failures and folder.parent != bake_folders.root()
        if is_left or bake_folders.is_in_refuge(folder):
            return _explained(folder, "")
    return None


def _explained(folder: Path, blend: str) -> str:
    why = f" ({_failures[folder.name]})" if folder.name in _failures else ""
    if bake_folders.is_temporary(folder):
        fate = f"It is still in {folder}, which Blender deletes on closing."
    else:
        fate = f"It is kept in {folder}, and plays from there."
    return (
        f"The bake could not be copied to {bake_folders.root(blend)}{why}. {fate} Make room or "
        "save elsewhere: each save tries again."
    )


def _tell(text: str) -> None:
    """A handler has no operator to report through."""
    print(f"Pliant: {text}")
    if bpy.context.window and not bpy.app.background:

        def draw(menu: Any, _context: Any) -> None:
            for sentence in text.split(". "):
                menu.layout.label(text=sentence, translate=False)

        bpy.context.window_manager.popup_menu(draw, title="Pliant", icon="ERROR")
        redraw_sidebars()


def before_save(blend: str) -> None:
    _carried.clear()
    _paths.clear()
    for scene in (each for each in bpy.data.scenes if blend and not each.library):
        needed, paths = _needed(scene), [*map(records.folder_of, _holders(scene))]
        _paths[scene.session_uid] = paths
        for source in needed:
            _bring(scene, source, blend)
        carried = {source.name for uid, source, _ in _carried if uid == scene.session_uid}
        for holder, path in zip(_holders(scene), paths, strict=True):
            if path.name not in carried:
                holder.folder = bake_folders.stored(path, blend)


def _bring(scene: Any, source: Path, blend: str) -> None:
    own = bake_folders.root(blend) / source.name
    if not bake_folders.is_ours(source) or bake_folders.is_same(own, source):
        return
    # A scene that shares the bake may already have had it moved.
    known = (target for _, earlier, target in _carried if earlier == source)
    if target := next(known, None) or (source.is_dir() and carry(source, blend)):
        attachment.repoint(scene, source, target, blend, absolute=target != own)
        _carried.append((scene.session_uid, source, target))


def after_save(blend: str, *, is_saved: bool) -> None:
    """After Save Copy, or a save that failed, the open file goes on with the folder that it had."""
    scenes = {scene.session_uid: scene for scene in bpy.data.scenes}
    is_open = bpy.data.filepath == blend
    for scene, paths in () if is_open else _paths.items():
        for holder, path in zip(_holders(scenes[scene]), paths, strict=True):
            holder.folder = bake_folders.stored(path)
    _paths.clear()
    for scene, source, target in _carried:
        is_home = target.parent == bake_folders.root(blend)
        played = target if is_open or not source.is_dir() else source
        attachment.repoint(scenes[scene], source, played, absolute=is_open and not is_home)
        if is_saved and not is_home:
            _tell(_explained(target, blend))
        elif is_saved and is_open and source.parent in bake_folders.refuges():
            unused_bakes.discard(source)
    _carried.clear()


def reclaim() -> None:
    """Plays the file's own copy of a bake again, where its paths lead elsewhere.

    They do after an undo to before Save As, in a file saved without Remap Relative, and in one that
    was moved away from a bake in a refuge.
    """
    for scene in (each for each in bpy.data.scenes if not each.library):
        for source in _played(scene):
            places = [
                place / source.name for place in (bake_folders.root(), *bake_folders.refuges())
            ]
            places += [source] * bake_folders.is_in_refuge(source)
            own = next((place for place in places if (place / manifest.NAME).is_file()), None)
            played = {mesh_cache.file_of(m).parent for m in attachment.every_mesh_cache(scene)}
            is_astray = {each for each in played if each.name == source.name} != {own}
            if own and is_astray and bake_folders.is_ours(source):
                attachment.repoint(scene, source, own)
