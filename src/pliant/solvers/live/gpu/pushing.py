"""The shaders that solve contacts and holds.

Rows that share a node or a rigid body must take turns. So whenever the planes are placed, a crew
sorts the rows into levels: each has a ticket, and joins the next level once no row that it meets
has a better one (Luby 1986). The tickets are fixed, and so then is the result.
"""

from pliant.compute.gpu.primitives import atomic_add, atomic_max, barrier
from pliant.compute.gpu.shaders import shader
from pliant.compute.programs import Turn
from pliant.solvers.live.gpu.finding import LISTED, PLACED
from pliant.solvers.live.gpu.levels import CREW, WIDE, shared, spread
from pliant.solvers.live.gpu.world import Queue, World
from pliant.solvers.live.touch import backing, impulses
from pliant.solvers.live.touch.contacts import LOOK, window
from pliant.solvers.live.touch.stores import COUNT, RIGID, Rows

_LEVELS, _ROWS = range(2)  # Of a queue's sizes.
_MASK = (1 << 30) - 1


def _ticket(r: int) -> int:
    """Positive, well shuffled, and different for every row."""
    mixed = r * 747796405 & _MASK
    return 1 + ((mixed ^ mixed >> 15) * 277803737 & _MASK)


def _claim(w: World, rows: Rows, r: int, k: int) -> int:
    """What a row moves: its nodes, and then two rigid bodies or -1."""
    c, count = w.contacts, rows.links[r, COUNT]
    if k < count:
        return rows.nodes[r, k]
    body = rows.links[r, RIGID + k - count]
    return len(c.backing) + c.shell.rigid[body] if body >= 0 else -1


def _sort(w: World, turn: Turn, rows: Rows, queue: Queue, count: int) -> None:
    claims, tally, level, placed = w.sorting.claims, w.sorting.tally, 0, 0
    tally[PLACED] = 0
    while placed < count and level < count:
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
        placed, level = tally[PLACED], level + 1
        queue.starts[level] = placed
    queue.sizes[_LEVELS], queue.sizes[_ROWS] = level, count
    barrier()


def _solve(w: World, turn: Turn, rows: Rows, queue: Queue, sweeps: int) -> None:
    for sweep in range(turn.repeat, 1 + sweeps):
        for level in range(queue.sizes[_LEVELS]):
            for job in shared(turn, queue.starts[level], queue.starts[level + 1]):
                r = queue.jobs[job]
                impulses.solve_row(w.contacts, w.group.layout.moves, rows, r, sweep == 0)
            barrier()


@shader(CREW, LOOK)
def sort_rows(w: World, turn: Turn) -> None:
    _sort(w, turn, w.contacts.rows, w.sorting.rows, w.sorting.tally[LISTED])


@shader(CREW, LOOK)
def back(w: World, turn: Turn) -> None:
    queue = w.sorting.rows
    for level in range(queue.sizes[_LEVELS]):
        for job in shared(turn, queue.starts[level], queue.starts[level + 1]):
            backing.mark(w.contacts, queue.jobs[job])
        barrier()
    for job in shared(turn, 0, queue.sizes[_ROWS]):
        backing.stiffen(w.contacts, queue.jobs[job])


@shader(CREW)
def push(w: World, turn: Turn) -> None:
    c, queue = w.contacts, w.sorting.rows
    _solve(w, turn, c.rows, queue, impulses.sweeps_for(c, queue.sizes[_ROWS]))


@shader(WIDE)
def settle(w: World, turn: Turn) -> None:
    queue, last = w.sorting.rows, window(w.group, w.contacts, turn) == 1
    for job in spread(turn, 0, queue.sizes[_ROWS]):
        impulses.settle_row(w.group, w.contacts, queue.jobs[job], last)


@shader(CREW)
def hold(w: World, turn: Turn) -> None:
    c, queue, count, h = w.contacts, w.sorting.holds, len(w.contacts.held.nodes), w.group.h
    if turn.repeat == 0:
        for r in shared(turn, 0, count):
            impulses.begin_hold(c, w.group.layout, r, turn.round * h, h)
            queue.waiting[r] = r
        barrier()
        if turn.round == 0:
            _sort(w, turn, c.held.rows, queue, count)
    _solve(w, turn, c.held.rows, queue, impulses.HOLD_SWEEPS)
    for r in shared(turn, 0, count):
        impulses.end_hold(c, r, h)
