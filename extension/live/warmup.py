"""Compiles the kernels in another process, so that the first Prepare does not freeze Blender."""

import atexit
import contextlib
import subprocess
import threading
import time
from collections.abc import Iterable
from typing import Any

import bpy

from pliant.compute.processes import start_python
from pliant.solvers.warmup import Forecast, Milestone

from ..controls.widgets import time_left
from ..export import members
from ..geometry import stitches
from ..playback import baked_bodies
from ..props import features, seams
from ..window.redraw import redraw_sidebars

WAITING = "Live starts once the kernels are compiled."
_POLL_SECONDS = 0.25
_STAGES = {
    Milestone.LONE_SOLID: "Solids",
    Milestone.SOLIDS: "Contact",
    Milestone.LIVE: "Cloth, rods",
    Milestone.FINAL: "Final",
    Milestone.PLASTICITY: "Garments",
}


class _Worker:
    def __init__(self) -> None:
        self.share, self.forecast = 0.0, Forecast(time.monotonic())
        self.process = start_python(
            ["-m", "pliant.solvers.warmup"],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                with contextlib.suppress(ValueError):
                    self.share = float(line)
                    self.forecast.note(time.monotonic())


_worker: _Worker | None = None


def start() -> None:
    """If the worker cannot run, the kernels are compiled in Blender when first needed."""
    global _worker
    stop()
    try:
        _worker = _Worker()
    except OSError as error:
        print(f"Pliant could not start compiling in the background: {error}")
        return
    atexit.register(stop)
    bpy.app.timers.register(_poll, persistent=True)


def progress() -> float | None:
    """The share done, or None if nothing is being compiled."""
    return _worker.share if _worker and _worker.process.poll() is None else None


def status() -> str | None:
    """The stage that is being compiled, and the time left of them all."""
    if not _worker or (share := progress()) is None:
        return None
    place = min(sum(share >= each.value for each in Milestone), len(Milestone) - 1)
    left = time_left(_worker.forecast.seconds_left(time.monotonic()))
    return f"{place + 1}/{len(Milestone)} {_STAGES[[*Milestone][place]]}, {left}"


def _is_garment(obj: Any) -> bool:
    if obj.type != "MESH" or obj.pliant.kind != "CLOTH":
        return False
    is_sewn = seams.acting(obj) or len(stitches.within(obj.data))
    uses = features.can_tear(obj), features.holds_gas(obj), obj.pliant.stretch_limit
    return bool(is_sewn) or any(uses)


def _milestone_for(objects: Iterable[Any]) -> Milestone:
    def is_solid(obj: Any) -> bool:
        is_unset = obj.pliant.kind == "NONE" and not members.is_collider(bpy.context.scene, obj)
        return (obj.pliant.kind == "SOLID" and not baked_bodies.is_baked(obj)) or is_unset

    found = list(objects)
    if any(obj.pliant.yield_stretch or obj.pliant.yield_angle or _is_garment(obj) for obj in found):
        return Milestone.PLASTICITY
    if bpy.context.scene.pliant.quasistatic:
        return Milestone.FINAL
    is_plain = all(is_solid(obj) and not features.uses_any(obj) for obj in found)
    if not is_plain or bpy.context.scene.pliant.fields:
        return Milestone.LIVE
    touch = len(found) > 1 or any(obj.pliant.self_contact for obj in found)
    is_checked = any(obj.pliant.meshing == "CONFORMING" for obj in found)
    return Milestone.SOLIDS if touch or is_checked else Milestone.LONE_SOLID


def is_ready(objects: Iterable[Any]) -> bool:
    """Whether Live can simulate these together without compiling what the worker still has to."""
    return (share := progress()) is None or share >= _milestone_for(objects).value


def _poll() -> float | None:
    redraw_sidebars()
    return None if progress() is None else _POLL_SECONDS


def stop() -> None:
    global _worker
    if _worker:
        _worker.process.kill()
        _worker.process.wait()
        _worker = None
        atexit.unregister(stop)
        if bpy.app.timers.is_registered(_poll):
            bpy.app.timers.unregister(_poll)
