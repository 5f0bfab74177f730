"""Starting values that make a first Prepare worth playing, where the defaults alone would not.

Only the sidebar's button asks for them, so a script gets exactly what it set.
"""

import dataclasses
from collections.abc import Iterable
from typing import Any

import numpy as np

import pliant

from ..export import members
from ..export.scene_export import describe_alone
from ..geometry import meshes
from ..props import features, setting_values

_DROP = 0.5  # Of a body's size: enough to show it squash and bounce.
_COARSER = (1.1, 1.25, 1.4, 1.6, 1.8, 2.0)  # Beyond twice, a cage is too coarse to bend well.


class FirstUse:
    """Made before Prepare, to note what has never been prepared, baked or chosen."""

    def __init__(self, scene: Any, objects: Iterable[Any]) -> None:
        self._is_new_scene = _is_untouched(scene.pliant, "ground", "ground_height")
        self._new = {obj.session_uid for obj in objects if _is_untouched(obj.pliant, "resolution")}

    def choose(self, scene: Any) -> list[str]:
        """Returns what to tell the user."""
        said = _lay_ground(scene) if self._is_new_scene else []
        for obj in members.of(scene):
            if obj.session_uid in self._new and obj.pliant.format_version:
                said += _coarsen(scene, obj)
        return said


def _is_untouched(group: Any, *names: str) -> bool:
    return not group.format_version and not any(map(group.is_property_set, names))


def _falls(obj: Any) -> bool:
    """Cloth and rods do not count, as they are most often pinned afterwards."""
    body = obj.pliant
    is_held = body.fixed or body.glue_to or meshes.pin_groups(obj) or features.has_target(obj)
    return body.kind in ("SOLID", "RIGID") and body.gravity_scale > 0 and not is_held


def _height_under(obj: Any) -> float:
    """The grid's if the body is clear of it, and otherwise one that leaves it room to fall."""
    matrix = np.array(obj.matrix_world)
    corners = np.array(obj.bound_box) @ matrix[:3, :3].T + matrix[:3, 3]
    lowest, size = corners[:, 2].min(), np.ptp(corners, axis=0).max()
    return 0.0 if lowest > 0.1 * size else float(lowest - _DROP * size)


def _lay_ground(scene: Any) -> list[str]:
    """Only where every member would fall out of sight."""
    bodies = members.of(scene)
    if not (all(map(_falls, bodies)) and scene.use_gravity and scene.gravity.z < 0):
        return []
    height = min(map(_height_under, bodies), default=0.0)
    scene.pliant.ground, scene.pliant.ground_height = True, height
    return ["There was nothing to land on, so Ground is now on"]


def _coarsen(scene: Any, obj: Any) -> list[str]:
    """A small solid's automatic cells can be too fine for Live to show its true stiffness."""
    if obj.pliant.kind != "SOLID" or obj.pliant.meshing != "CAGE" or scene.pliant.quasistatic:
        return []
    alone = describe_alone(scene, obj)
    if not (automatic := pliant.estimate(alone)[0]).message:
        return []
    for factor in _COARSER:
        cell = float(f"{factor * automatic.resolution:.2g}")
        coarser = dataclasses.replace(alone.bodies[0], resolution=cell)
        if not pliant.estimate(dataclasses.replace(alone, bodies=[coarser]))[0].message:
            obj.pliant.resolution = cell / setting_values.metres_a_unit(scene)
            return [f"{obj.name} got a coarser Resolution, so that Live shows its true stiffness"]
    return []
