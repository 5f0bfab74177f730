"""What Blender adds to a frame of the ball of 24k tets, with the extension installed from its ZIP.

A frame in Blender is `frame_set`, which steps and evaluates the modifier. A frame in the library
is `Simulation.step`. The two take turns, so that a busy machine slows both alike.
"""

import time
from typing import Any

import numpy as np

import pliant
from benchmarks.measuring import report
from benchmarks.scenes import ball_24k
from tools.installing import installed

_PASSES = 5


def _stage(bpy: Any, described: pliant.Scene) -> Any:
    """The scene's one body, as a prepared object."""
    bpy.ops.wm.read_homefile(use_empty=True)
    scene, (body,) = bpy.context.scene, described.bodies
    scene.pliant.ground, scene.pliant.substeps = described.ground, described.substeps
    mesh = bpy.data.meshes.new(body.name)
    mesh.from_pydata(body.mesh.vertices.tolist(), [], body.mesh.triangles.tolist())
    obj = bpy.data.objects.new(body.name, mesh)
    obj.location = body.location
    for name in ("young", "poisson", "density", "resolution"):
        setattr(obj.pliant, name, getattr(body, name))
    scene.collection.objects.link(obj)
    obj.select_set(True)
    bpy.ops.pliant.prepare()
    return obj


def _one_pass(bpy: Any, described: pliant.Scene) -> tuple[float, float]:
    """Mean seconds a frame in the library and in Blender."""
    obj, simulation = _stage(bpy, described), pliant.Simulation(described, warn=False)
    scene, times = bpy.context.scene, []
    for frame in described.frames[1:]:
        began = time.perf_counter()
        simulation.step()
        between = time.perf_counter()
        scene.frame_set(frame)
        shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
        times.append((between - began, time.perf_counter() - between))
    heights = [vertex.co.z + obj.location.z for vertex in shown.vertices]
    if abs(np.mean(heights) - simulation.positions(obj.name)[:, 2].mean()) > 0.01:
        raise RuntimeError("Blender did not show the motion that the library computed.")
    # Blender's first frame also builds the simulation, which the library did before the clock.
    return tuple(np.mean(times[1:], axis=0))


def main() -> None:
    with installed() as bpy:
        passes = [_one_pass(bpy, ball_24k()) for _ in range(_PASSES)]
    library, blender = sorted(passes, key=lambda times: times[1] - times[0])[_PASSES // 2]
    report(library_ms=1000 * library, blender_ms=1000 * blender)


if __name__ == "__main__":
    main()
