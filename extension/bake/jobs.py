"""The one bake that is running, in the library's worker process."""

from __future__ import annotations

import atexit
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import bpy

import pliant
from pliant import InputError
from pliant.bakes.job import LOG, Job

from ..export import adoption, members, mesh_faults
from ..playback import bake_folders, baked_bodies, helper_objects
from ..window import modal_jobs
from ..window.redraw import redraw_sidebars, redraw_status_bars
from . import attachment, first_release, save_as, takes, unused_bakes, watcher
from .shot import Shot, describe_shot, timeline_of


@dataclass(frozen=True)
class Running:
    """It holds no Blender data: the user may undo, rename or delete while it runs."""

    job: Job
    folder: Path
    scene: int  # A session_uid, as are the objects.
    objects: list[int]
    is_resumed: bool

    @property
    def is_fruitless(self) -> bool:
        """Whether it ended with nothing to keep: no frame, and no log that its error points to."""
        is_empty = self.job.frame is None and not self.is_resumed
        return is_empty and LOG not in (self.job.error or "")


running: Running | None = None
# How the last bake from the interface ended, by scene: an icon, and what to say.
outcomes: dict[int, tuple[str, list[str]]] = {}


def start(scene: Any, resumed: Path | None = None, shot: Shot | None = None) -> None:
    global running

    adoption.adopt_all(scene)
    helper_objects.separate_copies()
    for obj in filter(members.is_body, members.of(scene)):
        if not baked_bodies.is_locked(obj):
            helper_objects.check_attachable(obj)
    shot = shot or describe_shot(scene, timeline_of(scene))
    shot = first_release.as_begun_in(resumed, shot) if resumed else shot
    folder = resumed or bake_folders.new_folder()
    try:
        job = Job(shot.scene, folder, resume=bool(resumed))
    except InputError:
        if not resumed:
            unused_bakes.discard(folder)
        raise
    members.assign_ids(scene)
    mesh_faults.clear(*shot.objects)
    objects = [obj.session_uid for obj in shot.objects]
    running = Running(job, folder, scene.session_uid, objects, bool(resumed))
    outcomes.pop(scene.session_uid, None)
    atexit.register(stop)


def stop() -> Running | None:
    """Returns once the worker is gone. Its finished frames are kept."""
    global running
    ended, running = running, None
    if ended:
        atexit.unregister(stop)
        if not ended.job.poll():
            ended.job.cancel()
        if ended.is_fruitless:
            unused_bakes.discard(ended.folder)
        unused_bakes.note(ended.folder)
        if ended.job.error or ended.job.cancelled:
            keep_interrupted()
    return ended


def keep_interrupted() -> None:
    """Takes a bake that stopped early out of the temporary folder, once the file has a home."""
    folder = unused_bakes.interrupted() if bpy.data.filepath and not running else None
    if folder and bake_folders.is_temporary(folder):
        unused_bakes.note(save_as.carry(folder))


def cancel() -> bool:
    """False if the worker had just ended by itself, which `poll` is about to deal with."""
    assert running
    running.job.cancel()
    return running.job.cancelled and stop() is not None


def _borrowed_by(scene: Any, bake: pliant.Bake) -> list[Any]:
    """The baked bodies that are colliders in it. One that has been renamed goes by its lock."""
    kinds = {entry["name"]: entry["kind"] for entry in bake.manifest["bodies"]}
    return [
        obj
        for obj in filter(baked_bodies.is_baked, scene.objects)
        if kinds.get(obj.name_full, "collider" * baked_bodies.is_locked(obj)) == "collider"
    ]


def attach(scene: Any, bake: pliant.Bake, objects: list[int] | None = None) -> list[str]:
    """Attaches a bake if it is one of the scene as it is now. Returns what to tell the user."""
    first, last = bake.frames.start, bake.manifest["frame_end"]
    shot = describe_shot(scene, range(first, last + 1), _borrowed_by(scene, bake))
    shot = first_release.as_read_for(bake, shot)
    if objects is not None and objects != [obj.session_uid for obj in shot.objects]:
        raise InputError("bodies or colliders were added or removed. Bake again.")
    bake.validate(shot.scene)
    takes.note(scene)
    taken = attachment.attach(scene, shot, bake)
    takes.note(scene)
    replaced(scene)
    return [*taken, *attachment.warnings(scene)]


def detach(scene: Any) -> None:
    takes.note(scene)
    attachment.detach(scene)
    replaced(scene)


def replaced(scene: Any) -> None:
    watcher.begin(scene)
    unused_bakes.forget()
    outcomes.pop(scene.session_uid, None)


def conclude() -> list[str]:
    """Once the worker has ended, attaches its bake or raises what went wrong."""
    ended = stop()
    assert ended
    if ended.job.error or ended.job.cancelled:
        raise ended.job.refusal or pliant.PliantError(ended.job.error or "The bake was cancelled.")
    scene = next((each for each in bpy.data.scenes if each.session_uid == ended.scene), None)
    folder = save_as.bring_home(ended.folder)
    if not scene:
        raise InputError(f"The scene is gone. Its bake is in {folder}.")
    try:
        said = attach(scene, pliant.open_bake(folder), ended.objects)
    except InputError as error:
        raise InputError(f"The new bake was not attached: {error}") from None
    if warning := save_as.warning(scene):
        print(f"Pliant: {warning}")
    return said


def wait() -> list[str]:
    assert running
    try:
        running.job.wait()
    except BaseException:
        stop()
        raise
    return conclude()


def _is_busy() -> bool:
    """Attaching goes through the timeline, which must not happen under a tool or a render."""
    windows = bpy.context.window_manager.windows
    tools = (tool for window in windows for tool in window.modal_operators)
    is_editing = any(
        tool.bl_idname.startswith(("TRANSFORM", "SCULPT", "PAINT", "PLIANT")) for tool in tools
    )
    return is_editing or any(map(bpy.app.is_job_running, ("RENDER", "OBJECT_BAKE")))


def poll() -> float | None:
    if _is_busy():
        return modal_jobs.POLL_SECONDS
    redraw_sidebars()
    redraw_status_bars()
    if not running:
        return None
    if not running.job.poll():
        return modal_jobs.POLL_SECONDS
    scene = running.scene
    try:
        outcomes[scene] = ("INFO", conclude())
    except pliant.PliantError as error:
        outcomes[scene] = ("ERROR", [mesh_faults.noted(error)])
        print(f"Pliant: {error}")
    else:
        bpy.ops.ed.undo_push(message="Attach Bake")
    return None


def forget() -> None:
    stop()
    outcomes.clear()
    modal_jobs.unwatch(poll)
