"""Live in one scene: when to restart, when to step, and what each body shows."""

from __future__ import annotations

import dataclasses
from typing import Any

import pliant
from pliant.bakes.colliders import BakedSurface
from pliant.model.inputs import animatable
from pliant.scene.fingerprint import fingerprint

from ..export import baked_colliders, force_fields, frame_eval, joints, keyed_settings, mesh_faults
from ..export.scene_export import NOT_YET_ATTACHED, NOT_YET_INFLATED
from ..export.transforms import can_move
from ..playback.baked_bodies import is_baked
from ..playback.helper_objects import Rig
from ..props import features, measures, time_range
from ..staleness import digests
from . import frame_inputs, warmup
from .frame_cache import Run, Watched
from .start_scene import Cast, Start, is_animated, live_objects

LONGEST_SKIP = 8  # Frames. Catching up on more would freeze the interface.


def _without_inputs(owner: Any, **changes: Any) -> Any:
    """With the settings that each frame supplies put back to their defaults."""
    kind: type = type(owner)
    defaults = {name: getattr(kind, name) for name in animatable(kind)}
    if getattr(owner, "is_rigged", False):
        defaults["attach_stiffness"] = NOT_YET_ATTACHED
    if getattr(owner, "holds_gas", False):
        defaults["pressure"] = NOT_YET_INFLATED
    return dataclasses.replace(owner, **defaults, **changes)


def _identity(cast: Cast, objects: dict[int, Any]) -> object:
    """Alike for two casts that start alike, and whose colliders and rigs are animated alike."""
    if not (world := cast.scene):
        return None
    fixed = _without_inputs(world, bodies=[_without_inputs(body) for body in world.bodies])
    names = [(key, body.name) for key, body in cast.bodies.items()]
    animated = (*cast.moving, *cast.led, *(k for k, body in cast.bodies.items() if body.repainted))
    animations = [digests.of_object(objects[key])[0] for key in animated]
    bakes = [(each.bake.folder.name, each.bake.frames, each.name) for each in cast.baked.values()]
    return fingerprint(fixed), names, animations, bakes, cast.metres


def _is_disabled(obj: Any, depsgraph: Any) -> bool:
    return any(frame_eval.is_disabled(each, depsgraph) for each in features.with_curves([obj]))


def _may_change(joint: Any) -> bool:
    """Whether a joint's object may be placed or set otherwise on another frame."""
    return can_move(joint) or bool(joint.animation_data)


def _has_drivers(joint: Any) -> bool:
    """But for a mimic's, whose result is never read."""
    animation = joint.animation_data
    is_mimic = joint.pliant_joint.leader
    return bool(animation and (animation.nla_tracks or (animation.drivers and not is_mimic)))


def _watched(objects: dict[int, Any]) -> list[Watched]:
    """The readings that the bodies' false colours show."""
    wanted = ((key, measures.reading_of(obj)) for key, obj in objects.items())
    return [(key, measure) for key, measure in wanted if measure and not is_baked(objects[key])]


