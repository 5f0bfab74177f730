"""Lets many contacts push one rigid body at once, by mass splitting (Tonge et al. 2012).

A body with many rows is split into copies that share its mass. Each copy meets some of the rows in
turn, and after the sweep the body takes the mean of the copies' moves, which keeps momentum.
The two kinds of row are split apart, so cloth on a crate does not weaken the crate's own footing.
"""

from pliant.compute.gpu.primitives import atomic_add, barrier
from pliant.compute.gpu.shaders import shader
from pliant.compute.programs import Turn
from pliant.geometry.vectors import NULL, add, put, row, scale
from pliant.solvers.live.collision.data import LOOK
from pliant.solvers.live.constraints.rows import ARMS, COUNT, LAW, NORMAL, RIGID, TERMS
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.colouring import CREW, WIDE, shared, spread
from pliant.solvers.live.gpu.rigid_copies import ROWS_A_COPY
from pliant.solvers.live.gpu.schedule import KINDS, MOST_TILES, ticket, tile_at, tiles_in
from pliant.solvers.live.rigid_body import (
    FIELDS,
    INVERSE,
    KICK,
    SHIFT,
    TWIST,
    angular_compliance,
    angular_compliance_bound,
)

_WHOLE = 2 * ROWS_A_COPY  # With no more rows, as in a stack of boxes, a body is not split.
_MOVED = SHIFT, TWIST, KICK


def _count_at(rigid: int, kind: int, tile: int) -> int:
    return (rigid * KINDS + kind) * MOST_TILES + tile


def _make_copies(w: Buffers, body: int, kind: int) -> None:
    """Each tile has its own, so that tiles need not wait for each other."""
    b, copies, tiles = w.contacts.bodies, w.sorting.copies, tiles_in(w.sorting.schedule, kind, 0)
    rigid, rows, wanted = b.rows[body], 0, 0
    for tile in range(tiles):
        own = copies.counts[_count_at(rigid, kind, tile)]
        rows, wanted = rows + own, wanted - (-own // ROWS_A_COPY)
    count = wanted if rows > _WHOLE else min(rows, 1)
    first = free = atomic_add(copies.total, 0, count)
    for tile in range(tiles):
        at = _count_at(rigid, kind, tile)
        copies.firsts[rigid, kind, tile] = free
        free -= -copies.counts[at] // ROWS_A_COPY * (rows > _WHOLE)
        copies.counts[at] = 0
    copies.firsts[rigid, kind, tiles] = first + count
    for copy in range(first, first + count):
        copies.originals[copy] = body
        copies.bodies.inverse_masses[copy] = count * b.inverse_masses[body]


@shader(CREW, LOOK, weight=32)
def deal_rows(w: Buffers, turn: Turn) -> None:
    """A copy's rows are drawn by lot from all over its tile, so that it is held as the body is."""
    s, copies, links = w.sorting.schedule, w.sorting.copies, w.contacts.rows.links
    b, rigids = w.contacts.bodies, w.group.work.rigids
    copies.total[0] = 0
    for place in shared(turn, 0, s.starts[KINDS]):
        kind, tile = tile_at(s, place, 0)
        for side in range(2):
            body = links[s.listed[place], RIGID + side]
            if body >= 0:
                atomic_add(copies.counts, _count_at(b.rows[body], kind, tile), 1)
    barrier()
    for job in shared(turn, 0, KINDS * len(rigids)):
        _make_copies(w, rigids[job // KINDS], job % KINDS)
    barrier()
    for place in shared(turn, 0, s.starts[KINDS]):
        (kind, tile), r = tile_at(s, place, 0), s.listed[place]
        copies.links[r, COUNT] = links[r, COUNT]
        for side in range(2):
            body, copy = links[r, RIGID + side], -1
            if body >= 0:
                firsts = copies.firsts[b.rows[body], kind]
                copy = firsts[tile] + ticket(r) % max(firsts[tile + 1] - firsts[tile], 1)
            copies.links[r, RIGID + side] = copy


def lighten(w: Buffers, r: int) -> None:
    """Gives a new row the masses of its copies, in place of those of the whole bodies."""
    b, rows, copies = w.contacts.bodies, w.contacts.rows, w.sorting.copies
    normal = row(rows.terms, TERMS * r + NORMAL)
    for side in range(2):
        body, copy = rows.links[r, RIGID + side], copies.links[r, RIGID + side]
        more = copies.bodies.inverse_masses[copy] - b.inverse_masses[body] if body >= 0 else 0.0
        friction, along, across = row(rows.terms, TERMS * r + LAW)
        if more > 0:
            own, arm = FIELDS * b.rows[body], row(rows.terms, TERMS * r + ARMS + side)
            turning = angular_compliance(b.states, own, arm, normal)
            whole = angular_compliance_bound(b.states, own, arm)
            along /= 1 + along * more * (1 + turning)
            across /= 1 + across * more * (1 + whole - turning)
            put(rows.terms, TERMS * r + LAW, (friction, along, across))


def copy_bodies(w: Buffers, turn: Turn) -> None:
    b, copies = w.contacts.bodies, w.sorting.copies
    for copy in spread(turn, 0, copies.total[0]):
        own = FIELDS * b.rows[copies.originals[copy]]
        for field in (*_MOVED, INVERSE, INVERSE + 1, INVERSE + 2):
            put(copies.bodies.states, FIELDS * copy + field, row(b.states, own + field))


split = shader(WIDE)(copy_bodies)


def merge(w: Buffers, turn: Turn, kind: int) -> None:
    """By one workgroup, after a sweep over one kind of row."""
    states, copies = w.contacts.bodies.states, w.sorting.copies
    tiles = tiles_in(w.sorting.schedule, kind, 0)
    for job in shared(turn, 0, len(_MOVED) * len(states)):
        rigid, field, total = job // len(_MOVED), _MOVED[job % len(_MOVED)], NULL
        first, last = copies.firsts[rigid, kind, 0], copies.firsts[rigid, kind, tiles]
        for copy in range(first, last):
            total = add(total, row(copies.bodies.states, FIELDS * copy + field))
        if first < last:
            put(states, FIELDS * rigid + field, scale(1 / (last - first), total))
