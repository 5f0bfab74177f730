"""Live in one scene: when to restart, when to step, and what each body shows."""

from __future__ import annotations

import dataclasses
from typing import Any

import pliant
from pliant.model.inputs import animatable
from pliant.scene.fingerprint import fingerprint

from . import animation, properties, warmup
from .describing import describe_body, describe_scene
from .poses import Pose, can_move
from .rigs import Rig
from .runs import Run

LONGEST_SKIP = 8  # Frames. Catching up on more would freeze the interface.


def is_live(rig: Rig) -> bool:
    return rig.obj.pliant.live and rig.obj.pliant.kind not in ("NONE", "COLLIDER")


def _without_inputs(owner: Any, **changes: Any) -> Any:
    """With the settings that each frame supplies put back to their defaults."""
    kind: type = type(owner)
    defaults = {name: getattr(kind, name) for name in animatable(kind)}
    return dataclasses.replace(owner, **defaults, **changes)


class Player:
    """It holds no Blender data, so undo cannot leave it pointing at freed memory."""

    def __init__(self) -> None:
        self.run: Run | None = None
        self.errors: dict[int | None, str] = {}  # By rig, or under None for the whole scene.
        self.notice: str | None = None  # Why the frame on show is not the current one.
        self.unrendered: str | None = None  # Stays until Live next steps.
        self._restarting = True
        self._identity: object = None  # Of the scene that the run was built from.
        self._start_poses: dict[int, Pose] = {}
        self._start_frame: int | None = None

    def visit_start(self, scene: Any, rigs: list[Rig], depsgraph: Any) -> None:
        """On or before the start frame. The cache is kept only if playing would refill it alike."""
        self._follow_start(scene)
        self._restarting, self.notice = True, None
        if scene.frame_current == scene.frame_start:
            self._start_poses = {rig.key: Pose.of(rig.obj, depsgraph) for rig in rigs}
        # A review reads every mesh, which is too slow for each stroke of a brush.
        if (self.run or self.errors) and all(rig.obj.mode == "OBJECT" for rig in rigs):
            self._review(scene, rigs, depsgraph)

    def advance(self, scene: Any, rigs: list[Rig], depsgraph: Any) -> None:
        """Steps up to the current frame, which is after the start, if that is near enough."""
        self._follow_start(scene)
        frame, self.notice = scene.frame_current, None
        if self._restarting and not self._begin(scene, rigs, depsgraph):
            return
        if not (run := self.run):
            return
        missing = range(run.simulation.frame + 1, frame + 1)
        if missing and len(missing) <= LONGEST_SKIP and not run.failure:
            self.unrendered = None
            for inputs in self._inputs(run, scene, rigs, depsgraph, missing):
                if not run.failure:
                    run.step(inputs, scene.pliant.cache_limit * 10**6)
        if frame < run.cached[0]:
            self.notice = f"Frame {frame} has left the cache. Play again from the start frame."
        elif frame > run.cached[-1] and not run.failure:
            self._too_far(frame, run.cached[-1])

    def _too_far(self, frame: int, reached: int) -> None:
        self.notice = f"Frame {frame} is too far ahead for Live. Play on from frame {reached}."

    def _follow_start(self, scene: Any) -> None:
        if self._start_frame != scene.frame_start:
            self._start_frame, self._start_poses = scene.frame_start, {}
            self.run, self._restarting = None, True

    def _begin(self, scene: Any, rigs: list[Rig], depsgraph: Any) -> bool:
        """Builds the run, or keeps one that still holds. False if that has to wait."""
        far = scene.frame_current - scene.frame_start > LONGEST_SKIP
        unplaced = any(can_move(r.obj) and r.key not in self._start_poses for r in rigs)
        if warmup.progress() is not None:
            self.notice = "Live starts once the kernels are compiled."
            return False
        if unplaced or (far and not self.run):
            self._too_far(scene.frame_current, scene.frame_start)
            return False
        described = self._review(scene, rigs, depsgraph)
        if described and not self.run:
            try:
                self.run = Run(*described, properties.metres_a_unit(scene))
            except pliant.PliantError as error:
                self.errors[None] = str(error)
        self._restarting = False
        return True

    def _review(
        self, scene: Any, rigs: list[Rig], depsgraph: Any
    ) -> tuple[pliant.Scene, list[int]] | None:
        """Describes the scene afresh, and drops a run that no longer matches it."""
        described, identity = self._describe(scene, rigs, depsgraph), None
        if described:
            world, keys = described
            fixed = _without_inputs(world, bodies=[_without_inputs(b) for b in world.bodies])
            names = [body.name for body in world.bodies]
            identity = (fingerprint(fixed), keys, names, properties.metres_a_unit(scene))
        if identity != self._identity or not self._would_repeat(scene, rigs, depsgraph):
            self.run = None
        self._identity = identity
        return described

    def _describe(
        self, scene: Any, rigs: list[Rig], depsgraph: Any
    ) -> tuple[pliant.Scene, list[int]] | None:
        """A body that cannot be simulated is left out with its error, and the others go on."""
        self.errors, bodies = {}, {}
        for rig in filter(is_live, rigs):
            pose = self._start_poses.get(rig.key) if can_move(rig.obj) else None
            pose = pose or Pose.of(rig.obj, depsgraph)
            try:
                body = describe_body(rig.obj, pose, properties.metres_a_unit(scene))
                pliant.estimate(describe_scene(scene, [body]))
                bodies[rig.key] = body
            except pliant.PliantError as error:
                self.errors[rig.key] = str(error)
        try:
            return (describe_scene(scene, [*bodies.values()]), [*bodies]) if bodies else None
        except pliant.PliantError as error:
            self.errors[None] = str(error)
            return None

    def _would_repeat(self, scene: Any, rigs: list[Rig], depsgraph: Any) -> bool:
        run, owners = self.run, [scene, *(rig.obj for rig in rigs)]
        if not run or run.failure or not run.is_complete or any(map(animation.is_driven, owners)):
            return False
        return self._inputs(run, scene, rigs, depsgraph, run.cached[1:]) == [*run.inputs.values()]

    @staticmethod
    def _inputs(
        run: Run, scene: Any, rigs: list[Rig], depsgraph: Any, frames: range
    ) -> list[pliant.Inputs]:
        world = animation.Channels(scene, depsgraph, run.metres)
        channels = {rig.key: animation.Channels(rig.obj, depsgraph, run.metres) for rig in rigs}

        def body_at(index: int, key: int, frame: int) -> Any:
            if key in channels:
                return channels[key].body_at(frame)
            return pliant.Inputs.at(run.simulation.scene, frame).bodies[index]  # It was deleted.

        return [
            pliant.Inputs(
                world.scene_at(frame), [body_at(*body, frame) for body in enumerate(run.bodies)]
            )
            for frame in frames
        ]
