"""Prepares a selection one body at a time. A body is changed only once its cage is whole."""

from __future__ import annotations

from concurrent.futures import Future, ThreadPoolExecutor, wait
from typing import TYPE_CHECKING, Any

import pliant

from ..export import members, mesh_faults
from ..export.scene_export import describe_alone
from ..playback import helper_objects, modifier_stack
from ..props import setting_values
from . import manager, warmup

if TYPE_CHECKING:
    from pliant.model.model import Model


def _build(scene: pliant.Scene) -> Model:
    """A whole simulation is made so that its kernels are loaded before the user presses play."""
    return pliant.Simulation(scene, warn=False).model


class Batch:
    """Objects are held by session_uid: the user may delete or rename one while this runs."""

    current: Batch | None = None  # The one that the interface is waiting for.

    def __init__(self, objects: list[Any]) -> None:
        self._waiting = [obj.session_uid for obj in sorted(objects, key=lambda obj: obj.name)]
        self._total = len(self._waiting)
        self._building: Future[Model] | None = None
        self.prepared: list[str] = []
        self.failures: list[str] = []
        self.messages: list[str] = []

    @property
    def is_done(self) -> bool:
        return not self._waiting

    @property
    def progress(self) -> tuple[float, str]:
        if not self._building and (share := warmup.progress()) is not None:
            return share, "Compiling kernels"
        done = self._total - len(self._waiting)
        return done / self._total, f"Preparing {min(done + 1, self._total)} of {self._total}"

    def is_ready(self, scene: Any) -> bool:
        """Whether the next body's kernels are compiled."""
        return warmup.is_ready(obj for obj in scene.objects if obj.session_uid == self._waiting[0])

    def work(self, scene: Any, patience: float | None) -> None:
        """Starts or finishes the next body, waiting at most `patience` seconds for its cage."""
        obj = next((obj for obj in scene.objects if obj.session_uid == self._waiting[0]), None)
        try:
            if obj and not self._building:
                self._building = self._start(scene, obj)
            if obj and self._building:
                if not wait([self._building], patience).done:
                    return
                self._finish(scene, obj, self._building.result())
        except pliant.PliantError as error:
            self.failures.append(mesh_faults.noted(error))
        self._waiting.pop(0)
        self._building = None

    @staticmethod
    def _start(scene: Any, obj: Any) -> Future[Model]:
        if not members.is_collider(scene, obj):
            helper_objects.check_attachable(obj)
        described = describe_alone(scene, obj)
        # The thread sees no Blender data, so a cancelled build can be left to run out.
        thread = ThreadPoolExecutor(1, "pliant-prepare")
        building = thread.submit(_build, described)
        thread.shutdown(wait=False)
        return building

    def _finish(self, scene: Any, obj: Any, model: Model) -> None:
        helper_objects.separate_copies()
        if members.is_collider(scene, obj):
            helper_objects.detach(obj)
        else:
            rig = helper_objects.attach(obj)
            if rig.is_baked:
                self.messages.append(f"{obj.name} plays its bake. Detach that to play it live")
            else:
                manager.bind(rig, model.bodies[0])
            if obj.pliant.kind == "NONE":
                obj.pliant.kind = "SOLID"
        obj.pliant.format_version = scene.pliant.format_version = setting_values.FORMAT_VERSION
        self.prepared.append(obj.name)
        if members.is_body(obj):
            self.messages += modifier_stack.notes(obj)
        self.messages += [*model.mesh_notes, *model.messages]
        mesh_faults.clear(obj)
