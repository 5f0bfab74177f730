"""Keys, vertex groups and hooks."""

import bpy
import numpy as np


def key(owner, path, values):
    """`values` is by frame. The property is left at the first of them."""
    for frame, value in sorted(values.items(), reverse=True):
        setattr(owner, path, value)
        owner.keyframe_insert(path, frame=frame)
    for curve in _curves(owner.id_data.animation_data.action):
        for point in curve.keyframe_points:  # Whatever the user prefers for new keys.
            point.interpolation = "BEZIER"
            point.handle_left_type = point.handle_right_type = "AUTO_CLAMPED"
        curve.update()


def _curves(action):
    layers = getattr(action, "layers", None)  # They came in Blender 4.4.
    return layers[0].strips[0].channelbags[0].fcurves if layers else action.fcurves


def paint(obj, name, weight):
    """Adds a vertex group, and returns its name. `weight(x, y, z)` is in the object's own space."""
    weights = np.clip(1.0 * weight(*np.transpose([v.co for v in obj.data.vertices])), 0, 1)
    group = obj.vertex_groups.new(name=name)
    for vertex in np.flatnonzero(weights).tolist():
        group.add([vertex], weights[vertex], "REPLACE")
    return group.name


def hook(obj, group, handle):
    """Has another object carry a vertex group, from where both now stand."""
    bpy.context.view_layer.update()
    modifier = obj.modifiers.new(group, "HOOK")
    modifier.object, modifier.vertex_group = handle, group
    modifier.matrix_inverse = handle.matrix_world.inverted() @ obj.matrix_world
