"""Describes a whole shot, by going through its frames and noting what is animated."""

from __future__ import annotations

import dataclasses
from collections.abc import Callable, Collection, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np

import pliant
from pliant.errors import about

from ..export import (
    animated_weights,
    baked_colliders,
    cloth,
    force_fields,
    frame_eval,
    joints,
    keyed_settings,
    members,
    robot_parts,
    scene_export,
    stand_ins,
    unkeyed_pose,
)
from ..export.colliders import Surface, read_pose
from ..export.targets import Lead
from ..export.transforms import can_move
from ..live.start_scene import is_animated
from ..playback import baked_bodies, helper_objects, mesh_cache, modifier_stack
from ..playback.baked_bodies import Source
from ..props import constraints, features, seams, setting_values, time_range


@dataclass(frozen=True, eq=False)
class Shot:
    """It holds Blender data, so it must not outlive an operator's call."""

    scene: pliant.Scene
    objects: list[Any]  # One for each of its bodies.
    messages: list[str]
    borrowed: dict[Any, Source]  # The bodies that are colliders here, each from its own bake.


def _keyed(frames: Sequence[int], samples: Sequence[Any]) -> pliant.Keys | None:
    """None if they are all alike. A sample in the middle of a hold needs no key."""
    steps = [not np.array_equal(a, b) for a, b in pairwise(samples)]
    kept = np.flatnonzero(np.logical_or([False, *steps], [*steps, False]))
    return pliant.Keys((frames[at], samples[at]) for at in kept) if len(kept) else None


