"""Run in a Blender that has never had the extension: records the points that a render is given.

Arguments: a folder that holds shot.blend, and a frame.
"""

import sys
from pathlib import Path

import bpy
import numpy as np

folder, found = Path(sys.argv[1]), {}


class Recorder(bpy.types.RenderEngine):
    bl_idname = bl_label = "RECORDER"

    def render(self, depsgraph):
        for each in depsgraph.object_instances:
            if each.object.type == "MESH":
                points = [each.matrix_world @ vertex.co for vertex in each.object.data.vertices]
                found[each.object.name] = np.array(points)
            elif each.object.type == "CURVES":
                points = [each.matrix_world @ point.position for point in each.object.data.points]
                found[f"{each.object.name} hair"] = np.array(points)


bpy.ops.wm.open_mainfile(filepath=str(folder / "shot.blend"))
scene = bpy.context.scene
assert not hasattr(scene, "pliant")
bpy.ops.object.camera_add()
bpy.utils.register_class(Recorder)
scene.camera, scene.render.engine = bpy.context.object, "RECORDER"
scene.frame_set(int(sys.argv[2]))
bpy.ops.render.render()
bpy.utils.unregister_class(Recorder)
np.savez(folder / "rendered.npz", **found)
