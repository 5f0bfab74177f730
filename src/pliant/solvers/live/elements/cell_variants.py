"""The elastic sweep of solids that have fibres, can fail, or both.

Each case is compiled whole, so that a cell's nodes are read once and a scene pays only for its own.
"""

from functools import partial
from typing import Any

from pliant.compute.elements import Sweep, element
from pliant.compute.host import FLOAT32_LANES
from pliant.compute.ports import Columns, Rows, Uniforms
from pliant.compute.programs import Stage, Turn, stage
from pliant.solvers.live.body_stages import Group, own_batches, relax_solids
from pliant.solvers.live.elements.fibres import relax_fibre
from pliant.solvers.live.elements.flesh import ABSENT, FIBRES, TEARS, Flesh
from pliant.solvers.live.elements.tet_cells import WHOLE, relax_tets
from pliant.solvers.live.layout import BLOCKS, BODY
from pliant.solvers.live.uniforms import Step

TEAR_FIELDS = 10  # The share of each tet's shear modulus that is left, and then each one's size.


def _sweep(fibred: bool, failing: bool) -> Sweep:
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
        uniforms: Uniforms,
    ) -> None:
        step, ports = Step.read(uniforms), (places, moves, forces, corners, fill, stresses)
        shears, sizes = (tears[:5], tears[5:TEAR_FIELDS]) if failing else (WHOLE, WHOLE)
        fibre = partial(relax_fibre, fibres, tensions, step) if fibred else None
        relax_tets(*ports, step, shears, sizes, fibre)

    relax.__qualname__ = f"relax{_name(fibred, failing)}_cells"
    return element(FLOAT32_LANES)(relax)


def _name(fibred: bool, failing: bool) -> str:
    return "_fibred" * fibred + "_failing" * failing


# By whether the body has fibres, and whether it can fail.
SWEEPS = {case: _sweep(*case) for case in ((False, True), (True, False), (True, True))}


def _stage(fibred: bool, failing: bool) -> Stage:
    sweep = SWEEPS[fibred, failing]

    def relax_flesh(group: Group, _contacts: Any, turn: Turn) -> None:
        s, flesh = group.layout, group.flesh
        batches = group.work.odd if turn.repeat else group.work.even
        for batch in range(*own_batches(batches, turn, True)):
            body, first = batches[batch, BODY], batches[batch, BLOCKS]
            muscle, tear = flesh.shifts[body, FIBRES], flesh.shifts[body, TEARS]
            if (muscle != ABSENT) == fibred and (tear != ABSENT) == failing:
                cells = s.cells.corners[first:], s.cells.rest[first:], s.cells.kept[first:]
                own = flesh.fibres[first + muscle :], flesh.tensions[first + muscle :]
                last = flesh.tears[first + tear :], s.steps[body]
                ports = (s.places, s.moves, s.forces) + cells + own + last  # noqa: RUF005
                sweep(0, batches[batch, BLOCKS + 1] - first, ports)

    relax_flesh.__name__ = relax_flesh.__qualname__ = f"relax{_name(fibred, failing)}"
    return stage(both=False)(relax_flesh)


STAGES = {case: _stage(*case) for case in SWEEPS}


def case_of(flesh: Flesh, body: int) -> tuple[bool, bool]:
    return bool(flesh.shifts[body, FIBRES] != ABSENT), bool(flesh.shifts[body, TEARS] != ABSENT)


def stages_for(flesh: Flesh, solids: list[int]) -> list[Stage]:
    """Those that sweep these bodies, each twice: for the even batches and then for the odd."""
    cases = sorted({case_of(flesh, body) for body in solids})
    return [STAGES.get(case, relax_solids) for case in cases for _ in range(2)]
