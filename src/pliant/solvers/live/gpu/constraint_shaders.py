"""The shaders that solve contacts and constraints.

Contacts that share a node or a rigid body must take turns. Whenever the planes are placed, a crew
sorts them into colours: each has a ticket, and joins the next colour once no row that it meets
has a better one (Luby 1986). The tickets are fixed, and so then is the result.
"""

from pliant.compute.gpu.primitives import atomic_add, atomic_max, barrier
from pliant.compute.gpu.shaders import shader
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.programs import Turn
from pliant.solvers.live.collision import ballast, contact_solver, mass_scaling
from pliant.solvers.live.collision.accelerated_solver import accelerated_sweeps
from pliant.solvers.live.collision.contact_law import solve_row
from pliant.solvers.live.collision.data import LOOK, window
from pliant.solvers.live.constraints.rows import COUNT, RIGID, ConstraintRows
from pliant.solvers.live.constraints.table import PASSIVE
from pliant.solvers.live.constraints.table_solver import (
    begin_constraint,
    solve_constraint,
    warm_start,
)
from pliant.solvers.live.gpu.buffers import Buffers, Queue
from pliant.solvers.live.gpu.collision_shaders import LISTED, PLACED
from pliant.solvers.live.gpu.colouring import CREW, WIDE, shared, spread

_COLOURS, _ROWS = range(2)  # Of a queue's sizes.
_MOST_SWEEPS = 32  # Plain ones, in place of the processor's accelerated ones.
_MASK = (1 << 30) - 1


def _ticket(r: int) -> int:
    """Positive, well shuffled, and different for every row."""
    mixed = r * 747796405 & _MASK
    return 1 + ((mixed ^ mixed >> 15) * 277803737 & _MASK)


def _claim(w: Buffers, rows: ConstraintRows, r: int, k: int) -> int:
    """What a row moves: its nodes, and then two rigid bodies or -1."""
    c, count = w.contacts, rows.links[r, COUNT]
    if k < count:
        return rows.nodes[r, k]
    body = rows.links[r, RIGID + k - count]
    return len(c.backing) + c.bodies.rows[body] if body >= 0 else -1


def _sort(w: Buffers, turn: Turn, rows: ConstraintRows, queue: Queue, count: int) -> None:
    claims, tally, colour, placed = w.sorting.claims, w.sorting.tally, 0, 0
    tally[PLACED] = 0
    while placed < count and colour < count:
        for job in shared(turn, 0, count):
            r = queue.waiting[job]
            for k in range(rows.links[r, COUNT] + 2 if r >= 0 else 0):
                claim = _claim(w, rows, r, k)
                if claim >= 0:
                    atomic_max(claims, claim, _ticket(r))
        barrier()
        for job in shared(turn, 0, count):
            r = queue.waiting[job]
            wins = r >= 0
            for k in range(rows.links[r, COUNT] + 2 if wins else 0):
                claim = _claim(w, rows, r, k)
                wins &= claim < 0 or claims[claim] == _ticket(r)
            if wins:
                queue.waiting[job], queue.jobs[atomic_add(tally, PLACED, 1)] = -1, r
                for k in range(rows.links[r, COUNT] + 2):
                    claim = _claim(w, rows, r, k)
                    if claim >= 0:
                        claims[claim] = 0
        barrier()
        placed, colour = tally[PLACED], colour + 1
        queue.starts[colour] = placed
    queue.sizes[_COLOURS], queue.sizes[_ROWS] = colour, count
    barrier()


def _solve(w: Buffers, turn: Turn, rows: ConstraintRows, queue: Queue, sweeps: int) -> None:
    for sweep in range(min(turn.repeat, 1), 1 + sweeps):
        for colour in range(queue.sizes[_COLOURS]):
            for job in shared(turn, queue.starts[colour], queue.starts[colour + 1]):
                r = queue.jobs[job]
                solve_row(w.contacts, w.group.layout.moves, rows, r, sweep == 0)
            barrier()


@shader(CREW, LOOK)
def sort_rows(w: Buffers, turn: Turn) -> None:
    _sort(w, turn, w.contacts.rows, w.sorting.rows, w.sorting.tally[LISTED])


@shader(CREW, LOOK)
def back(w: Buffers, turn: Turn) -> None:
    queue = w.sorting.rows
    for visit in range(mass_scaling.LAYERS * queue.sizes[_COLOURS]):
        colour = visit % queue.sizes[_COLOURS]
        for job in shared(turn, queue.starts[colour], queue.starts[colour + 1]):
            mass_scaling.mark(w.contacts, queue.jobs[job])
        barrier()
    for job in shared(turn, 0, queue.sizes[_ROWS]):
        mass_scaling.stiffen(w.contacts, queue.jobs[job])


@shader(CREW)
def push(w: Buffers, turn: Turn) -> None:
    c, queue = w.contacts, w.sorting.rows
    count = queue.sizes[_ROWS]
    for job in shared(turn, 0, count if contact_solver.needs_renewal(w.group, c, turn) else 0):
        contact_solver.renew_row(w.group, c, queue.jobs[job])
    barrier()
    uneven = min(accelerated_sweeps(c, count), _MOST_SWEEPS)
    _solve(w, turn, c.rows, queue, max(uneven, contact_solver.sweeps_for(c, count)))


@shader(CREW)
def weigh(w: Buffers, turn: Turn) -> None:
    group, queue, chunks = w.group, w.sorting.rows, w.group.work.chunks
    is_due = window(group, w.contacts, turn) == 1
    for chunk in range(len(chunks) if is_due else 0):
        for slot in shared(turn, LANES * chunks[chunk, 0], LANES * chunks[chunk, 1]):
            ballast.fade(group, slot)
    barrier()
    for visit in range(ballast.LAYERS * queue.sizes[_COLOURS] if is_due else 0):
        layer, colour = visit // queue.sizes[_COLOURS], visit % queue.sizes[_COLOURS]
        for job in shared(turn, queue.starts[colour], queue.starts[colour + 1]):
            ballast.load(group, w.contacts, queue.jobs[job], layer)
        barrier()


@shader(WIDE)
def settle(w: Buffers, turn: Turn) -> None:
    queue, last = w.sorting.rows, window(w.group, w.contacts, turn) == 1
    for job in spread(turn, 0, queue.sizes[_ROWS]):
        contact_solver.settle_row(w.group, w.contacts, queue.jobs[job], last)


@shader(CREW)
def solve_constraints(w: Buffers, turn: Turn) -> None:
    """The host has coloured each run. Two-way rows come back through their colours."""
    group, colours, runs = w.group, w.constraint_colours, w.group.constraints.runs
    for run in range(len(runs)):
        first, last, passive = colours.firsts[run], colours.firsts[run + 1], runs[run, PASSIVE]
        for colour in range(first, first if turn.repeat else last):
            for job in shared(turn, colours.starts[colour], colours.starts[colour + 1]):
                begin_constraint(group, colours.jobs[job], passive, turn.round * group.h)
                warm_start(group, colours.jobs[job], passive)
            barrier()
        for visit in range(first, last if passive >= 0 else 2 * last - first):
            colour = min(visit, 2 * last - 1 - visit)
            for job in shared(turn, colours.starts[colour], colours.starts[colour + 1]):
                solve_constraint(group, colours.jobs[job], passive)
            barrier()
