"""Blender's own Cloth on the skirt, as a peer: at quality 10, with self-collision."""

import time
from typing import Any

import bpy
import numpy as np

import pliant
from benchmarks import scenes
from benchmarks.measuring import report
from pliant.geometry.topology import sides
from pliant.scene.keys import blend_at

_DISTANCE = 0.002
_VERTEX_MASS = 0.02  # At its default of 0.3 kg, the skirt stretches until it falls off.


def _add(body: pliant.Body) -> Any:
    mesh = bpy.data.meshes.new(body.name)
    mesh.from_pydata(body.mesh.vertices.tolist(), [], body.mesh.triangles.tolist())
    bpy.context.scene.collection.objects.link(obj := bpy.data.objects.new(body.name, mesh))
    return obj


def _add_dancer(body: pliant.Body, frames: range) -> None:
    """A shape key for each frame, which are played in turn."""
    obj = _add(body)
    for frame in frames:
        obj.shape_key_add().data.foreach_set("co", np.ravel(blend_at(body.deform, frame)))
    keys = obj.data.shape_keys
    keys.use_relative = False
    for frame, block in zip(frames, keys.key_blocks, strict=True):
        keys.eval_time = block.frame
        keys.keyframe_insert("eval_time", frame=frame)
    obj.modifiers.new("Collision", "COLLISION")
    obj.collision.thickness_outer, obj.collision.cloth_friction = _DISTANCE, 50


def main() -> None:
    shot = scenes.skirt()
    bpy.ops.wm.read_factory_settings(use_empty=True)
    scene, (body, dancer) = bpy.context.scene, shot.bodies
    scene.render.fps = round(shot.fps)
    _add_dancer(dancer, shot.frames)
    skirt = _add(body)
    cloth = skirt.modifiers.new("Cloth", "CLOTH")
    cloth.settings.quality, contact = 10, cloth.collision_settings
    contact.use_self_collision = True
    contact.distance_min = contact.self_distance_min = _DISTANCE
    cloth.settings.mass = _VERTEX_MASS
    scene.frame_set(shot.frame_start)

    edges, x, seconds, stretch = (
        sides(body.mesh.triangles),
        np.empty(body.mesh.vertices.shape),
        [],
        0,
    )
    rest = np.linalg.norm(np.diff(body.mesh.vertices[edges], axis=1), axis=2)
    for frame in shot.frames[1:]:
        began = time.perf_counter()
        scene.frame_set(frame)
        seconds.append(time.perf_counter() - began)
        shown = skirt.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        shown.vertices.foreach_get("co", x.ravel())
        stretch = max(stretch, (np.linalg.norm(np.diff(x[edges], axis=1), axis=2) / rest).max() - 1)
    drop = body.mesh.vertices[:, 2].max() - x[:, 2].max()
    report(frame_ms=1000 * np.mean(seconds), stretch=stretch, drop=drop)


if __name__ == "__main__":
    main()
