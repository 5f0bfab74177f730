"""The drag of air on a node of cloth or of a rod, as element maths.

With `v` its velocity through the air, a sheet feels `rho |v| v_n` on a unit of area, along its
normal. Face on, that is the drag of a long plate. Nearly edge on it is lift, which makes a flag
flutter. Skin friction adds a hundredth of that along the sheet. A rod is a cylinder in the flow.
"""

import math
from typing import NamedTuple

from pliant.compute.algebra import Scalar, Vec3, select
from pliant.compute.spectral import unit


class Drag(NamedTuple):
    """In 1/m: a rate of slowing for each m/s. The axis is a sheet's normal, or a rod's tangent."""

    along: Scalar
    across: Scalar
    is_rod: Scalar

    @staticmethod
    def of_sheet(air_density: float, density: float, thickness: float) -> "Drag":
        exposure = air_density / (density * thickness)
        return Drag(exposure, 0.01 * exposure, 0.0)

    @staticmethod
    def of_rod(air_density: float, density: float, radius: float) -> "Drag":
        exposure = air_density * 2 / (density * math.pi * radius)
        return Drag(0.02 * exposure, 0.6 * exposure, 1.0)

    def rates(self, ring: list[Vec3], v: Vec3) -> tuple[Vec3, Scalar, Scalar]:
        """The axis, and the rates along and across it. `ring` is two pairs of opposite nodes."""
        first = ring[0] - ring[1]
        axis = unit(select(self.is_rod > 0, first, first.cross(ring[2] - ring[3])))
        return axis, self.along * v.norm(), self.across * (v - v.dot(axis) * axis).norm()
