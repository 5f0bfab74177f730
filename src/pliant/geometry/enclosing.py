"""Whether a closed surface holds one point."""

import numpy as np

from pliant.arrays import Array


def encloses(corners: Array, point: Array) -> bool:
    """By the triangles' solid angles (Van Oosterom and Strackee 1983)."""
    rays = corners - point
    rays /= np.linalg.norm(rays, axis=2, keepdims=True) + 1e-300
    cosines = (rays * np.roll(rays, 1, axis=1)).sum(axis=(1, 2))
    return bool(abs(np.arctan2(np.linalg.det(rays), 1 + cosines).sum()) > np.pi)
