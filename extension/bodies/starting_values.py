"""Starting values that make a first Prepare worth playing, where the defaults alone would not.

Only the sidebar's button asks for them, so a script gets exactly what it set.
"""

from typing import Any

import bpy
import numpy as np

from ..export import joints, members
from ..geometry import meshes
from ..props import features

_DROP = 0.5  # Of a body's size: enough to show it squash and bounce.


class FirstUse:
    """Made before Prepare, to note whether the scene has ever been prepared, baked or set up."""

    def __init__(self, scene: Any) -> None:
        chosen = any(map(scene.pliant.is_property_set, ("ground", "ground_height")))
        self._is_new_scene = not (scene.pliant.format_version or chosen)

    def choose(self, scene: Any) -> list[str]:
        """Returns what to tell the user."""
        return _lay_ground(scene) if self._is_new_scene else []


def _falls(obj: Any) -> bool:
    """Cloth and rods do not count, as they are most often pinned afterwards."""
    body = obj.pliant
    is_held = body.fixed or body.glue_to or meshes.pin_groups(obj) or features.has_target(obj)
    return body.kind in ("SOLID", "RIGID") and body.gravity_scale > 0 and not is_held


def _height_under(obj: Any) -> float:
    """The grid's if the body is clear of it, and otherwise one that leaves it room to fall."""
    shown = obj.evaluated_get(bpy.context.evaluated_depsgraph_get())
    matrix = np.array(shown.matrix_world)
    corners = np.array(shown.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]
    lowest, size = corners[:, 2].min(), np.ptp(corners, axis=0).max()
    return 0.0 if lowest > 0.1 * size else float(lowest - _DROP * size)


def _lay_ground(scene: Any) -> list[str]:
    """Only where every member would fall out of sight."""
    bodies = members.of(scene)
    if not (all(map(_falls, bodies)) and scene.use_gravity and scene.gravity.z < 0):
        return []
    if any(not joint.obj.pliant_constraint.second for joint in joints.acting(scene)):
        return []  # Something hangs from the world.
    height = min(map(_height_under, bodies), default=0.0)
    scene.pliant.ground, scene.pliant.ground_height = True, height
    return ["There was nothing to land on, so Ground is now on"]
