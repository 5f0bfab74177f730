"""Simulates a scene into a bake folder."""

import contextlib
import errno
import os
import time
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from pliant.bakes import folders, manifest
from pliant.bakes.comparing import as_begun
from pliant.bakes.locking import busy, locked
from pliant.bakes.publishing import discard_unfinished, publish
from pliant.bakes.reading import Bake, open_bake
from pliant.bakes.recording import Recording
from pliant.bakes.resuming import has_further_run, resume_point, salvage, unfinished_folder
from pliant.errors import InputError, SolveError
from pliant.formats.files import unwritable
from pliant.scene.scene import Scene
from pliant.solvers.simulation import Simulation

Progress = Callable[[int], None]
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)


def bake(
    scene: Scene,
    folder: str | os.PathLike[str],
    *,
    progress: Progress | None = None,
    threads: int | None = None,
    resume: bool = False,
) -> Bake:
    """Simulates every frame into `folder`, calling `progress(frame)` as each is written.

    A bake already there is replaced only once the new one is whole. However a bake stops early,
    its finished frames are kept without displacing that one, and `resume` goes on from their last
    checkpoint. It also goes on from a whole bake whose `frame_end` has been raised, and keeps every
    frame of one whose `frame_end` has been lowered.
    """
    if not isinstance(scene, Scene):
        raise InputError("bake needs a pliant.Scene; pliant.load_scene reads one from a file.")
    target = Path(folder)
    try:
        folders.check_target(target)
        with folders.made(target), locked(target / folders.LOCK, busy(target)):
            salvage(target)
            earlier = resume_point(scene, target) if resume else None
            if earlier and earlier.frames[-1] > scene.frame_end:
                progress = _only_for(scene.frames, progress)
                scene = replace(scene, frame_end=earlier.frames[-1])
            if earlier and _is_done(earlier, scene, target):
                if not has_further_run(earlier):
                    discard_unfinished(target)
                folders.delete_unlisted(target.resolve(), earlier.manifest["files"])
                return earlier
            try:
                _record(scene, target, earlier, progress, threads)
            except BaseException:
                with contextlib.suppress(OSError, InputError):  # The next to come tries again.
                    salvage(target)
                raise
    except OSError as error:
        if error.errno in _NO_ROOM:
            raise InputError(
                f"{target}: it cannot be written ({error.strerror}). Any finished frames are kept. "
                "Make room, or move the folder, and resume the bake."
            ) from None
        raise unwritable(target, error) from None
    return open_bake(target)


def _only_for(frames: range, progress: Progress | None) -> Progress:
    return lambda frame: progress(frame) if progress and frame in frames else None


def _is_done(earlier: Bake, scene: Scene, folder: Path) -> bool:
    whole = earlier.folder == folder and earlier.is_complete and earlier.frames == scene.frames
    renamed = earlier.bodies != [body.name for body in scene.bodies]
    return whole and not renamed


def _record(
    scene: Scene, folder: Path, earlier: Bake | None, progress: Progress | None, threads: int | None
) -> None:
    began = time.perf_counter()
    earlier = earlier if earlier and "checkpoint" in earlier.manifest else None
    simulation = Simulation(
        as_begun(earlier.manifest, scene) if earlier else scene, threads=threads
    )
    recording = Recording(folder, scene, simulation, time.perf_counter() - began)
    if earlier:
        recording.take_over(earlier)
    recording.commit()
    for frame in scene.frames[recording.count :]:
        if frame > scene.frame_start:
            try:
                simulation.step()
            except SolveError as error:
                raise _kept(error, recording, folder, scene.frames[: recording.count]) from None
        recording.append()
        try:
            if progress:
                progress(frame)
        except BaseException:  # Between frames the state is sound, so nothing need be solved twice.
            with contextlib.suppress(OSError):
                recording.catch_up()
                recording.checkpoint()
            raise
    recording.catch_up()
    recording.checkpoint()
    recording.note_effective()
    publish(folder, folder, recording.plan, recording.count)


def _kept(error: SolveError, recording: Recording, folder: Path, frames: range) -> SolveError:
    """Publishes the frames before a failed one."""
    target = unfinished_folder(folder) if (folder / manifest.NAME).exists() else folder
    recording.catch_up()
    recording.note_effective()
    publish(folder, target, recording.plan, recording.count, str(error), recording.steps())
    return SolveError(f"{error} Frames {frames[0]} to {frames[-1]} are in {target}.")
