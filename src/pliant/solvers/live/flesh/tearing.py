"""The elastic sweep of solids that can fail, whose tets each have a material of their own."""

from typing import Any

from pliant.compute.elements import element
from pliant.compute.host import FLOAT32_LANES
from pliant.compute.ports import Columns, Rows, Uniforms
from pliant.compute.programs import Turn, stage
from pliant.solvers.live.cells import relax_tets
from pliant.solvers.live.flesh.arrays import ABSENT, TEARS
from pliant.solvers.live.frame import Group, own_batches
from pliant.solvers.live.layout import BLOCKS, BODY
from pliant.solvers.live.step import Step

FIELDS = 10  # For each tet the share of its shear modulus that is left, and then each one's size.


@element(FLOAT32_LANES)
def _relax(
    places: Rows,
    moves: Rows,
    forces: Rows,
    corners: Columns,
    fill: Columns,
    stresses: Columns,
    tears: Columns,
    uniforms: Uniforms,
) -> None:
    ports = (places, moves, forces, corners, fill, stresses)
    relax_tets(*ports, Step.read(uniforms), tears[:5], tears[5:FIELDS])


@stage(both=False)
def relax_failing(group: Group, _contacts: Any, turn: Turn) -> None:
    s, flesh, batches = (
        group.layout,
        group.flesh,
        group.work.odd if turn.repeat else group.work.even,
    )
    for batch in range(*own_batches(batches, turn, True)):
        body, first, last = batches[batch, BODY], batches[batch, BLOCKS], batches[batch, BLOCKS + 1]
        if flesh.shifts[body, TEARS] != ABSENT and first < last:
            corners, fill, kept = (
                s.cells.corners[first:],
                s.cells.rest[first:],
                s.cells.kept[first:],
            )
            tears = flesh.tears[first + flesh.shifts[body, TEARS] :]
            ports = (s.places, s.moves, s.forces, corners, fill, kept, tears, s.steps[body])
            _relax(0, last - first, ports)
