"""What contact needs to know of a rigid body with a round rim."""

from typing import NamedTuple

from pliant.arrays import Array

LEAST_TILT = 0.15  # The sine of a contact's normal with the axis. With less, it lies on its side.


class Wheel(NamedTuple):
    """Beyond the radius `least`, each of its vertices lies on a ring of edges about the axis."""

    hub: Array  # A point of the axis, as weights of the four nodes.
    axis: Array  # Likewise, its unit vector. A ball has zeros.
    least: float
    sagitta: float  # The most by which a ring's edge lies within its circle.
