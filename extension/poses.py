"""Where an object stands and how it is shaped on one frame."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant import InputError
from pliant.arrays import Array
from pliant.geometry.rotations import euler_degrees

from . import meshes
from .animation import has_other_animation


def rounded(lengths: Array) -> Array:
    """To a micrometre, or to seven digits of the largest if that is finer. Beyond lies noise."""
    size = min(float(abs(lengths).max(initial=0)), 1.0) or 1.0
    digits = 10.0 ** (6 - np.floor(np.log10(max(size, 1e-30) * (1 + 1e-6))))
    return np.rint(lengths * digits) / digits + 0.0


def check_matrix(matrix: Array) -> None:
    linear = matrix[:3, :3]
    if not np.isfinite(matrix).all():
        raise InputError("its transform is NaN or infinite. Reset its transform.")
    if abs(np.linalg.det(linear)) <= 1e-6 * np.linalg.norm(linear, axis=0).prod():
        raise InputError("its scale, or a parent's, is zero along an axis. Give it a size.")


def turn_and_stretch(linear: Array) -> tuple[Array, Array]:
    """An orthogonal matrix and, applied before it, a triangular one with a positive diagonal."""
    turn, stretch = np.linalg.qr(linear)
    signs = np.sign(np.diag(stretch))
    # Six digits drop the float32 noise that differs from one rotation to the next.
    digits = 10.0 ** (5 - np.floor(np.log10(np.linalg.norm(linear, axis=0))))
    return turn * signs, np.rint(signs[:, None] * stretch * digits) / digits + 0.0


def rounded_degrees(degrees: Array) -> Array:
    return degrees.round(4) + 0.0


@dataclass(frozen=True, eq=False)
class Pose:
    matrix: Array  # From the object's space to the world, in Blender units.
    mix: tuple[float, ...]

    @staticmethod
    def of(obj: Any, depsgraph: Any = None) -> Pose:
        evaluated = obj.evaluated_get(depsgraph) if depsgraph else obj
        return Pose(np.array(evaluated.matrix_world, np.float64), meshes.shape_key_mix(obj))

    def split(self) -> tuple[Array, Array, Array]:
        """The matrix as a stretch (which may shear), then a mirror, then XYZ Euler degrees.

        A cage is built before the rotation, so turning an object does not build it again.
        """
        check_matrix(self.matrix)
        rotation, stretch = turn_and_stretch(self.matrix[:3, :3])
        mirror = np.ones(3)
        if np.linalg.det(rotation) < 0:
            mirror[np.argmin(np.diag(rotation))] = -1
        return stretch, mirror, rounded_degrees(euler_degrees(rotation * mirror))


def can_move(obj: Any) -> bool:
    """Whether its pose may differ from one frame to the next."""
    keys = getattr(obj.data, "shape_keys", None)
    if keys and keys.animation_data:
        return True
    while obj:
        carried = obj.constraints or obj.rigid_body or obj.parent_type != "OBJECT"
        if carried or has_other_animation(obj):
            return True
        obj = obj.parent
    return False
