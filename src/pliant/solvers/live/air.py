"""Air in Live. Its drag adds to the forces that the next prediction applies."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Float32, Int32
from pliant.compute.algebra import Vec3
from pliant.compute.declared import Constant, Input
from pliant.compute.elements import element
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.ports import Columns, Rows, Uniforms
from pliant.materials.air import Drag
from pliant.solvers.live.integrator import MASS, VELOCITY

# After a body's `Drag`: the force for a unit of mass and acceleration, the fastest rate, and one
# over the size of a cell.
TO_FORCE, FASTEST, PER_CELL, AIR_FIELDS = range(3, 7)


class Air(NamedTuple):
    bodies: Input[Float32]
    rings: Constant[Int32]  # By slot, as are the winds.
    winds: Input[Float32]


@element(LANES)
def add_drag(
    places: Rows,
    motion: Columns,
    traits: Columns,
    forces: Rows,
    rings: Columns,
    winds: Rows,
    uniforms: Uniforms,
) -> None:
    ring = [uniforms[PER_CELL] * Vec3(*places.get(node)[:3]) for node in rings[:4]]
    v = Vec3(*motion[VELOCITY]) - Vec3(*winds.get()[:3])
    axis, *rates = Drag(*uniforms[:TO_FORCE]).rates(ring, v)
    along, across = (np.minimum(rate, uniforms[FASTEST]) for rate in rates)
    slowing = across * v + ((along - across) * v.dot(axis)) * axis
    *before, spare = forces.get()
    forces.set([*(Vec3(*before) - (uniforms[TO_FORCE] * traits[MASS]) * slowing), spare])
