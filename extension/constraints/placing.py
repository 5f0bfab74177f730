"""Where bodies are as modelled, and where a new constraint goes between them."""

from typing import Any

import numpy as np

from pliant.arrays import Array

from ..geometry import meshes

_SHARE = 0.3  # Of the smaller body's length: the size at which an Empty is drawn.


def bounds(obj: Any) -> Array:
    """The lowest and the highest corner of its box in the world."""
    matrix = np.array(obj.matrix_world, np.float64)
    if obj.type == "MESH" and len(obj.data.vertices) and not obj.modifiers[1:]:
        points = meshes.read(obj.data.vertices, "co", np.float32)
    else:
        points = np.array(obj.bound_box)
    placed = points @ matrix[:3, :3].T + matrix[:3, 3]
    return np.array([placed.min(axis=0), placed.max(axis=0)])


def centre(obj: Any) -> Array:
    return np.asarray(bounds(obj).mean(axis=0))


def between(first: Any, second: Any) -> Array:
    """Along each axis, the middle of their boxes' overlap, or of the gap between them."""
    (low, high), (other_low, other_high) = bounds(first), bounds(second)
    return np.asarray((np.maximum(low, other_low) + np.minimum(high, other_high)) / 2)


def size(objects: list[Any]) -> float:
    lengths = (float(np.ptp(bounds(obj), axis=0).max()) for obj in objects)
    return _SHARE * min(filter(None, lengths), default=1.0)
