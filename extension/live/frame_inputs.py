"""What Blender tells a run of Live for each frame: settings, and poses of colliders and rigs."""

from collections.abc import Sequence
from typing import Any

import pliant
from pliant.errors import about

from ..export import animated_weights, force_fields, joints, keyed_settings, members
from ..export.colliders import read_pose
from ..playback.helper_objects import Rig
from .frame_cache import Run
from .start_scene import Stance


class BeginsToShearError(Exception):
    """A collider that was taken to keep its shape does not. It holds the collider's key."""


def still_present(run: Run, scene: Any, rigs: list[Rig]) -> dict[int, Any]:
    """The objects of a run's bodies and colliders, by key, without those that are gone."""
    found = {rig.key: rig.obj for rig in rigs}
    if run.colliders:
        others = (*scene.objects, *members.collected(scene))
        found |= {obj.session_uid: obj for obj in others if obj.session_uid in run.colliders}
    return {key: found[key] for key in run.bodies if key in found and key not in run.lost}


def settings(
    run: Run, scene: Any, objects: dict[int, Any], depsgraph: Any, frames: Sequence[int]
) -> list[pliant.Inputs]:
    """One that is gone keeps the values that it started with."""
    world = keyed_settings.Channels(scene, depsgraph, run.metres)
    channels = {
        key: keyed_settings.Channels(obj, depsgraph, run.metres, world.now)
        for key, obj in objects.items()
    }

    def bodies_at(frame: int) -> list[dict[str, Any]]:
        return [
            channels[key].body_at(frame, body.body, run.animatable[key]) if key in channels else {}
            for key, body in run.bodies.items()
        ]

    return [pliant.Inputs(world.scene_at(frame), bodies_at(frame)) for frame in frames]


def fields(run: Run, scene: Any, depsgraph: Any) -> list[dict[str, Any]]:
    """As `depsgraph` shows them. One that is gone does nothing, and outdates the run."""
    present = {obj.session_uid: obj for obj in force_fields.acting(scene)} if run.fields else {}
    run.is_outdated |= not present.keys() >= set(run.fields)
    return [
        force_fields.values(present[key], depsgraph, run.metres)
        if key in present
        else {"influence": 0}
        for key in run.fields
    ]


def present_joints(run: Run, scene: Any) -> dict[int, joints.Joint]:
    """Those of the run, by key. One that is gone still acts, and outdates the run."""
    found = {each.obj.session_uid: each for each in joints.acting(scene)} if run.joints else {}
    run.is_outdated |= not found.keys() >= run.joints.keys()
    return {key: found[key] for key in run.joints if key in found}


def constraints(run: Run, present: dict[int, joints.Joint], depsgraph: Any) -> list[dict[str, Any]]:
    """As `depsgraph` shows them."""
    return [
        present[key].inputs(depsgraph, run.metres, begun) if key in present else {}
        for key, begun in run.joints.items()
    ]


def weights(run: Run, objects: dict[int, Any], depsgraph: Any, frame: int) -> dict[str, Any]:
    """Of the bodies whose vertex groups were animated as the run began."""
    found = {}
    for key in run.repainted.keys() & objects.keys():
        body = run.repainted[key]
        with about(f"{body.label} on frame {frame}"):
            tables = animated_weights.tables(objects[key], depsgraph, len(body.mesh.vertices))
        found[body.name] = {name: tables[name] for name in body.repainted if name in tables}
    return found


def poses(run: Run, objects: dict[int, Any], depsgraph: Any, frame: int) -> dict[str, pliant.Pose]:
    """For the run's next frame, which `depsgraph` shows. What is gone stands still."""
    found = {}
    for key, lead in run.led.items():
        body = run.bodies[key].body
        if key in objects:
            with about(f"{body.label} on frame {frame}"):
                run.led[key] = lead.next(objects[key], depsgraph, run.metres)
        found[body.name] = run.led[key].pose
    for key, stance in run.moving.items():
        body, pose = run.bodies[key].body, stance.pose
        if key in objects:
            with about(f"{body.label} on frame {frame}"):
                pose = read_pose(objects[key], depsgraph, run.metres, stance.surface, pose)
            run.moving[key] = Stance(stance.surface, pose)
        if pose.vertices is None and body.deform:
            pose = pliant.Pose(pose.transforms, body.mesh.vertices)
        elif pose.vertices is not None and not body.deform:
            raise BeginsToShearError(key)
        found[body.name] = pose
    return found