class Player:
    """It holds no Blender data, so undo cannot leave it pointing at freed memory."""

    def __init__(self) -> None:
        self.run: Run | None = None
        self.sandbox: Run | None = None  # While there is one, it is shown in place of the run.
        self.errors: dict[int | None, str] = {}  # By rig, or under None for the whole scene.
        self.notes: list[str] = []  # What was skipped.
        self.notice: str | None = None  # Why the frame on show is not the current one.
        self.unrendered: str | None = None  # Stays until Live next steps.
        self.drag_failure: str | None = None  # Stays until Drag or Live next starts.
        self._restarting = True
        self._identity: object = None  # Of the scene that the run was built from.
        self._starts: dict[int, Start] = {}  # As last read on the start frame.
        self._joints: dict[int, pliant.Constraint] = {}  # Likewise.
        self._baked: dict[int, BakedSurface] = {}  # Of the bodies that the run collides with.
        self._shearing: set[int] = set()  # Colliders that were seen to shear after it.
        self._start_frame: int | None = None

    def visit_start(self, scene: Any, rigs: list[Rig], depsgraph: Any) -> None:
        """On or before the start frame. The cache is kept only if playing would refill it alike."""
        self._follow_start(scene)
        self._restarting, self.notice, self.notes = True, None, []
        for rig in rigs:
            rig.arrange()
            features.renew_names(rig.obj)
        # A review reads every mesh, which is too slow for each stroke of a brush.
        if not (self.run or self.errors) or any(rig.obj.mode != "OBJECT" for rig in rigs):
            return
        objects = live_objects(scene, rigs)
        if not warmup.is_ready(objects.values()):
            self.run = None
            return
        is_early = time_range.now(scene) != time_range.first(scene)
        unreadable = {
            key: self._starts[key]
            for key, obj in objects.items()
            if key in self._starts
            and ((is_early and is_animated(obj)) or _is_disabled(obj, depsgraph))
        }
        joined = (joint.obj for joint in joints.acting(scene))
        unread = {
            obj.session_uid: self._joints[obj.session_uid]
            for obj in joined
            if obj.session_uid in self._joints
            and ((is_early and _may_change(obj)) or frame_eval.is_disabled(obj, depsgraph))
        }
        self._review(scene, objects, depsgraph, unreadable, unread)

    def advance(self, scene: Any, rigs: list[Rig], depsgraph: Any) -> None:
        """Steps up to the current frame, which is after the start, if that is near enough."""
        self._follow_start(scene)
        frame, self.notice = int(time_range.played(scene, time_range.due(scene))), None
        if self._restarting and not self._begin(scene, rigs, depsgraph):
            return
        if not (run := self.run):
            return
        missing = range(run.simulation.frame + 1, frame + 1)
        if missing and len(missing) <= LONGEST_SKIP and not run.failure:
            self.unrendered = None
            try:
                self._play(run, scene, rigs, depsgraph, missing)
            except frame_inputs.BeginsToShearError as shearing:
                self._start_again(run, *shearing.args)
                if frame - time_range.first(scene) <= LONGEST_SKIP:
                    self._restarting = True
                    self.advance(scene, rigs, depsgraph)
                    return
            except pliant.PliantError as error:
                run.failure = str(error)
        if frame < run.cached[0]:
            self.notice = f"Frame {frame} has left the cache. Play again from the start frame."
        elif frame > run.cached[-1] and not run.failure:
            self._too_far(frame, run.cached[-1])

    def _start_again(self, run: Run, key: int) -> None:
        self._shearing.add(key)
        run.failure = (
            f"{run.bodies[key].body.label} begins to shear on frame {run.simulation.frame + 1}. "
            "Play again from the start frame, and Live will follow it."
        )

    def _play(self, run: Run, scene: Any, rigs: list[Rig], depsgraph: Any, frames: range) -> None:
        """Only Blender knows a pose or a driver's value, so then each frame is visited."""
        objects = frame_inputs.still_present(run, scene, rigs)
        run.lost = run.bodies.keys() - objects.keys()
        moving = [objects[key] for key in (*run.moving, *run.led, *run.repainted) if key in objects]
        moving += force_fields.changing(scene, depsgraph)
        present = frame_inputs.present_joints(run, scene)
        moving += (
            each.obj
            for each in present.values()
            if each.is_animated or frame_eval.is_disabled(each.obj, depsgraph)
        )
        baked = {run.bodies[key].body.name: surface for key, surface in self._baked.items()}
        is_driven = frames[0] != time_range.now(scene) and any(
            map(keyed_settings.is_driven, [scene, *objects.values()])
        )
        watched = _watched(objects)
        run.record(watched)
        with frame_eval.visiting(scene, depsgraph, moving) as visit:
            for frame in frames:
                if moving or is_driven:
                    visit(frame)
                (inputs,) = frame_inputs.settings(run, scene, objects, depsgraph, [frame])
                poses = frame_inputs.poses(run, objects, depsgraph, frame)
                poses |= baked_colliders.poses(baked, run.simulation.scene, frame)
                inputs = dataclasses.replace(
                    inputs,
                    fields=frame_inputs.fields(run, scene, depsgraph),
                    weights=frame_inputs.weights(run, objects, depsgraph, frame),
                    constraints=frame_inputs.constraints(run, present, depsgraph),
                )
                run.step(dataclasses.replace(inputs, poses=poses), scene.pliant.cache_limit * 10**6)
                run.record(watched)

    def _too_far(self, frame: int, reached: int) -> None:
        self.notice = f"Frame {frame} is too far ahead for Live. Play on from frame {reached}."

    def _follow_start(self, scene: Any) -> None:
        if self._start_frame != time_range.first(scene):
            self._start_frame, self._starts, self._joints = time_range.first(scene), {}, {}
            self.run, self._restarting = None, True

    def _begin(self, scene: Any, rigs: list[Rig], depsgraph: Any) -> bool:
        """Builds the run, or keeps one that still holds. False if that has to wait."""
        objects = live_objects(scene, rigs)
        if not warmup.is_ready(objects.values()):
            self.notice = warmup.WAITING
            return False
        if time_range.due(scene) - time_range.first(scene) > LONGEST_SKIP and not self.run:
            self._too_far(time_range.due(scene), time_range.first(scene))
            return False
        for rig in rigs:
            rig.arrange()
        joined = [joint.obj for joint in joints.acting(scene)]
        is_elsewhere = any(
            is_animated(obj) or _is_disabled(obj, depsgraph) for obj in objects.values()
        ) or any(_may_change(obj) or frame_eval.is_disabled(obj, depsgraph) for obj in joined)
        read = [*features.with_curves(objects.values()), *joined]
        with frame_eval.visiting(scene, depsgraph, read) as visit:
            if is_elsewhere:
                visit(time_range.first(scene))
            cast = self._review(scene, objects, depsgraph, {}, {})
        if cast.scene and not self.run:
            try:
                self.run = Run(cast)
                for obj in map(objects.__getitem__, cast.led):
                    self.run.sources |= digests.sources(obj) - {obj.session_uid}
            except pliant.PliantError as error:
                self.errors[None] = mesh_faults.noted(error)
        self._restarting, self.drag_failure = False, None
        return True

    def _review(
        self,
        scene: Any,
        objects: dict[int, Any],
        depsgraph: Any,
        starts: dict[int, Start],
        known: dict[int, pliant.Constraint],
    ) -> Cast:
        """Describes the scene afresh, and drops a run that no longer matches it."""
        cast = Cast.of(scene, objects, depsgraph, starts, self._shearing, known)
        self.errors, self.notes, self._starts = cast.errors, cast.notes + cast.untied, cast.starts
        self._joints = {key: tie.constraint for key, tie in cast.ties.found.items()}
        blown = [*cast.fields], force_fields.authored(scene), force_fields.gusts(scene)
        tied = [*cast.joints], joints.authored(scene, joints.acting(scene))
        identity = _identity(cast, objects), blown, tied
        if identity != self._identity or not self._would_repeat(scene, objects, depsgraph):
            self.run = None
        self._identity, self._baked = identity, cast.baked
        return cast

    def _would_repeat(self, scene: Any, objects: dict[int, Any], depsgraph: Any) -> bool:
        run = self.run
        if not run or run.failure or run.lost or run.is_outdated or not run.is_complete:
            return False
        if any(map(keyed_settings.is_driven, [scene, *objects.values()])):
            return False
        if not run.has_recorded(_watched(objects)):
            return False
        if any(_has_drivers(each.obj) for each in frame_inputs.present_joints(run, scene).values()):
            return False
        played = [*run.settings.values()]
        return frame_inputs.settings(run, scene, objects, depsgraph, run.cached[1:]) == played
