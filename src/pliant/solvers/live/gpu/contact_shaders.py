"""The shaders that visit the rows of contact, in the order of the `schedule`."""

from collections.abc import Callable
from functools import cache
from typing import Any

from pliant.compute.gpu.primitives import barrier, replaced
from pliant.compute.gpu.shaders import Shader, shader
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.programs import RUNNING, Turn
from pliant.solvers.live.collision import ballast, contact_solver, mass_scaling
from pliant.solvers.live.collision.accelerated_solver import accelerated_sweeps
from pliant.solvers.live.collision.contact_law import solve_row
from pliant.solvers.live.collision.data import LOOK, CollisionData, window
from pliant.solvers.live.collision.domains import sweeps_for
from pliant.solvers.live.gpu import mass_splitting
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.colouring import CREW, WIDE, shared, spread
from pliant.solvers.live.gpu.schedule import KINDS, LAST, PHASES, is_tiled, span_of, tiles_in

_MOST_SWEEPS = 32  # Plain ones, in place of the processor's accelerated ones.
_TILED = 2  # A lower repeat is the first sweep of a workgroup that goes on alone.
_SWEEP = 32  # The weight of one.


def tiled_repeat(sweep: int, kinds: int, kind: int, phase: int) -> int:
    """Tells a shader of `_sweeping` to run one phase."""
    return _TILED + (sweep * kinds + kind) * PHASES + phase


def _sweeping(
    visit: Callable[[Buffers, int, int], None],
    sweeps: Callable[[Buffers], int],
    gate: int = RUNNING,
    moves_rigids: bool = False,
) -> Shader:
    """Calls `visit(w, row, sweep)`. Unless it moves rigid bodies, only soft rows are visited."""
    kinds = KINDS if moves_rigids else 1

    def sweep_tile(w: Buffers, turn: Turn, sweep: int, kind: int, phase: int, tile: int) -> None:
        s = w.sorting.schedule
        start = first = span_of(s, kind, phase, tile)[0]
        for colour in range(s.colours[phase, kind, tile]):
            end = s.ends[phase, first + colour]
            for job in shared(turn, start, end):
                visit(w, s.jobs[phase, job], sweep)
            start = end
            barrier()

    def sweep_rows(w: Buffers, turn: Turn) -> None:
        s, is_alone, end = w.sorting.schedule, turn.repeat < _TILED, kinds * sweeps(w)
        first, phase = kinds * turn.repeat, LAST
        if not is_alone:
            first, phase = (turn.repeat - _TILED) // PHASES, (turn.repeat - _TILED) % PHASES
            end = min(end, first + 1)
        for number in range(first, first if is_alone == is_tiled(s) else end):
            sweep, kind = number // kinds, number % kinds
            for tile in range(turn.task, tiles_in(s, kind, phase), turn.tasks):
                if moves_rigids and is_alone:
                    mass_splitting.copy_bodies(w, turn)
                    barrier()
                sweep_tile(w, turn, sweep, kind, phase, tile)
                if moves_rigids and phase == LAST:
                    mass_splitting.merge(w, turn, kind)
                    barrier()

    return Shader(sweep_rows, CREW, gate, _SWEEP)


def sweeps_of(c: CollisionData, rows: int, plain: Any, accelerated: Any) -> int:
    """With the one that applies the first guess. More rows never take more."""
    return 1 + max(min(accelerated(c, rows), _MOST_SWEEPS), plain(c, rows))


_SWEEP_COUNTS: tuple[Any, Any] = sweeps_for, accelerated_sweeps


def most_sweeps(c: CollisionData, fewest_rows: int) -> int:
    """For the host."""
    return sweeps_of(c, fewest_rows, *(each.py_func for each in _SWEEP_COUNTS))


def _pushes(w: Buffers) -> int:
    return sweeps_of(w.contacts, w.sorting.schedule.starts[KINDS], *_SWEEP_COUNTS)


def _solve(w: Buffers, r: int, sweep: int) -> None:
    solve_row(w.contacts, w.group.layout.moves, w.contacts.rows, r, sweep == 0)


def _solve_on_copies(w: Buffers, r: int, sweep: int) -> None:
    rows = replaced(w.contacts.rows, "links", w.sorting.copies.links)
    c = replaced(replaced(w.contacts, "rows", rows), "bodies", w.sorting.copies.bodies)
    solve_row(c, w.group.layout.moves, rows, r, sweep == 0)


@cache
def push(has_rigids: bool) -> Shader:
    return _sweeping(_solve_on_copies if has_rigids else _solve, _pushes, moves_rigids=has_rigids)


@cache
def renew(has_rigids: bool) -> Shader:
    def renew_rows(w: Buffers, turn: Turn) -> None:
        s = w.sorting.schedule
        for place in spread(turn, 0, s.starts[KINDS]):
            contact_solver.renew_row(w.group, w.contacts, s.listed[place])
            if has_rigids and w.gates[LOOK]:
                mass_splitting.lighten(w, s.listed[place])

    return Shader(renew_rows, WIDE, RUNNING if has_rigids else LOOK)


def _mark(w: Buffers, r: int, _layer: int) -> None:
    mass_scaling.mark(w.contacts, r)


def _marked_layers(_w: Buffers) -> int:
    return mass_scaling.LAYERS


mark = _sweeping(_mark, _marked_layers, LOOK)


@shader(WIDE, LOOK)
def stiffen(w: Buffers, turn: Turn) -> None:
    s = w.sorting.schedule
    for place in spread(turn, 0, s.starts[KINDS]):
        mass_scaling.stiffen(w.contacts, s.listed[place])


@shader(WIDE)
def fade(w: Buffers, turn: Turn) -> None:
    chunks = w.group.work.chunks
    for chunk in range(turn.task, len(chunks), turn.tasks):
        for slot in shared(turn, LANES * chunks[chunk, 0], LANES * chunks[chunk, 1]):
            ballast.fade(w.group, slot)


def _load(w: Buffers, r: int, layer: int) -> None:
    ballast.load(w.group, w.contacts, r, layer)


def _loaded_layers(_w: Buffers) -> int:
    return ballast.LAYERS


load = _sweeping(_load, _loaded_layers)


@shader(WIDE)
def settle(w: Buffers, turn: Turn) -> None:
    s, last = w.sorting.schedule, window(w.group, w.contacts, turn) == 1
    for place in spread(turn, 0, s.starts[KINDS]):
        contact_solver.settle_row(w.group, w.contacts, s.listed[place], last)
