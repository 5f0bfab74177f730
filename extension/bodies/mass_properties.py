"""The centre of mass and the inertia that a rigid body has while they are left to Pliant."""

from typing import Any

import bpy
import numpy as np

from pliant.errors import about

from ..export import scene_export
from ..export.transforms import Pose
from ..props import setting_values

NAMES = ("centre_of_mass", "inertia")


def of_mesh(scene: Any, obj: Any) -> dict[str, Any]:
    """As its properties would hold them."""
    from pliant.model.bodies.rigid import rigid_form  # It needs Numba.

    metres = setting_values.metres_a_unit(scene)
    with about(scene_export.label(obj), obj.name_full):
        pose = Pose.of(obj, bpy.context.evaluated_depsgraph_get())
    body = scene_export.describe_body(obj, pose, metres)
    with about(body.label, body.name):
        form = rigid_form(body)
    volume, centre = form.volumes.sum(), form.positions.mean(axis=0)
    arms = form.positions - centre
    second = body.density_for(volume) * (form.volumes * arms.T) @ arms
    inertia = np.trace(second) * np.eye(3) - second
    return {
        "centre_of_mass": np.linalg.solve(metres * pose.split()[0], centre / body.scale),
        "inertia": inertia[(0, 1, 2, 0, 0, 1), (0, 1, 2, 1, 2, 2)],
    }
