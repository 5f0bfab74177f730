"""What the extension adds to a played frame of 50 baked bodies, each with a keyed setting.

A checked frame is `frame_set` with the handlers attached, and then the question that the Bake panel
asks whenever it draws. A bare frame is `frame_set` with no handlers. The two take turns.
"""

import time
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.blender_overhead import MODULE, installed
from benchmarks.measuring import report

_BODIES, _FRAMES, _PASSES = 50, 24, 9


def _stage(bpy: Any) -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    scene = bpy.context.scene
    scene.pliant.ground, scene.frame_end = True, _FRAMES
    for index in range(_BODIES):
        bpy.ops.mesh.primitive_uv_sphere_add(location=(3 * (index % 7), 3 * (index // 7), 2))
        body = bpy.context.object.pliant
        body.kind, body.resolution = "SOLID", 0.5
        for frame, body.damping in ((1, 1), (_FRAMES, 2)):
            body.keyframe_insert("damping", frame=frame)
    bpy.ops.pliant.bake()
    return scene


def _play(scene: Any, problems: Any) -> float:
    """Mean seconds a frame."""
    began = time.perf_counter()
    for frame in range(1, _FRAMES + 1):
        scene.frame_set(frame)
        if problems(scene):
            raise RuntimeError("Playing made the bake look stale.")
    return (time.perf_counter() - began) / _FRAMES


def _edit(bpy: Any, problems: Any) -> float:
    """Seconds to notice a move, once Blender has evaluated it."""
    bpy.context.object.location.x += 0.1
    bpy.context.view_layer.update()
    began = time.perf_counter()
    if not problems(bpy.context.scene):
        raise RuntimeError("The edit went unnoticed.")
    return time.perf_counter() - began


def main() -> None:
    with installed() as bpy:
        scene, handlers = _stage(bpy), import_module(f"{MODULE}.handlers")
        problems, passes = import_module(f"{MODULE}.baking.watching").problems, []
        for _ in range(_PASSES):
            handlers.detach()
            bare = _play(scene, lambda _scene: None)
            handlers.attach()
            passes.append((bare, _play(scene, problems)))
        edit = float(np.median([_edit(bpy, problems) for _ in range(_PASSES)]))
    bare, checked = sorted(passes, key=lambda times: times[1] - times[0])[_PASSES // 2]
    report(bodies=_BODIES, bare_ms=1000 * bare, checked_ms=1000 * checked, edit_ms=1000 * edit)


if __name__ == "__main__":
    main()
