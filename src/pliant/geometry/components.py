"""Connected components."""

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.jit import inlined, kernel


def components(elements: Array, count: int) -> Array:
    """Labels `count` points from 0, in order of first appearance. A row of `elements` joins its
    points."""
    labels = arange(count)
    _label(np.ascontiguousarray(elements, np.int64), labels)
    return labels


@inlined
def root_of(parents: Array, point: int) -> int:
    while parents[point] != point:
        parents[point] = parents[parents[point]]
        point = parents[point]
    return point


@kernel
def _label(elements: Array, parents: Array) -> None:
    for element in range(len(elements)):
        for corner in range(1, elements.shape[1]):
            a, b = (
                root_of(parents, elements[element, 0]),
                root_of(parents, elements[element, corner]),
            )
            parents[max(a, b)] = min(a, b)
    found = 0
    for point in range(len(parents)):  # A parent comes before its children, so is labelled first.
        if parents[point] == point:
            parents[point] = found
            found += 1
        else:
            parents[point] = parents[parents[point]]
