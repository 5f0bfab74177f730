"""Simulates a scene into a bake folder."""

import json
import os
import time
from collections.abc import Callable, Sequence
from dataclasses import asdict
from pathlib import Path

from pliant.bakes import manifest
from pliant.bakes.reading import Bake, open_bake
from pliant.bakes.recording import Recording
from pliant.bakes.staging import UNFINISHED, Staging, check_target
from pliant.contact.table import effective_pairs
from pliant.errors import SolveError
from pliant.formats.files import unwritable
from pliant.model.inputs import Inputs
from pliant.scene.fingerprint import fingerprint, plain_settings
from pliant.scene.scene import Scene
from pliant.solvers.record import StepRecord
from pliant.solvers.simulation import Simulation
from pliant.version import __version__


def bake(
    scene: Scene,
    folder: str | os.PathLike[str],
    *,
    progress: Callable[[int], None] | None = None,
    threads: int | None = None,
) -> Bake:
    """Simulates every frame into `folder`, calling `progress(frame)` as each is written.

    A bake already there is replaced only once the new one is whole. If the solve cannot go on,
    its finished frames are kept, without displacing that bake, and `SolveError` says where.
    """
    target = Path(folder)
    try:
        check_target(target)
        staging = Staging(target)
        try:
            _record(scene, staging, target, progress, threads)
        finally:
            staging.discard()
    except OSError as error:
        raise unwritable(target, error) from None
    return open_bake(target)


def _log(path: Path, records: Sequence[StepRecord]) -> None:
    if records:
        with path.open("a", encoding="utf-8") as file:
            file.writelines(json.dumps(asdict(record)) + "\n" for record in records)


def _record(
    scene: Scene,
    staging: Staging,
    target: Path,
    progress: Callable[[int], None] | None,
    threads: int | None,
) -> None:
    began = time.perf_counter()
    simulation = Simulation(scene, threads=threads)
    recordings = [Recording(staging, simulation.model, body) for body in simulation.model.bodies]
    steps = staging.folder / "steps.jsonl"
    prepared, failure = time.perf_counter(), None
    try:
        for frame in scene.frames:
            if frame > scene.frame_start:
                try:
                    simulation.step()
                finally:
                    _log(steps, simulation.solver.records)
            for recording in recordings:
                recording.append(simulation.solver.positions())
            if progress:
                progress(frame)
    except SolveError as error:
        failure = str(error)
        if (target / manifest.NAME).exists():
            target = target / UNFINISHED
    effective = simulation.solver.effective(Inputs.at(scene, simulation.frame))
    contents = {
        "pliant": __version__,
        "fingerprint": fingerprint(scene),
        "frames": [scene.frame_start, simulation.frame],
        "failure": failure,
        "messages": simulation.messages,
        "seconds": {"prepare": prepared - began, "solve": time.perf_counter() - prepared},
        "settings": plain_settings(scene),
        "contact": effective_pairs(scene, Inputs.at(scene, scene.frame_start)),
        "bodies": [r.finish(used) for r, used in zip(recordings, effective, strict=True)],
    }
    if steps.exists():
        contents["steps"] = staging.seal(steps, "steps")
    staging.publish(target, contents)
    if failure:
        raise SolveError(
            f"{failure} Frames {scene.frame_start} to {simulation.frame} are in {target}."
        )
