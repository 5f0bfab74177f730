"""The elastic sweep of solids, generated for each signature: with fibres, failure and flow.

Each is compiled whole, so that a cell's nodes are read once.
"""

from functools import cache, partial
from typing import Any

from pliant.compute.elements import Sweep, element
from pliant.compute.host import FLOAT32_LANES
from pliant.compute.jit import inlined
from pliant.compute.ports import Columns, Rows, Uniforms
from pliant.compute.programs import Stage, Turn, stage
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.elements.batches import own_batches
from pliant.solvers.live.elements.fibres import relax_fibre
from pliant.solvers.live.elements.flesh import DENTS, FIBRES, TEARS
from pliant.solvers.live.elements.kinds import FAILING, FIBRED, FLOW_UNIFORMS, FLOWING
from pliant.solvers.live.elements.plastic_flow import flowed
from pliant.solvers.live.elements.tet_cells import WHOLE, relax_tets
from pliant.solvers.live.layout import BLOCKS, BODY, SIGNATURE
from pliant.solvers.live.uniforms import Step

TEAR_FIELDS = 10  # The share of each tet's shear modulus that is left, and then each one's size.
_FEATURES = {FIBRED: "fibred", FAILING: "failing", FLOWING: "flowing"}


def _name(signature: int) -> str:
    features = [name for bit, name in _FEATURES.items() if signature & bit]
    return "_".join(["relax", *features, "cells"])


@cache
def cell_sweep(signature: int) -> Sweep:
    def relax(
        places: Rows,
        moves: Rows,
        forces: Rows,
        corners: Columns,
        fill: Columns,
        stresses: Columns,
        fibres: Columns,
        tensions: Columns,
        tears: Columns,
        dents: Columns,
        uniforms: Uniforms,
    ) -> None:
        step, ports = Step.read(uniforms), (places, moves, forces, corners, fill, stresses)
        shears, sizes = (tears[:5], tears[5:TEAR_FIELDS]) if signature & FAILING else (WHOLE, WHOLE)
        fibre = partial(relax_fibre, fibres, tensions, step) if signature & FIBRED else None
        flow = partial(flowed, dents, uniforms[FLOW_UNIFORMS]) if signature & FLOWING else None
        relax_tets(*ports, step, shears, sizes, fibre, flow)

    relax.__qualname__ = _name(signature)
    return element(FLOAT32_LANES)(relax)


@inlined
def cell_ports(group: Group, body: int, first: int) -> Any:
    """From the block `first` on. Those of a feature that the body lacks are never read."""
    s, flesh = group.layout, group.flesh
    muscle, tear = first + flesh.shifts[body, FIBRES], first + flesh.shifts[body, TEARS]
    cells = s.cells.corners[first:], s.cells.rest[first:], s.cells.kept[first:]
    dents = flesh.dents[first + flesh.shifts[body, DENTS] :]
    features = flesh.fibres[muscle:], flesh.tensions[muscle:], flesh.tears[tear:], dents
    return (s.places, s.moves, s.forces, *cells, *features, s.steps[body])


@cache
def cell_stage(signature: int) -> Stage:
    sweep = cell_sweep(signature)

    def relax(group: Group, _contacts: Any, turn: Turn) -> None:
        batches = group.work.odd if turn.repeat else group.work.even
        for batch in range(*own_batches(batches, turn, signature)):
            first, last = batches[batch, BLOCKS], batches[batch, BLOCKS + 1]
            if batches[batch, SIGNATURE] == signature:
                sweep(0, last - first, cell_ports(group, batches[batch, BODY], first))

    relax.__name__ = relax.__qualname__ = _name(signature)
    return stage(both=False)(relax)
