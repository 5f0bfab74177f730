"""Makes a render job: a new folder with a copy of the open file, and its manifest."""

from datetime import UTC, datetime
from pathlib import Path
from typing import Any

import bpy

from pliant import InputError
from pliant.formats import retrying
from pliant.formats.files import file_names, unwritable

from ..bake import save_as, validate
from . import dependencies, job_manifest

_PREFIX = "render-"
_MOST_SHOWN = 5  # Obstacles in one message.


def chosen_folder(path: str) -> Path:
    if path.startswith("//") and not bpy.data.filepath:
        raise InputError(f"{path} is relative, but the file is not saved. Save it first.")
    return Path(bpy.path.abspath(path)).resolve()


def root(scene: Any) -> Path:
    if scene.pliant_render.output:
        return chosen_folder(scene.pliant_render.output)
    if not bpy.data.filepath:
        raise InputError("The renders have nowhere to go. Save the file, or choose an Output.")
    blend = Path(bpy.data.filepath).resolve()
    return blend.with_name(f"{blend.stem}_renders")


def job_to_resume(scene: Any) -> Path:
    """The chosen one, or else the newest."""
    if scene.pliant_render.job:
        return chosen_folder(scene.pliant_render.job)
    if not (found := sorted(root(scene).glob(f"{_PREFIX}*/{job_manifest.MANIFEST}"))):
        raise InputError(f"There is no render to resume in {root(scene)}. Queue one.")
    return found[-1].parent


def require_camera(scene: Any) -> None:
    if not (scene.camera or any(marker.camera for marker in scene.timeline_markers)):
        raise InputError("The scene has no active camera. Add one, or set it in Scene properties.")


def _key(block: Any) -> list[str | None]:
    """Its name and its library's, since a linked data-block may share a local one's name."""
    return [block.name, block.library and block.library.name]


def _shots(scene: Any) -> list[dict[str, Any]]:
    entries = scene.pliant_render.cameras
    if not entries:
        require_camera(scene)
        return [{"name": "active", "camera": None}]
    cameras = list(dict.fromkeys(e.camera for e in entries if e.enabled and e.camera))
    if not cameras:
        raise InputError("No camera in the list is on. Turn one on, or empty the list.")
    for camera in cameras:
        if camera.type != "CAMERA" or scene not in camera.users_scene:
            raise InputError(
                f'"{camera.name}" is not a camera in this scene. Take it off the list.'
            )
    names = file_names(camera.name for camera in cameras)
    return [{"name": n, "camera": _key(c)} for n, c in zip(names, cameras, strict=True)]


def _devices(scene: Any) -> dict[str, Any] | None:
    if scene.render.engine != "CYCLES" or scene.cycles.device != "GPU":
        return None
    preferences = bpy.context.preferences.addons["cycles"].preferences
    if (kind := preferences.compute_device_type) == "NONE":
        return None
    return {"type": kind, "ids": [d.id for d in preferences.get_devices_for_type(kind) if d.use]}


def make_job(scene: Any) -> Path:
    """Validates the bake and takes the snapshot. The open file and its path stay as they are."""
    settings, render = scene.pliant_render, scene.render
    first, last = settings.frame_start, settings.frame_end
    if last < first:
        raise InputError(
            f"The render ends on frame {last}, before its start on {first}. Raise End."
        )
    folder = root(scene) / f"{_PREFIX}{datetime.now(UTC):%Y%m%d-%H%M%S-%f}"
    shots, blocks = _shots(scene), dependencies.used_by(scene)
    if found := dependencies.obstacles(scene, blocks):
        more = f" And {len(found) - _MOST_SHOWN} more." if len(found) > _MOST_SHOWN else ""
        raise InputError(
            f"The queue cannot track this scene. {' '.join(found[:_MOST_SHOWN])}{more}"
        )
    validate.require_valid(scene, range(first, last + 1))
    sides = render.resolution_x, render.resolution_y
    contents = {
        "blender": bpy.app.version[:],
        "folder": str(folder),
        "scene": _key(scene),
        "frames": [first, last],
        "shots": shots,
        "size": [side * render.resolution_percentage // 100 for side in sides],
        "devices": _devices(scene),
    }
    outside = dependencies.outside_files(blocks)
    try:
        folder.mkdir(parents=True)
        try:
            _save_copy(folder / job_manifest.SNAPSHOT)
            job_manifest.write_job(folder, contents | {"inputs": _inputs(folder, outside)})
        except BaseException:
            retrying.tidy_tree(folder)
            raise
    except OSError as error:
        raise unwritable(folder.parent, error) from None
    return folder


def _save_copy(path: Path) -> None:
    try:
        with save_as.without_takes():
            bpy.ops.wm.save_as_mainfile(filepath=str(path), copy=True, relative_remap=True)
    except RuntimeError as error:
        why = str(error).removeprefix("Error: ").strip()
        raise InputError(f"The snapshot could not be saved: {why}") from None


def _inputs(folder: Path, outside: set[Path]) -> dict[str, str | None]:
    """Saving took the bakes along, so the snapshot does not need the originals."""
    own = [path for path in sorted(folder.rglob("*")) if path.is_file()]
    carried = {path.parts[-2:] for path in own}
    inputs = {path.relative_to(folder).as_posix(): job_manifest.checksum(path) for path in own}
    return inputs | {
        str(p): job_manifest.checksum(p) for p in sorted(outside) if p.parts[-2:] not in carried
    }


def open_job(folder: Path) -> job_manifest.Ledger:
    """Refuses at once what the background Blender could only render otherwise than before."""
    try:
        book = job_manifest.Ledger(folder)
    except job_manifest.JobError as error:
        raise InputError(str(error)) from None
    if tuple(book.job["blender"]) != bpy.app.version:
        version = ".".join(map(str, book.job["blender"]))
        raise InputError(f"{folder} was queued in Blender {version}. Resume it there.")
    if str(folder) != book.job["folder"] and not all(folder in p.parents for p in book.inputs()):
        raise InputError(
            f"{folder} was moved away from the files that it uses. Move it back to "
            f"{book.job['folder']}."
        )
    return book
