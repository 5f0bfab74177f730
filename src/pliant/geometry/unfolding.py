"""Lays each triangle's neighbours beside it, in a pattern whose panels lie apart."""

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.geometry.topology import opposites

_JOINED = 0.02  # Of an edge: two triangles whose ends of it are nearer lie in one panel.


def unfolded(faces: Array, pattern: Array) -> Array:
    """Each face's corners, and then its `wings`. One from another panel lies in its plane."""
    nodes, points, own = faces.ravel(), pattern.reshape(-1, 3), arange(faces.size)
    other = opposites(faces)

    def turned(corners: Array, steps: Array | int) -> Array:
        return corners - corners % 3 + (corners + steps) % 3

    is_along = nodes[turned(own, 1)] == nodes[turned(other, 1)]
    start, end = points[turned(own, 1)], points[turned(own, 2)]
    far_start, far_end = points[turned(other, 2 - is_along)], points[turned(other, 1 + is_along)]
    edge, far_edge, arm = end - start, far_end - far_start, points[other] - far_start

    def share_along(arms: Array, edges: Array) -> Array:
        return np.asarray(((arms * edges).sum(axis=1) / (edges * edges).sum(axis=1))[:, None])

    share = share_along(arm, far_edge)
    height = np.linalg.norm(arm - share * far_edge, axis=1, keepdims=True)
    inward = units(points - start - share_along(points - start, edge) * edge)
    apart = np.linalg.norm(np.column_stack([far_start - start, far_end - end]), axis=1)
    is_joined = apart < _JOINED * np.linalg.norm(edge, axis=1)
    far = np.where(is_joined[:, None], points[other], start + share * edge - height * inward)
    return np.concatenate([pattern, far.reshape(-1, 3, 3)], axis=1)
