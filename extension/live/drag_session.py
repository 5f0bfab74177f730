"""Drag, apart from the mouse: a copy of the scene that runs by the clock while the timeline rests.

The copy is thrown away at the end, so nothing that is dragged reaches the cache or a bake.
"""

from __future__ import annotations

import dataclasses
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

import pliant
from pliant.arrays import Array

from ..export import baked_colliders, frame_eval, joints, targets
from ..export.colliders import read_pose
from ..playback import helper_objects
from ..props import features, time_range
from . import frame_inputs, manager, picking, warmup
from .frame_cache import Run
from .picking import Hit, View
from .start_scene import Cast, live_objects

_MOST_BEHIND = 2  # Frames. A scene that is slower than the clock runs in slow motion.


@dataclass(eq=False)
class Hold:
    key: int
    hit: Hit
    target: Array  # In Blender units.


def _carry_over(cast: Cast, played: Run, key: int, obj: Any, depsgraph: Any, frame: int) -> None:
    """A body or a collider as it was played, with its animation held as it is on `frame`."""
    body, first = played.bodies[key].body, played.simulation.scene.frame_start
    if key in played.led and frame > first:
        held = played.led[key].next(obj, depsgraph, played.metres).pose
        body = targets.keyed(body, [(first, pliant.Pose.at(body, first)), (frame, held)])
    elif key in played.moving and frame > first:
        stance, start = played.moving[key], pliant.Pose.at(body, first)
        held = read_pose(obj, depsgraph, played.metres, stance.surface, stance.pose)
        location, rotation, scale = (
            pliant.Keys(zip((first, frame), rows, strict=True))
            for rows in zip(start.transforms[0], held.transforms[0], strict=True)
        )
        shape = body.mesh.vertices if held.vertices is None else held.vertices
        deform = body.deform and pliant.Keys([(first, start.vertices), (frame, shape)])
        body = dataclasses.replace(
            body, location=location, rotation=rotation, scale=scale, deform=deform
        )
    cast.bodies[key] = body
    cast.partners.pop(key, None)
    if key in played.partners:
        cast.partners[key] = played.partners[key]


def _sandbox(scene: Any, objects: dict[int, Any]) -> Run:
    """Its bodies go on from the frame on show, and its colliders and rigs stand still."""
    played = None if time_range.is_at_start(scene) else manager.player(scene).run
    depsgraph = frame_eval.depsgraph_of(scene)
    read = [*features.with_curves(objects.values()), *(each.obj for each in joints.acting(scene))]
    with frame_eval.visiting(scene, depsgraph, read) as visit:
        visit(time_range.due(scene))
        cast = Cast.of(scene, objects, depsgraph, {})
        if played:
            visit(frame := int(played.nearest(time_range.due(scene))))
            # Glue and constraints take hold where a collider stood on the start frame.
            loose = played.colliders - set(played.partners.values()) - played.ties.anchors
            for key in sorted((played.bodies.keys() - loose) & objects.keys()):
                _carry_over(cast, played, key, objects[key], depsgraph, frame)
            # A motor that is restored goes on from the target that its scene gives it.
            present = frame_inputs.present_joints(played, scene)
            given = zip(
                played.joints, frame_inputs.constraints(played, present, depsgraph), strict=True
            )
            cast.ties = played.ties.aimed({key: own.get("target") for key, own in given})
            cast.seams = played.seams
            for key, surface in cast.baked.items():
                cast.bodies[key] = baked_colliders.held(cast.bodies[key], surface, frame)
            cast.assemble(scene)
    if not cast.scene:
        raise pliant.InputError(" ".join(cast.errors.values()) or "Prepare a body to drag first.")
    cast.scene = dataclasses.replace(cast.scene, quasistatic=False)  # A pull needs inertia.
    sandbox = Run(cast)
    if played:
        sandbox.take_over(played, played.nearest(time_range.due(scene)), cast.scene.fps)
    return sandbox


