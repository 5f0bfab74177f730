"""Which of some boxes meet."""

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import kernel


def overlapping(boxes: Array) -> Array:
    """For each two boxes, given as rows of the low corner and the high corner."""
    met = np.zeros((len(boxes), len(boxes)), np.bool_)
    _sweep_and_prune(
        boxes.astype(np.float64, "C"), np.argsort(boxes[:, 0, 0]).astype(np.int64), met
    )
    return met


@kernel
def _sweep_and_prune(boxes: Array, order: Array, met: Array) -> None:
    for place in range(len(order)):
        a = order[place]
        for b in order[place:]:
            if boxes[b, 0, 0] > boxes[a, 1, 0]:
                break
            meets = True
            for axis in range(3):
                meets &= boxes[a, 0, axis] <= boxes[b, 1, axis]
                meets &= boxes[b, 0, axis] <= boxes[a, 1, axis]
            met[a, b] = met[b, a] = meets


def highest_near(near: Array, values: Array) -> Array:
    """For each row of a square table, the highest of the values that it marks, or else 0."""
    rows, columns = np.divmod(np.flatnonzero(near), len(near))
    highest = np.zeros(len(near))
    np.maximum.at(highest, rows, values[columns])
    return highest
