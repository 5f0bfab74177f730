"""Run in a Blender that has never had the extension: opens a file and records what it shows.

Arguments: the .blend, the expected vertices by "<object> <frame>", and a folder for the results.
"""

import sys
from pathlib import Path

import bpy
import numpy as np

blend, expected, results = sys.argv[1], np.load(sys.argv[2]), Path(sys.argv[3])
bpy.ops.wm.open_mainfile(filepath=blend)
scene = bpy.context.scene
assert not hasattr(scene, "pliant") and "pliant" not in sys.modules


def shown(obj):
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    return np.array([evaluated.matrix_world @ vertex.co for vertex in evaluated.data.vertices])


def render(name):
    scene.render.filepath = str(results / f"{name}.png")
    bpy.ops.render.render(write_still=True)
    return np.array(bpy.data.images.load(scene.render.filepath).pixels)


def go(frame):
    scene.frame_set(int(frame), subframe=frame % 1)


bodies = [obj for obj in scene.objects if "Pliant" in obj.modifiers]
frames = sorted({float(key.split()[1]) for key in expected})
found = {}
for frame in frames:
    go(frame)
    for obj in bodies:
        found[f"displayed {obj.name} {frame}"] = shown(obj)
        later = obj.modifiers[1:]
        for modifier in later:
            modifier.show_viewport = False
        found[f"{obj.name} {frame}"] = shown(obj)
        for modifier in later:
            modifier.show_viewport = True
found["image"] = render("played")
go(frames[0])
found["earlier image"] = render("earlier")

# The same objects with no playback, and the expected vertices written into their meshes.
for obj in bodies:
    obj.modifiers.remove(obj.modifiers["Pliant"])
for frame in frames:
    go(frame)
    for obj in bodies:
        inverse = np.linalg.inv(np.array(obj.matrix_world, np.float64))
        local = expected[f"{obj.name} {frame}"] @ inverse[:3, :3].T + inverse[:3, 3]
        obj.data.vertices.foreach_set("co", local.ravel())
        obj.data.update()
        found[f"control {obj.name} {frame}"] = shown(obj)
found["control image"] = render("control")
np.savez(results / "found.npz", **found)
