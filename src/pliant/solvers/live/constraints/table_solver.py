"""Solves the constraint table by XPBD (Macklin et al. 2016), in the rows that contact uses.

It runs before the elastic sweep and again after it.
"""

from typing import Any

from pliant.compute.jit import inlined
from pliant.compute.programs import Turn, stage
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, norm, put, row, scale, subtract
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.vertex_motion import node_motion
from pliant.solvers.live.constraints.impulses import apply_impulse, begin_row, bind, error_of, join
from pliant.solvers.live.constraints.rows import ERROR, IMPULSE, LAW, MOST_NODES, NORMAL, TERMS
from pliant.solvers.live.constraints.table import (
    COMPLIANCE,
    FIRST,
    KEPT,
    LAST,
    LENGTH,
    LIMIT,
    PASSIVE,
    REACH,
)


@inlined
def place_of(group: Group, node: int, time: float, moved: bool) -> Vector:
    """At the substep's start or, if `moved`, where it is now expected to end."""
    s, slot = group.layout, group.layout.slots[node]
    origin = row(s.origins, group.bodies.owners[node])
    place = node_motion(s, node, origin, time + group.h * moved)[0]
    if moved and slot >= 0:
        place = add(place, (s.moves[slot, 0], s.moves[slot, 1], s.moves[slot, 2]))
    return place


@inlined
def _in_world(group: Group, r: int, local: Vector, time: float, moved: bool) -> Vector:
    frames = group.constraints.frames
    if dot(local, local) == 0:
        return NULL
    corner = place_of(group, frames[r, 0], time, moved)
    along = subtract(place_of(group, frames[r, 1], time, moved), corner)
    normal = cross(along, subtract(place_of(group, frames[r, 2], time, moved), corner))
    along, normal = (
        scale(1 / (norm(along) + 1e-300), along),
        scale(1 / (norm(normal) + 1e-300), normal),
    )
    flat = add(scale(local[0], along), scale(local[1], cross(normal, along)))
    return add(flat, scale(local[2], normal))


@inlined
def _excess(vector: Vector, length: float, normal: Vector) -> Vector:
    """The part of it that lies beyond a length, or along the normal if there is one."""
    if length == 0:
        return vector
    along = scale(dot(vector, normal), normal)
    across = subtract(vector, along)
    return add(along, scale(max(1 - length / (norm(across) + 1e-300), 0.0), across))


@inlined
def _capped(vector: Vector, length: float) -> Vector:
    return scale(length / norm(vector), vector) if dot(vector, vector) > length * length else vector


@inlined
def begin_constraint(group: Group, r: int, passive: int, time: float) -> None:
    """Fills the row for this substep. A hard one is warm-started from its last force."""
    t, s, h = group.constraints, group.layout, group.h
    guess = scale(h * h, row(t.forces, r)) if t.laws[r, COMPLIANCE] == 0 else NULL
    begin_row(t.rows, r, r, NULL, NULL, NULL, guess, 0.0)
    span, pinned = NULL, NULL
    for k in range(MOST_NODES):
        node, weight = t.nodes[r, k], t.weights[r, k]
        if weight != 0:
            span, slot = add(span, scale(weight, place_of(group, node, time, False))), s.slots[node]
            if slot >= 0 and s.moves[slot, 3] == 0:
                move = s.moves[slot, 0], s.moves[slot, 1], s.moves[slot, 2]
                pinned = add(pinned, scale(weight, move))
            else:
                join(t.rows, r, node, weight)
    offset, normal = row(t.offsets, r), _in_world(group, r, row(t.normals, r), time, True)
    error = _capped(subtract(span, _in_world(group, r, offset, time, True)), t.laws[r, REACH])
    t.lengths[r] = t.laws[r, LENGTH]
    if t.laws[r, KEPT]:
        lag = subtract(span, _in_world(group, r, offset, time, False))
        lag = _excess(lag, t.laws[r, LENGTH], _in_world(group, r, row(t.normals, r), time, False))
        if t.laws[r, LENGTH] > 0 and dot(normal, normal) == 0:
            t.lengths[r] += t.laws[r, KEPT] * norm(lag)
        else:
            error = subtract(error, scale(t.laws[r, KEPT], lag))
    put(t.rows.terms, TERMS * r + ERROR, add(error, pinned))
    bind(group.bodies, s, t.rows, (r, r + 1), h, passive)
    put(t.rows.terms, TERMS * r + NORMAL, normal)


@inlined
def warm_start(group: Group, r: int, passive: int) -> None:
    rows = group.constraints.rows
    guess = row(rows.terms, TERMS * r + IMPULSE)
    if dot(guess, guess) > 0:
        apply_impulse(group.bodies, group.layout.moves, rows, r, guess, passive)


@inlined
def solve_constraint(group: Group, r: int, passive: int) -> None:
    t, moves = group.constraints, group.layout.moves
    before, mass = row(t.rows.terms, TERMS * r + IMPULSE), t.rows.terms[r, LAW, 2]
    if mass > 0:
        unheld = subtract(error_of(group.bodies, moves, t.rows, r), scale(1 / mass, before))
        unheld = _excess(unheld, t.lengths[r], row(t.rows.terms, TERMS * r + NORMAL))
        impulse = scale(-1 / (1 / mass + t.laws[r, COMPLIANCE]), unheld)
        impulse = _capped(impulse, t.laws[r, LIMIT])
        put(t.rows.terms, TERMS * r + IMPULSE, impulse)
        put(t.forces, r, scale(1 / (group.h * group.h), impulse))
        apply_impulse(group.bodies, moves, t.rows, r, subtract(impulse, before), passive)


@stage(alone=True, both=False)
def solve_constraints(group: Group, _contacts: Any, turn: Turn) -> None:
    runs = group.constraints.runs
    for run in range(len(runs)):
        first, last, passive = runs[run, FIRST], runs[run, LAST], runs[run, PASSIVE]
        for r in range(first, first if turn.repeat else last):
            begin_constraint(group, r, passive, turn.round * group.h)
            warm_start(group, r, passive)
        # Rows that share nodes would amplify the waves that travel with a sweep, so it comes back.
        for visit in range(first, last if passive >= 0 else 2 * last - first):
            solve_constraint(group, min(visit, 2 * last - 1 - visit), passive)
