"""Records the steps that a program takes as a bake."""

import contextlib
import os
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

from pliant.bakes import folders
from pliant.bakes.comparing import STEPPED
from pliant.bakes.locking import busy, locked
from pliant.bakes.publishing import publish
from pliant.bakes.recording import Recording
from pliant.bakes.resuming import salvage
from pliant.errors import InputError
from pliant.formats.files import unwritable
from pliant.scene.values import FRAME
from pliant.solvers.simulation import Simulation


@contextlib.contextmanager
def record(simulation: Simulation, folder: str | os.PathLike[str]) -> Iterator[None]:
    """Writes the present frame, and one for each step within the block, as a bake in `folder`.

    A bake already there is replaced as the block ends. If that is by an error, it is kept, and the
    new frames go beside it as those of an interrupted bake do.
    """
    if not isinstance(simulation, Simulation):
        raise InputError("record needs a pliant.Simulation, and then a folder.")
    target = Path(folder)
    scene = replace(simulation.scene, frame_start=simulation.frame, frame_end=int(FRAME.high))
    with contextlib.ExitStack() as stack:
        with _writing(target):
            folders.check_target(target)
            stack.enter_context(folders.made(target))
            stack.enter_context(locked(target / folders.LOCK, busy(target)))
            salvage(target)
            recording = Recording(target, scene, simulation, 0.0, is_resumable=False)
            recording.plan["fingerprint"] = STEPPED
            recording.commit()

        def append() -> None:
            with _writing(target):
                recording.append()

        simulation.observers.append(append)
        stack.callback(simulation.observers.remove, append)
        try:
            append()
            yield
            with _writing(target):
                recording.catch_up()
                last = scene.frame_start + recording.count - 1
                recording.plan["frame_end"] = recording.plan["settings"]["frame_end"] = last
                publish(target, target, recording.plan, recording.count)
        except BaseException:
            with contextlib.suppress(OSError, InputError):
                recording.catch_up()
                salvage(target)
            raise


@contextlib.contextmanager
def _writing(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise unwritable(folder, error) from None
