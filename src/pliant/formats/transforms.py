"""The matrices and quaternions that files place their parts with."""

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError

_FLAT = 1e-5  # What rounding may leave in a matrix's last row.


def affine(matrices: Array) -> Array:
    if not (abs(matrices[..., 3, :] - (0, 0, 0, 1)) < _FLAT).all():
        raise InputError(
            "it has a matrix whose last row is not 0 0 0 1, as when rows and columns are swapped. "
            "Apply the transforms, and export it again."
        )
    return matrices


def quaternion_matrices(quaternions: Array) -> Array:
    """Rows of x, y, z and w, as (n, 4, 4). One of no length does not turn.

    The order of the arithmetic decides a mesh's last bits, and so its fingerprint.
    """
    rows = np.ascontiguousarray(np.roll(quaternions, 1, axis=1))
    squares = np.dot(rows * rows, np.ones(4))
    w, x, y, z = rows.T * np.sqrt(2 / np.where(squares > 0, squares, 1))
    matrices = np.tile(np.eye(4), (len(rows), 1, 1))
    matrices[:, 0, :3] = np.column_stack([1 - y * y - z * z, x * y - z * w, x * z + y * w])
    matrices[:, 1, :3] = np.column_stack([x * y + z * w, 1 - x * x - z * z, y * z - x * w])
    matrices[:, 2, :3] = np.column_stack([x * z - y * w, y * z + x * w, 1 - x * x - y * y])
    return matrices
