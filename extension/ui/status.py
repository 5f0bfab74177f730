"""The lines at the top of the tab: the size and pace of what plays, and the state of the bake."""

from functools import lru_cache
from pathlib import Path
from typing import Any

import pliant

from ..bake import attachment, jobs, save_as, watcher
from ..controls.widgets import count, duration
from ..live import manager
from ..live.frame_cache import Run
from ..playback import baked_bodies, helper_objects


def _cost(nodes: int, chosen: list[dict[str, Any]], seconds: float | None) -> tuple[str, ...]:
    """`chosen` is what the solver settled on for each body. Final's own substeps have no count."""
    substeps = max((each.get("substeps", 0) for each in chosen), default=0)
    size = count(nodes, "node") + f", {count(substeps, 'substep')}" * bool(substeps)
    return size, "Not played yet" if seconds is None else f"{duration(seconds)} a frame"


def _of_run(run: Run) -> tuple[str, ...]:
    simulation = run.simulation
    nodes = sum(
        len(body.discrete.positions) for key, body in run.bodies.items() if key not in run.colliders
    )
    chosen = simulation.solver.effective(pliant.Inputs.at(simulation.scene, simulation.frame))
    size, pace = _cost(nodes, chosen, run.seconds_a_frame)
    return size + ", on the GPU" * (simulation.device == "gpu"), pace


@lru_cache(maxsize=1)
def _of_bake(folder: Path, _last_frame: int) -> tuple[str, ...]:
    try:
        bake = pliant.open_bake(folder)
        bodies = [each for each in bake.manifest["bodies"] if each["kind"] != "collider"]
        seconds = bake.manifest["seconds"]["solve"] / max(1, len(bake.frames) - 1)
        chosen = [each["effective"] for each in bodies]
        return _cost(sum(each["nodes"] for each in bodies), chosen, seconds)
    except (pliant.InputError, KeyError):
        return "Its files cannot be read", "Press Validate"


def _bake_state(scene: Any) -> tuple[str, str]:
    kept = scene.pliant.bake
    if jobs.running:
        return f"baking, {jobs.running.job.share:.0%}", "SORTTIME"
    if not attachment.is_attached(scene):
        return "no bake", "PHYSICS"
    if watcher.problems(scene):
        return "bake is stale", "ERROR"
    if save_as.warning(scene):
        return "bake not copied", "ERROR"
    return "partly baked" if kept.last_finished < kept.last else "baked", "CHECKMARK"


def status_of(scene: Any, *, offers_prepare: bool = False) -> tuple[str, str, str]:
    """Two lines, and an icon. `offers_prepare` is whether the Body panel has that button."""
    player, (state, icon) = manager.player(scene), _bake_state(scene)
    if attachment.is_attached(scene):
        size, pace = _of_bake(attachment.folder(scene), scene.pliant.bake.last_finished)
    elif not helper_objects.rigs_in(scene.objects):
        size = "Only locked bodies" if baked_bodies.locked(scene) else "Nothing is prepared"
        pace = "Press Prepare" if offers_prepare else "Select a mesh"
    elif run := player.sandbox or player.run:
        size, pace = _of_run(run)
    else:
        size, pace = "Prepared", "Press Play"
    return size, f"{pace}; {state}", icon
