"""A pose as a program gives it: rows of location, rotation and scale, or 4 x 4 matrices."""

from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.geometry.rotations import euler_degrees
from pliant.model.pose import Pose


def checked_pose(given: Any, own: Pose, last: Array) -> Pose:
    """One like the scene's `own` for the frame. `last` are the transforms of the frame before."""
    is_pose = isinstance(given, Pose)
    try:
        rows = np.asarray(given.transforms if is_pose else given, np.float64)
    except (TypeError, ValueError):
        rows = np.zeros(0)
    if rows.shape[-2:] == (4, 4) and rows.size == 16 * len(last) and np.isfinite(rows).all():
        rows = np.array([*map(_row_of, rows.reshape(-1, 4, 4), last)])
    if rows.shape != last.shape:
        raise InputError(
            f"its pose has transforms of shape {rows.shape}. Give {len(last)}, each as a finite "
            "4 x 4 matrix, or as three rows: location, rotation and scale."
        )
    return Pose(rows, given.vertices if is_pose else own.vertices)


def _row_of(matrix: Array, last: Array) -> Array:
    """A matrix with no scale leaves that as it was. Its angles are those nearest the last."""
    rotation, scale = matrix[:3, :3], last[2]
    if not _is_rotation(rotation):
        scale = np.linalg.norm(rotation, axis=0) * np.sign(scale)
        rotation = rotation / (scale + 1e-100)
    if not (_is_rotation(rotation) and np.allclose(matrix[3], (0, 0, 0, 1))):
        raise InputError(
            "its pose is a matrix that shears, mirrors or projects. Give one of a rotation and a "
            "scale, with the location in its last column."
        )
    angles = euler_degrees(rotation)
    both = np.array([angles, 180 + angles * (1, -1, 1)])
    both += 360 * np.rint((last[1] - both) / 360)
    return np.array([matrix[:3, 3], both[abs(both - last[1]).sum(axis=1).argmin()], scale])


def _is_rotation(matrix: Array) -> bool:
    return bool(np.allclose(matrix.T @ matrix, np.eye(3), atol=1e-4) and np.linalg.det(matrix) > 0)