def _columns(frames: Sequence[int], rows: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return {name: _keyed(frames, [row[name] for row in rows]) or rows[0][name] for name in rows[0]}


@contextmanager
def stepping_through(
    scene: Any, objects: list[Any], *, moves: bool
) -> Iterator[Callable[[float], Any]]:
    """Gives a function that goes to a frame and returns its depsgraph. All is put back after."""
    stretch = time_range.stretch(scene)

    def visit(frame: float) -> Any:
        if moves:  # Time Stretching slows a bake as it does keys, so it must not count twice.
            whole, part = divmod(frame * stretch, 1)
            scene.frame_set(int(whole), subframe=part)
        return frame_eval.depsgraph_of(scene)

    with ExitStack() as stack:
        stack.enter_context(frame_eval.paused())
        if moves:
            stack.enter_context(unkeyed_pose.kept())
            stack.callback(scene.frame_set, scene.frame_current, subframe=scene.frame_subframe)
        # An earlier result must not reach the input, as it would through a collider's Shrinkwrap.
        for rig in helper_objects.every_rig(objects):
            stack.callback(setattr, rig.modifier, "show_viewport", rig.modifier.show_viewport)
            rig.modifier.show_viewport = False
        stack.enter_context(frame_eval.evaluating(scene, features.with_curves(objects)))
        yield visit


class _Track:
    """One object, as described on the start frame and as it changes on the later ones."""

    def __init__(self, obj: Any, depsgraph: Any, metres: float, surface: Surface | None) -> None:
        self.obj, self._metres, self._surface = obj, metres, surface
        self._settings: list[dict[str, Any]] = []
        self._poses: list[pliant.Pose] = []
        self._lead: Lead | None = None
        self._weights: list[dict[str, Any]] = []
        if surface:
            with about(scene_export.label(obj), obj.name_full):
                start = read_pose(obj, depsgraph, metres, surface)
            self._body = scene_export.describe_collider(obj, surface, start, metres)
        else:
            pose = scene_export.read_body(depsgraph.scene, obj, depsgraph)
            self._body = scene_export.describe_body(obj, pose, metres)
            self._lead = Lead.start(pose, self._body) if self._body.is_posed else None
        self._is_keyed = keyed_settings.has_animated_settings(obj)
        self._moves = is_animated(obj)

    def note(self, depsgraph: Any, frame: int) -> None:
        if self._is_keyed:
            channels = keyed_settings.Channels(self.obj, depsgraph, self._metres)
            self._settings.append(channels.body_at(channels.now, self._body))
        if self._body.repainted:
            with about(f"{self._body.label} on frame {frame}"):
                count = len(self._body.mesh.vertices)
                tables = animated_weights.tables(self.obj, depsgraph, count)
            self._weights.append({name: tables[name] for name in self._body.repainted})
        if self._lead:
            with about(f"{self._body.label} on frame {frame}"):
                self._lead = self._lead.next(self.obj, depsgraph, self._metres)
            self._poses.append(self._lead.pose)
        if self._surface and self._moves:
            before = self._poses[-1] if self._poses else None
            with about(f"{self._body.label} on frame {frame}"):
                pose = read_pose(self.obj, depsgraph, self._metres, self._surface, before)
            if before and np.array_equal(pose.vertices, before.vertices):  # type: ignore[arg-type]
                pose = pliant.Pose(pose.transforms, before.vertices)  # A hold takes no memory.
            self._poses.append(pose)

    def body(self, frames: range) -> pliant.Body:
        changes = _columns(frames, self._settings) if self._settings else {}
        changes |= _columns(frames, self._weights) if self._weights else {}
        if self._poses:
            names, rest = ("location", "rotation", "scale"), self._body.mesh.vertices
            rows = [dict(zip(names, pose.transforms[0], strict=True)) for pose in self._poses]
            shapes = [rest if pose.vertices is None else pose.vertices for pose in self._poses]
            changes |= _columns(frames, rows)
            changes["deform"] = _keyed(frames, shapes) or self._body.deform
        if self._lead and not self._body.pins_follow and changes.get("attach_stiffness") == 0:
            changes["attach_stiffness"] = scene_export.NOT_YET_ATTACHED
        # What the sidebar hides for this kind of body must not count.
        for name in setting_values.BODY_SETTINGS.keys() - setting_values.settings_for(
            self._body.kind
        ):
            changes[name] = setting_values.BODY_SETTINGS[name].default
        return dataclasses.replace(self._body, **changes)


class _BakedTrack:
    """A body that keeps its own bake. Only its friction can change."""

    def __init__(self, obj: Any, depsgraph: Any, frames: range, metres: float) -> None:
        self.obj, self._metres = obj, metres
        with about(scene_export.label(obj), obj.name_full):
            baked_bodies.recall_shape(obj, depsgraph)
        surface = baked_colliders.surface_of(obj, metres)
        self.source = Source(surface.bake, surface.name)
        with about(scene_export.label(obj), obj.name_full):
            surface.bake.validate()
            if amiss := mesh_cache.mismatch(obj, *self.source, metres):
                raise pliant.InputError(f"{amiss}. {baked_bodies.MEND}")
        self._body = baked_colliders.describe(obj, surface, frames, metres, depsgraph)
        self._frictions: list[dict[str, Any]] = []

    def note(self, depsgraph: Any, _frame: int) -> None:
        if keyed_settings.has_animated_settings(self.obj):
            channels = keyed_settings.Channels(self.obj, depsgraph, self._metres)
            values = channels.body_at(channels.now, self._body)
            self._frictions.append({"friction": values["friction"]})

    def body(self, frames: range) -> pliant.Body:
        if not self._frictions:
            return self._body
        return dataclasses.replace(self._body, **_columns(frames, self._frictions))

    def messages(self, frames: range, simulated: Collection[Any]) -> Iterator[str]:
        held, label = self.source.bake.frames, scene_export.label(self.obj)
        if not (frames[0] in held and frames[-1] in held):
            yield f"{label}: it is locked on frames {held[0]} to {held[-1]}, and still beyond them"
        for other in dict.fromkeys(link.other for link in seams.acting(self.obj)):
            if other in simulated:
                yield f'{label}: it is locked, so its seam to "{other.name}" is left out'


class _JointTrack:
    """One constraint, as described on the start frame and as its settings change."""

    def __init__(self, scene: Any, joint: joints.Joint, metres: float) -> None:
        self.joint, self._metres = joint, metres
        self.ends, self.leader = joints.links(scene, joint)
        self._inputs: list[dict[str, Any]] = []

    def begin(self, depsgraph: Any) -> None:
        self._start = joints.describe(self.joint, depsgraph, self._metres)
        self._is_animated = self.joint.is_animated

    def note(self, depsgraph: Any) -> None:
        if self._is_animated:
            self._inputs.append(self.joint.inputs(depsgraph, self._metres, self._start))

    def constraint(self, frames: range) -> pliant.Constraint:
        changes = _columns(frames, self._inputs) if self._inputs else {}
        return dataclasses.replace(self._start, **changes)


def _joint_tracks(scene: Any, simulated: Collection[Any], metres: float) -> list[_JointTrack]:
    """Less those that join only what is locked."""
    constraints.renew_names(scene)
    tracks = (_JointTrack(scene, joint, metres) for joint in joints.acting(scene))
    return [t for t in tracks if any(obj in simulated and members.is_body(obj) for obj in t.ends)]


def _constraints(
    tracks: list[_JointTrack], bodies: dict[Any, pliant.Body], frames: range
) -> list[pliant.Constraint]:
    described, found = {track.joint.obj: track.constraint(frames) for track in tracks}, {}
    for place, track in enumerate(tracks):
        with about(joints.label(track.joint)):
            for obj in (obj for obj in track.ends if obj not in bodies):
                raise pliant.InputError(
                    f'it joins the collider "{obj.name}", which has no faces. Give that a Shape.'
                )
            if track.leader and track.leader not in described:
                raise pliant.InputError(
                    f'it follows "{track.leader.name}", whose bodies are locked. Unlock them.'
                )
        ends = [bodies[obj] for obj in track.ends]
        found[place] = joints.named(described[track.joint.obj], ends, described.get(track.leader))
    return [*joints.in_order(found, [*bodies.values()]).values()]


def _baked_tracks(scene: Any, bodies: list[Any], frames: range, metres: float) -> list[_BakedTrack]:
    if not bodies:
        return []
    with frame_eval.paused(), frame_eval.evaluating(scene, bodies):
        depsgraph = frame_eval.depsgraph_of(scene)
        return [_BakedTrack(obj, depsgraph, frames, metres) for obj in bodies]


def _changes_over_time(obj: Any) -> bool:
    moves = features.has_target(obj) if members.is_body(obj) else is_animated(obj)
    is_repainted = members.is_body(obj) and modifier_stack.repaints(obj)
    return moves or is_repainted or keyed_settings.has_animated_settings(obj)


def timeline_of(scene: Any) -> range:
    return time_range.frames(scene)


def describe_shot(scene: Any, frames: range, borrowed: Collection[Any] | None = None) -> Shot:
    """Everything that a bake of these frames depends on. Live never steps meanwhile.

    The `borrowed` bodies, by default the locked ones, are colliders that move as they were baked.
    """
    stand_ins.renew(scene, frames.start)
    everyone, metres = members.of(scene), setting_values.metres_a_unit(scene)
    borrowed = baked_bodies.locked(scene) if borrowed is None else borrowed
    objects = [obj for obj in everyone if obj not in borrowed]
    if borrowed and not any(map(members.is_body, objects)):
        raise pliant.InputError(
            f'scene "{scene.name}": every body is locked. Unlock one, or add another.'
        )
    if not any(map(members.is_body, objects)):
        raise pliant.InputError(
            f'scene "{scene.name}": it has no bodies. Select a mesh, and give it a Kind.'
        )
    robot_parts.separate_copies(scene)
    messages = members.misplaced(scene)
    for obj in objects:
        messages += features.start_notes(scene, obj)
        if obj.mode == "EDIT":
            obj.update_from_editmode()
    is_keyed = keyed_settings.has_animated_settings(scene)
    blown: dict[Any, list[dict[str, Any]]] = {obj: [] for obj in force_fields.acting(scene)}
    changes = is_keyed or any(map(_changes_over_time, objects)) or any(map(can_move, blown))
    baked = _baked_tracks(scene, [obj for obj in everyone if obj in borrowed], frames, metres)
    changes = changes or any(keyed_settings.has_animated_settings(each.obj) for each in baked)
    tied = _joint_tracks(scene, objects, metres)
    changes = changes or any(track.joint.is_animated for track in tied)
    messages += (text for track in baked for text in track.messages(frames, objects))
    tracks: list[_Track | _BakedTrack] = [*baked]
    rows = []
    joined = [track.joint.obj for track in tied]
    moves = changes or any(map(is_animated, objects)) or any(map(can_move, joined))
    with stepping_through(scene, [*objects, *blown, *joined], moves=moves) as visit:
        depsgraph = visit(frames.start)
        for joint in tied:
            joint.begin(depsgraph)
        for obj in objects:
            is_body = members.is_body(obj)
            with about(scene_export.label(obj), obj.name_full):
                surface = None if is_body else Surface.of(obj, depsgraph, metres)
            if is_body or surface:
                tracks.append(_Track(obj, depsgraph, metres, surface))
            else:
                messages.append(members.faceless(obj))
        with about(f'scene "{scene.name}"'):
            world = scene_export.world_settings(scene)
        for obj, samples in () if changes else blown.items():
            samples.append(force_fields.values(obj, depsgraph, metres))
        for frame in frames if changes else ():
            depsgraph = visit(frame)
            if is_keyed:
                channels = keyed_settings.Channels(scene, depsgraph, metres)
                rows.append(channels.scene_at(channels.now))
            for track in tracks:
                track.note(depsgraph, frame)
            for joint in tied:
                joint.note(depsgraph)
            for obj, samples in blown.items():
                samples.append(force_fields.values(obj, depsgraph, metres))
    world |= _columns(frames, rows) if rows else {}
    world |= {"frame_start": frames[0], "frame_end": frames[-1]}
    world["fields"] = [
        force_fields.describe(o, metres, **_columns(frames, s)) for o, s in blown.items()
    ]
    messages += filter(None, map(force_fields.refusal, force_fields.collected(scene)))
    places = {obj: place for place, obj in enumerate(everyone)}
    tracks.sort(key=lambda track: places[track.obj])
    bodies = [track.body(frames) for track in tracks]
    world["seams"] = cloth.seams_among(objects)
    by_object = {track.obj: body for track, body in zip(tracks, bodies, strict=True)}
    world["constraints"] = _constraints(tied, by_object, frames)
    with about(f'scene "{scene.name}"'):
        whole = pliant.Scene(
            bodies=bodies, contact_pairs=scene_export.contact_pairs(scene), **world
        )
    return Shot(whole, [track.obj for track in tracks], messages, {t.obj: t.source for t in baked})