class Session:
    """It holds no Blender data."""

    def __init__(self, scene: Any) -> None:
        found = helper_objects.rigs_in(scene.objects)
        objects = live_objects(scene, found)
        if not warmup.is_ready(objects.values()):
            raise pliant.InputError(warmup.WAITING)
        self.run = _sandbox(scene, objects)
        self.hold: Hold | None = None
        self._scene, self._keys, self._owed = scene.session_uid, set(objects), 0.0
        self._player = manager.player(scene)
        self._player.sandbox, self._player.drag_failure = self.run, None
        manager.show(scene, found)

    @property
    def scene(self) -> Any:
        return next((s for s in bpy.data.scenes if s.session_uid == self._scene), None)

    @property
    def is_over(self) -> bool:
        return self._player.sandbox is not self.run

    def _vertices(self, key: int) -> Array:
        return self.run.simulation.positions(self.run.bodies[key].body.name) / self.run.metres

    def _hit(self, key: int, view: View, pixel: Any) -> Hit | None:
        body, vertices = self.run.bodies[key].body, self._vertices(key)
        if body.kind is pliant.Kind.ROD:
            radius = body.radius / self.run.metres
            return picking.on_rod(view, pixel, vertices, body.mesh.edges, radius)
        if not body.can_tear:
            return picking.on_surface(view, pixel, vertices, body.mesh.triangles)
        if not (hit := picking.on_surface(view, pixel, vertices, self.run.bodies[key].triangles)):
            return None
        # Only the mesh's own vertices can be held, and a tear may have taken some far away.
        apart = vertices[: len(body.mesh.vertices)] - hit.weights @ vertices[hit.vertices]
        return Hit(hit.distance, np.linalg.norm(apart, axis=1).argmin()[None], np.ones(1))

    def grab(self, view: View, pixel: Any, is_visible: Callable[[Any], bool]) -> bool:
        """Takes hold of the front body under a pixel, if there is one that can move."""
        holds = []
        for rig in helper_objects.rigs_in(self.scene.objects):
            body = self.run.bodies.get(key := rig.key)
            is_free = body and not body.body.fixed and is_visible(rig.obj)
            if is_free and (hit := self._hit(key, view, pixel)):
                holds.append(Hold(key, hit, hit.weights @ self._vertices(key)[hit.vertices]))
        self.hold = min(holds, key=lambda hold: hold.hit.distance, default=None)
        return self.hold is not None

    def move(self, view: View, pixel: Any) -> None:
        if self.hold:
            self.hold.target = view.level_with(self.hold.target, pixel)

    def release(self) -> None:
        self.hold = None

    def held_point(self) -> Array:
        assert self.hold
        key, hit = self.hold.key, self.hold.hit
        nodes = self.run.nodes(key, self.run.simulation.frame)
        return hit.weights @ self.run.bodies[key].embedding[hit.vertices].apply(nodes)

    def _grab(self) -> pliant.Grab | None:
        if not (hold := self.hold):
            return None
        name, target = self.run.bodies[hold.key].body.name, self.run.metres * hold.target
        return pliant.Grab(
            name, hold.hit.vertices.tolist(), target.tolist(), hold.hit.weights.tolist()
        )

    def advance(self, seconds: float) -> None:
        """Lets time pass. It ends if bodies or colliders have come or gone, or the solve fails."""
        self._owed = min(self._owed + seconds * self.run.simulation.scene.fps, _MOST_BEHIND)
        if self.is_over or self._owed < 1 - 1e-9:
            return
        scene = self.scene
        found = helper_objects.rigs_in(scene.objects) if scene else []
        objects = live_objects(scene, found)
        if objects.keys() != self._keys or any(rig.obj.mode != "OBJECT" for rig in found):
            self.end()
            return
        depsgraph = frame_eval.depsgraph_of(scene)
        (inputs,) = frame_inputs.settings(
            self.run, scene, objects, depsgraph, [time_range.due(scene)]
        )
        present = frame_inputs.present_joints(self.run, scene)
        inputs = dataclasses.replace(
            inputs,
            fields=frame_inputs.fields(self.run, scene, depsgraph),
            constraints=frame_inputs.constraints(self.run, present, depsgraph),
        )
        try:
            while self._owed >= 1 - 1e-9:
                self.run.step(dataclasses.replace(inputs, grab=self._grab()), limit=0)
                self._owed -= 1
        except pliant.PliantError as error:
            self._player.drag_failure = f"Drag has ended: {error}"
            self.end()
            return
        manager.show(scene, found)

    def abandon(self) -> None:
        """Ends it without touching Blender's data."""
        self.hold = None
        if not self.is_over:
            self._player.sandbox = None

    def end(self) -> None:
        """The bodies go back to the timeline's frame."""
        self.abandon()
        if scene := self.scene:
            manager.show(scene, helper_objects.rigs_in(scene.objects))


current: Session | None = None


def is_armed() -> bool:
    return current is not None and not current.is_over


def start(scene: Any) -> Session:
    global current
    stop()
    current = Session(scene)
    return current


def stop() -> None:
    global current
    if current:
        current.end()
    current = None


forget = stop
