"""Where a rigged or driven body's animation wants it, frame after frame."""

from __future__ import annotations

import dataclasses
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

import pliant
from pliant.arrays import Array

from ..geometry import grooms
from ..playback import stack_output
from ..props import sources
from .transforms import Pose, check_matrix, nearest_angles, rounded, turn_and_stretch

_LEAST_STRETCH = 3e-5  # Less is what rounding leaves.


@dataclass(frozen=True, eq=False)
class Lead:
    """As read on one frame. It holds no Blender data.

    The library turns and moves a body. Scale and shear go into a rigged body's vertices; a driven
    one keeps those of the start frame.
    """

    pose: pliant.Pose
    stretch: Array
    led: Array | None  # A rigged body's vertices, before the stretch.

    @staticmethod
    def start(pose: Pose, body: pliant.Body) -> Lead:
        vertices = body.deform.keys[0][1] if body.deform else body.mesh.vertices
        vertices = None if pose.led is None else vertices
        transforms = np.array([[body.location, body.rotation, body.scale]])
        return Lead(pliant.Pose(transforms, vertices), pose.split()[0], pose.led)

    def next(self, obj: Any, depsgraph: Any, metres: float) -> Lead:
        """On the frame that `depsgraph` shows."""
        matrix = np.array(obj.evaluated_get(depsgraph).matrix_world, np.float64)
        check_matrix(matrix)
        turn, stretch = turn_and_stretch(matrix[:3, :3])
        _, before, mirror = self.pose.transforms[0]
        if np.linalg.det(turn * mirror) < 0:
            raise pliant.InputError(
                "it is scaled through zero, which turns it inside out. Keep each axis's sign."
            )
        rows = [rounded(metres * matrix[:3, 3]), nearest_angles(turn * mirror, before), mirror]
        if groom := sources.groom_of(obj):
            grooms.check_count(groom, depsgraph, len(obj.data.vertices))
        if self.led is None:
            return Lead(pliant.Pose(np.array([rows])), self.stretch, None)
        if (abs(stretch - self.stretch) <= _LEAST_STRETCH * np.diag(stretch)).all():
            stretch = self.stretch
        led, vertices = stack_output.led_vertices(obj, depsgraph, len(self.led)), self.pose.vertices
        if led.shape != self.led.shape:
            raise pliant.InputError("its vertex count has changed. Return to the start frame.")
        if stretch is not self.stretch or not np.array_equal(led, self.led):
            if not np.isfinite(led).all():
                raise pliant.InputError("a vertex is NaN or infinite. Mend its rig.")
            vertices = rounded(led @ (metres * stretch).T)
        return Lead(pliant.Pose(np.array([rows]), vertices), stretch, led)


def keyed(body: pliant.Body, poses: Sequence[tuple[int, pliant.Pose]]) -> pliant.Body:
    """Through these poses, by frame. The library takes others only for a body that has keys."""
    shapes = [(frame, pose.vertices) for frame, pose in poses if pose.vertices is not None]
    return dataclasses.replace(
        body,
        location=pliant.Keys((frame, pose.transforms[0, 0]) for frame, pose in poses),
        rotation=pliant.Keys((frame, pose.transforms[0, 1]) for frame, pose in poses),
        deform=pliant.Keys(shapes) if shapes else None,
    )
