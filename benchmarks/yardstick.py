"""The yardstick: a frame of Blender's own Cloth modifier on the drape scene.

A sheet of 64 by 64 vertices, 2 m wide, falls for 40 frames from 0.6 m onto a sphere of radius
0.5 m and 960 triangles. It has the default material, self-collision, and both distances at 5 mm.
"""

import sys
import time

import bpy

from benchmarks.measuring import peak_megabytes, report

_FRAMES = 40


def main() -> None:
    bpy.ops.wm.read_factory_settings(use_empty=True)
    bpy.ops.mesh.primitive_uv_sphere_add(segments=32, ring_count=16, radius=0.5)
    bpy.context.object.modifiers.new("Collision", "COLLISION")
    bpy.ops.mesh.primitive_grid_add(
        x_subdivisions=63, y_subdivisions=63, size=2, location=(0, 0, 0.6)
    )
    sheet = bpy.context.object
    contact = sheet.modifiers.new("Cloth", "CLOTH").collision_settings
    contact.use_self_collision = True
    contact.distance_min = contact.self_distance_min = 0.005
    bpy.context.scene.frame_set(1)

    began = time.perf_counter()
    for frame in range(2, 2 + _FRAMES):
        bpy.context.scene.frame_set(frame)
    milliseconds = 1000 * (time.perf_counter() - began) / _FRAMES

    draped = sheet.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    heights = [0.6 + vertex.co.z for vertex in draped.vertices]
    if not min(heights) < 0 < 0.45 < max(heights):
        sys.exit("The sheet did not drape over the sphere, so its time means nothing.")
    report(ms=milliseconds, peak_mb=peak_megabytes())


if __name__ == "__main__":
    main()
