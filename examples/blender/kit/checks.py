"""Reads what the viewport shows, for a demo to check itself."""

from dataclasses import dataclass

import bpy
import numpy as np


@dataclass(frozen=True, kw_only=True)
class Check:
    what: str
    unit: str
    at_least: float
    control: str  # What `switch_off` changes, in the panel's words.
    control_at_most: float

    def holds(self, value, control):
        return value >= self.at_least and control <= self.control_at_most


def find(name):
    """In the current scene. Blender adds a number to a name that the file already uses."""
    return next(obj for obj in bpy.context.scene.objects if obj.name.split(".")[0] == name)


def shown(obj):
    """Its vertices in the world, after all its modifiers."""
    evaluated = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    points = np.empty((len(evaluated.data.vertices), 3), np.float32)
    evaluated.data.vertices.foreach_get("co", points.ravel())
    matrix = np.array(evaluated.matrix_world)
    return points @ matrix[:3, :3].T + matrix[:3, 3]


def play(last):
    """Live simulates as the frame changes, so this yields each in turn from the start."""
    scene = bpy.context.scene
    for frame in range(scene.frame_start, last + 1):
        scene.frame_set(frame)
        yield frame


def film(name, last):
    """What an object shows on each frame up to `last`."""
    return [shown(find(name)) for _ in play(last)]
