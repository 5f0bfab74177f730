"""Compiles the kernels in another process, so that the first Prepare does not freeze Blender."""

import atexit
import subprocess
import threading
import time
from collections.abc import Iterable, Sequence
from typing import Any

import bpy

from pliant.compute.processes import start_python
from pliant.solvers.warmup import COMPILING, Milestone
from pliant.solvers.warmup_forecast import Forecast

from ..controls.widgets import time_left
from ..export import members
from ..geometry import stitches
from ..playback import baked_bodies
from ..props import constraints, features, seams
from ..window.redraw import redraw_sidebars

WAITING = "Live starts once the kernels are compiled."
_POLL_SECONDS = 0.25
_STAGES = {
    Milestone.LONE_SOLID: "Solids",
    Milestone.SOLIDS: "Contact",
    Milestone.CLOTH: "Cloth, rods",
    Milestone.LIVE: "Characters",
    Milestone.GARMENTS: "Garments",
    Milestone.PLASTICITY: "Plasticity",
    Milestone.HAIR: "Hair",
    Milestone.JOINTS: "Joints",
    Milestone.FINAL: "Final",
}


class _Worker:
    def __init__(self, order: Sequence[Milestone]) -> None:
        self.pending, self.forecast = tuple(order), Forecast(order, time.monotonic())
        self.is_compiling = False  # While it only loads, it would gain nothing by a new order.
        self.process = start_python(
            ["-m", "pliant.solvers.warmup", *(each.name for each in order)],
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
        )
        threading.Thread(target=self._listen, daemon=True).start()

    def _listen(self) -> None:
        assert self.process.stdout
        with self.process.stdout as lines:
            for line in lines:
                self.is_compiling |= line.strip() == COMPILING
                if self.pending and line.strip() == self.pending[0].name:
                    self.pending = self.pending[1:]
                    self.forecast.note(time.monotonic())

    def end(self) -> None:
        self.process.kill()
        self.process.wait()


_worker: _Worker | None = None
_hurried: set[Milestone] = set()  # Each only once, or two askers would restart the worker for ever.
_seen: tuple[int, int] | None = None  # The scene that was last looked at, and its size.


def start() -> None:
    stop()
    _work_on([*Milestone])
    atexit.register(stop)
    bpy.app.timers.register(_poll, persistent=True)


def _work_on(order: Sequence[Milestone]) -> None:
    """If the worker cannot run, the kernels are compiled in Blender when first needed."""
    global _worker
    if _worker:
        _worker.end()  # The cache keeps what it has finished.
    try:
        _worker = _Worker(order)
    except OSError as error:
        _worker = None
        print(f"Pliant could not start compiling in the background: {error}")


def _pending() -> tuple[Milestone, ...]:
    return _worker.pending if _worker and _worker.process.poll() is None else ()


def progress() -> float | None:
    """The share done, or None if nothing is being compiled."""
    return _worker.forecast.share(time.monotonic()) if _worker and _pending() else None


def status() -> str | None:
    """The stage that is being compiled, and the time left of them all."""
    if not _worker or not (pending := _pending()):
        return None
    left = time_left(_worker.forecast.seconds_left(time.monotonic()))
    return f"{len(Milestone) - len(pending) + 1}/{len(Milestone)} {_STAGES[pending[0]]}, {left}"


def _may_twist(obj: Any) -> bool:
    body = obj.pliant
    is_shaped = body.keep_bends or body.keep_style or body.hair or body.rest_twist
    return body.kind == "ROD" and bool(is_shaped or body.is_property_set("twist_young"))


def _is_garment(obj: Any) -> bool:
    if obj.type != "MESH" or obj.pliant.kind != "CLOTH":
        return False
    is_sewn = seams.acting(obj) or len(stitches.within(obj.data))
    uses = features.can_tear(obj), features.holds_gas(obj), obj.pliant.stretch_limit
    return bool(is_sewn) or any(uses)


def milestones_for(objects: Iterable[Any]) -> set[Milestone]:
    def is_solid(obj: Any) -> bool:
        is_unset = obj.pliant.kind == "NONE" and not members.is_collider(scene, obj)
        return (obj.pliant.kind == "SOLID" and not baked_bodies.is_baked(obj)) or is_unset

    scene, found = bpy.context.scene, list(objects)
    solids = [obj for obj in found if is_solid(obj)]
    has_others = len(solids) < len(found) or bool(scene.pliant.fields)
    touch = len(found) > 1 or any(obj.pliant.self_contact for obj in solids)
    is_checked = any(obj.pliant.meshing == "CONFORMING" for obj in solids)
    needs = {
        Milestone.LONE_SOLID: solids,
        Milestone.SOLIDS: solids and (touch or is_checked),
        Milestone.CLOTH: has_others,
        Milestone.LIVE: solids and (has_others or any(map(features.uses_any, solids))),
        Milestone.GARMENTS: any(map(_is_garment, found)),
        Milestone.PLASTICITY: any(o.pliant.yield_stretch or o.pliant.yield_angle for o in found),
        Milestone.HAIR: any(map(_may_twist, found)),
        Milestone.JOINTS: constraints.acting(scene)
        or any(o.pliant_robot.articulated for o in scene.objects),
        Milestone.FINAL: scene.pliant.quasistatic,
    }
    return {milestone for milestone, is_needed in needs.items() if is_needed}


def is_ready(objects: Iterable[Any]) -> bool:
    """Whether Live can simulate these together without compiling. If not, they go first."""
    if not _worker or not (pending := _pending()):
        return True
    missing = milestones_for(objects) & {*pending}
    if _worker.is_compiling and missing - _hurried:
        _hurried.update(missing)
        order = sorted(pending, key=lambda each: each not in _hurried)
        if order != [*pending]:
            _work_on(order)
    return not missing


def _poll() -> float | None:
    global _seen
    scene = bpy.context.scene
    seen = scene.session_uid, len(scene.objects)
    if _worker and _worker.is_compiling and _seen != seen:
        _seen = seen
        is_ready(members.of(scene))
    redraw_sidebars()
    return None if progress() is None else _POLL_SECONDS


def stop() -> None:
    global _worker, _seen
    if _worker:
        _worker.end()
    _worker = _seen = None
    _hurried.clear()
    atexit.unregister(stop)
    if bpy.app.timers.is_registered(_poll):
        bpy.app.timers.unregister(_poll)
