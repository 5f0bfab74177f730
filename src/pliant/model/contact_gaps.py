"""The gap that each body keeps from what it touches."""

import numpy as np

from pliant.arrays import Array
from pliant.scene.body import Body, Kind
from pliant.scene.keys import value_at
from pliant.scene.scene import Scene

_SHARE = 0.01  # Of a body's width.
_LEAST, _MOST = 1e-9, 1e-3  # In metres.


def contact_gap(scene: Scene, body: Body) -> float:
    """Its width is the middle side of its bounding box. A rod has only a length."""
    if scene.contact_distance:
        return max(scene.contact_distance, _LEAST)
    scale = np.abs(value_at(body.scale, scene.frame_start))
    sides = np.sort(np.ptp(body.mesh.vertices, axis=0) * scale)
    width = sides[2] if body.kind is Kind.ROD else sides[1]
    return float(np.clip(_SHARE * width, _LEAST, _MOST))


def between_pairs(gaps: Array) -> Array:
    """For each two bodies, with the ground last."""
    with_ground = np.append(gaps, gaps.max())
    return np.minimum.outer(with_ground, with_ground)
