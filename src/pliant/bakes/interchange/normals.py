"""Normals for shading, which a bake does not hold."""

import numpy as np

from pliant.arrays import Array, units

_SMOOTH = np.cos(np.radians(20))  # Between a face and the mean of those around one of its corners.


def corner_normals(points: Array, triangles: Array) -> Array:
    """Three rows a triangle: a vertex's own where it is nearly flat, and the face's at a crease."""
    a, b, c = points[triangles.T]
    corners, areas = triangles.ravel(), np.cross(b - a, c - a).repeat(3, axis=0)
    sums = np.column_stack([np.bincount(corners, each, len(points)) for each in areas.T])
    flat, smooth = units(areas), units(sums)[corners]
    is_sharp = np.zeros(len(points), bool)
    is_sharp[corners[(flat * smooth).sum(axis=1) < _SMOOTH]] = True
    return np.where(is_sharp[corners, None], flat, smooth)
