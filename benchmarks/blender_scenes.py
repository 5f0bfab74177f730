"""What Blender adds to a frame of 20 bodies, and to a still collider of 100k triangles.

The overhead is a frame's time less what `Simulation.step` took within it.
"""

import time
from typing import Any
from unittest import mock

import numpy as np

import pliant
from benchmarks.measuring import report
from tools.installing import installed

_FRAMES = 40


def _stage(bpy: Any, bodies: int) -> Any:
    bpy.ops.wm.read_homefile(use_empty=True)
    bpy.context.scene.pliant.ground = True
    for number in range(bodies):
        place = (number % 5 * 1.2, number // 5 * 1.2, 2)
        bpy.ops.mesh.primitive_ico_sphere_add(subdivisions=3, radius=0.5, location=place)
        bpy.context.object.pliant.resolution = 0.125
    bpy.ops.object.select_all(action="SELECT")
    bpy.ops.pliant.prepare()
    return bpy.context.scene


def _milliseconds(scene: Any, *frames: int) -> float:
    began = time.perf_counter()
    for frame in frames:
        scene.frame_set(frame)
    return 1000 * (time.perf_counter() - began)


def _overhead_ms(scene: Any) -> float:
    step, stepping = pliant.Simulation.step, []

    def timed(*arguments: Any) -> None:
        began = time.perf_counter()
        step(*arguments)
        stepping.append(1000 * (time.perf_counter() - began))

    _milliseconds(scene, 1, 2)
    with mock.patch.object(pliant.Simulation, "step", timed):
        frames = [_milliseconds(scene, frame) for frame in range(3, 3 + _FRAMES)]
    return float(np.median(np.subtract(frames, stepping)))


def _with_collider(bpy: Any) -> dict[str, float]:
    scene = _stage(bpy, 1)
    ball = bpy.context.object
    bpy.ops.mesh.primitive_uv_sphere_add(segments=64, ring_count=48)
    bpy.context.object.pliant.kind = "COLLIDER"
    _milliseconds(scene, 1, 2, 1)  # It loads the kernels.
    bpy.data.objects.remove(bpy.context.object)
    radius = 0.6 + time.time() % 100 / 1e4  # So that no earlier run has left it on disk.
    bpy.ops.mesh.primitive_torus_add(major_segments=250, minor_segments=200, major_radius=radius)
    bpy.context.object.pliant.kind = "COLLIDER"
    first = _milliseconds(scene, 1, 2)
    ball.location.x += 0.01
    return {
        "first_ms": first,
        "restart_ms": _milliseconds(scene, 1, 2),
        "loop_ms": _milliseconds(scene, 1, 2),
        "collider_ms": _overhead_ms(scene),
    }


def main() -> None:
    with installed() as bpy:
        report(pile_ms=_overhead_ms(_stage(bpy, 20)), **_with_collider(bpy))


if __name__ == "__main__":
    main()
