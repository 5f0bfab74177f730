"""What the extension adds to a played frame of 50 baked bodies, each with a keyed setting.

That is the time in its handlers, and in the question that the Bake panel asks whenever it draws.
They are timed directly, since the frame itself varies by more than they take.
"""

import time
from importlib import import_module
from typing import Any

import numpy as np

from benchmarks.measuring import report
from tools.installing import MODULE, installed

_BODIES, _FRAMES, _PASSES = 50, 24, 9


def _stage(bpy: Any) -> None:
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


def _timed(function: Any, spent: list[float]) -> Any:
    def call(*arguments: Any) -> Any:
        began = time.perf_counter()
        result = function(*arguments)
        spent.append(time.perf_counter() - began)
        return result

    return call


def _play(bpy: Any, problems: Any) -> float:
    """Mean seconds a frame."""
    scene, spent = bpy.context.scene, []
    events = ("frame_change_pre", "frame_change_post", "depsgraph_update_post")
    lists = [getattr(bpy.app.handlers, event) for event in events]
    originals = [list(handlers) for handlers in lists]
    for handlers in lists:
        handlers[:] = [_timed(handler, spent) for handler in handlers]
    try:
        for frame in range(1, _FRAMES + 1):
            scene.frame_set(frame)
            if _timed(problems, spent)(scene):
                raise RuntimeError("Playing made the bake look stale.")
    finally:
        for handlers, original in zip(lists, originals, strict=True):
            handlers[:] = original
    return sum(spent) / _FRAMES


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
        _stage(bpy)
        problems = import_module(f"{MODULE}.bake.watcher").problems
        frame = float(np.median([_play(bpy, problems) for _ in range(_PASSES)]))
        edit = float(np.median([_edit(bpy, problems) for _ in range(_PASSES)]))
    report(bodies=_BODIES, frame_ms=1000 * frame, edit_ms=1000 * edit)


if __name__ == "__main__":
    main()
