"""The share of two bodies' friction that is left where they touch."""

import math

from pliant.arrays import Array
from pliant.compute.jit import inlined
from pliant.contact.candidates import Corners
from pliant.geometry.closest_points import Weights


@inlined
def friction_share(slickness: Array, corners: Corners, w: Weights) -> float:
    """The geometric mean of those of the two points, whose weights sum to 1 and to -1."""
    first = second = 1.0
    for k in range(4):
        first -= max(w[k], 0.0) * slickness[corners[k]]
        second += min(w[k], 0.0) * slickness[corners[k]]
    return math.sqrt(max(first, 0.0) * max(second, 0.0))
