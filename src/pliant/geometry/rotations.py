"""XYZ Euler angles in degrees, as scene files give them."""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array, units


def rotation_matrix(degrees: Sequence[float]) -> Array:
    """Turns about X, then Y, then Z."""
    (cx, cy, cz), (sx, sy, sz) = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
    about_x = np.array([[1, 0, 0], [0, cx, -sx], [0, sx, cx]])
    about_y = np.array([[cy, 0, sy], [0, 1, 0], [-sy, 0, cy]])
    about_z = np.array([[cz, -sz, 0], [sz, cz, 0], [0, 0, 1]])
    matrix: Array = about_z @ about_y @ about_x
    return matrix


def euler_degrees(rotation: Array) -> Array:
    """The inverse of `rotation_matrix`, also where Y is a quarter turn."""
    z = np.arctan2(rotation[1, 0], rotation[0, 0])
    rest = rotation_matrix((0, 0, -np.degrees(z))) @ rotation
    return np.degrees([np.arctan2(-rest[1, 2], rest[1, 1]), np.arctan2(-rest[2, 0], rest[0, 0]), z])


def axis_rotation(axis: Array, radians: float | Array) -> Array:
    """Turns about a unit vector, by Rodrigues' formula. Many angles give many matrices."""
    cross, angle = np.cross(np.eye(3), axis), np.asarray(radians)[..., None, None]
    return np.eye(3) + np.sin(angle) * cross + (1 - np.cos(angle)) * (cross @ cross)


def shortest_turn(start: Array, end: Array) -> tuple[Array, float]:
    """From one rotation matrix to another, as an axis and an angle in radians."""
    turn = end @ start.T
    skew: Array = (turn - turn.T)[(2, 0, 1), (1, 2, 0)]
    # This is four times the outer product of the turn's quaternion. Its largest row is accurate.
    outer = np.empty((4, 4))
    outer[0, 0], outer[0, 1:], outer[1:, 0] = 1 + turn.trace(), skew, skew
    outer[1:, 1:] = turn + turn.T + (1 - turn.trace()) * np.eye(3)
    row = outer[outer.diagonal().argmax()]
    sine = np.linalg.norm(row[1:])
    return row[1:] / np.copysign(sine + 1e-300, row[0]), 2 * float(np.arctan2(sine, abs(row[0])))


def quaternions_of(rotations: Array) -> Array:
    """Rows of w, x, y and z, each from the largest of its entries (Shepperd 1978)."""
    products, traces = np.zeros((len(rotations), 4, 4)), np.trace(rotations, axis1=1, axis2=2)
    skews = (rotations - rotations.swapaxes(1, 2))[:, [2, 0, 1], [1, 2, 0]]
    products[:, 0, 0], products[:, 0, 1:], products[:, 1:, 0] = 1 + traces, skews, skews
    products[:, 1:, 1:] = rotations + rotations.swapaxes(1, 2)
    products[:, 1:, 1:] += (1 - traces)[:, None, None] * np.eye(3)
    largest = products.diagonal(axis1=1, axis2=2).argmax(axis=1)
    return units(np.take_along_axis(products, largest[:, None, None], axis=1)[:, 0])
