"""Force fields in Live. They add to the forces that the next prediction applies."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Float32
from pliant.compute.algebra import Vec3
from pliant.compute.declared import (
    Input,
    Scratch,
    WorldPoints,
)
from pliant.compute.elements import Sweep, element
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import helper
from pliant.compute.ports import Columns, Rows, Uniforms, aligned_zeros
from pliant.materials.force_field import WIDTH, Terms, push
from pliant.solvers.live.integrator import MASS, VELOCITY

# After a field's own row: the force for a unit of mass and acceleration, and the time in which its
# drag may at most stop a node.
_TO_FORCE, _SOONEST = WIDTH, WIDTH + 1
_GAIN, _STIRRING, _IS_RADIAL, _FLOW, _CALMING = map(
    Terms._fields.index, ("gain", "stirring", "is_radial", "flow", "calming")
)


class FieldArrays(NamedTuple):
    rows: Input[Float32]  # By body and field, from the body's origin.
    origins: Input[WorldPoints]
    places: Scratch[Float32]  # The rest is one block of nodes, which rigid bodies borrow in turn.
    motion: Scratch[Float32]
    traits: Scratch[Float32]
    forces: Scratch[Float32]

    @staticmethod
    def of(bodies: int, fields: int) -> FieldArrays:
        shapes = (LANES, 4), (1, 3, LANES), (1, 1, LANES), (LANES, 4)
        places, motion, traits, forces = (aligned_zeros(shape, np.float32) for shape in shapes)
        traits[:] = 1
        rows = np.zeros((bodies, fields, _SOONEST + 1), np.float32)
        return FieldArrays(rows, np.zeros((bodies, 3)), places, motion, traits, forces)

    def prepare(
        self, body: int, given: Array, gains: Array, origin: Array, h: float, to_force: float
    ) -> None:
        """`given` has a row for each field, in world space."""
        rows, dragging = self.rows[body], given[:, [_FLOW, _CALMING]].any(axis=1).sum()
        rows[:, :WIDTH], self.origins[body] = given, origin
        rows[:, :3] = given[:, :3] - origin
        rows[:, _GAIN] *= gains
        rows[:, _TO_FORCE], rows[:, _SOONEST] = to_force, h * dragging


def _sweep(*, stirs: bool, radial: bool) -> Sweep:
    def add_push(
        places: Rows, motion: Columns, traits: Columns, forces: Rows, uniforms: Uniforms
    ) -> None:
        """Drag that would overshoot is weakened with its push, which keeps the final speed."""
        pushes, drag = push(Vec3(*places.get()[:3]), uniforms[:WIDTH], stirs=stirs, radial=radial)
        share = uniforms[_TO_FORCE] * traits[MASS] / np.maximum(uniforms[_SOONEST] * drag, 1.0)
        *before, spare = forces.get()
        forces.set([*(Vec3(*before) + share * (pushes - drag * Vec3(*motion[VELOCITY]))), spare])

    add_push.__qualname__ = f"add_push_{stirs}_{radial}"
    return element(LANES)(add_push)


_plain, _radial = (_sweep(stirs=False, radial=radial) for radial in (False, True))
_stirred, _stirred_radial = (_sweep(stirs=True, radial=radial) for radial in (False, True))


@helper
def add_pushes(
    first: int, last: int, nodes: tuple[Array, Array, Array, Array], rows: Array
) -> None:
    """`nodes` are their places, motion, traits and forces, and `rows` are one body's."""
    for field in range(len(rows)):
        row = rows[field]
        ports = (nodes[0], nodes[1], nodes[2], nodes[3], row)
        if row[_GAIN] == 0:
            continue
        if row[_STIRRING] and row[_IS_RADIAL]:
            _stirred_radial(first, last, ports)
        elif row[_STIRRING]:
            _stirred(first, last, ports)
        elif row[_IS_RADIAL]:
            _radial(first, last, ports)
        else:
            _plain(first, last, ports)
