"""Glue, solved node after node by impulses, before the elastic sweep and again after it.

An impulse is a mass times a move. With one-way glue the partner takes none.
"""

from typing import Any

from pliant.arrays import Array
from pliant.compute.jit import inlined
from pliant.compute.programs import Turn, stage
from pliant.geometry.vectors import Vector, add, cross, put, row, scale, subtract
from pliant.model.constraints.glue import anchor_at
from pliant.solvers.live import rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.elements.flesh import Glue
from pliant.solvers.live.layout import Layout

# Columns of a link. A rigid partner has its first vector, or else -1, and its first node.
FIRST, LAST, LAYER, PARTNER, TWO_WAY, RIGID, FIRST_NODE = range(7)


@inlined
def _soft_place(s: Layout, slot: int, body: int, moved: bool) -> Vector:
    x, d = s.places[slot], s.moves[slot]
    place = add(row(s.origins, body), (x[0], x[1], x[2]))
    return add(place, (d[0], d[1], d[2])) if moved else place


@inlined
def _arm(g: Glue, link: Array, node: int) -> Vector:
    return row(g.rigids, link[RIGID] + rigid_body.ARMS + node - link[FIRST_NODE])


@inlined
def _place(s: Layout, g: Glue, link: Array, node: int, time: float, moved: bool) -> Vector:
    """Of a partner's node, at the substep's start or, if `moved`, at its end."""
    if s.slots[node] >= 0:
        return _soft_place(s, s.slots[node], link[PARTNER], moved)
    place = add(row(s.lines, 2 * node), scale(time, row(s.lines, 2 * node + 1)))
    if moved and link[RIGID] >= 0:
        twist = cross(row(g.rigids, link[RIGID] + rigid_body.TWIST), _arm(g, link, node))
        place = add(place, add(row(g.rigids, link[RIGID] + rigid_body.SHIFT), twist))
    return place


@inlined
def _lag(s: Layout, g: Glue, link: Array, r: int, time: float, moved: bool) -> Vector:
    nodes = g.nodes[r]
    a, b = _place(s, g, link, nodes[1], time, moved), _place(s, g, link, nodes[2], time, moved)
    c, d = _place(s, g, link, nodes[3], time, moved), _place(s, g, link, nodes[4], time, moved)
    anchor = anchor_at(a, b, c, d, g.weights[r], g.heights[r])
    return subtract(_soft_place(s, s.slots[nodes[0]], link[LAYER], moved), anchor)


@inlined
def _partners_give(s: Layout, g: Glue, link: Array, r: int) -> tuple[float, Vector]:
    """In its own unit of mass; and for a rigid one, the anchor's arm."""
    compliance, arm = 0.0, (0.0, 0.0, 0.0)
    for k in range(4):
        node, weight = g.nodes[r, k + 1], g.weights[r, k]
        if link[RIGID] >= 0:
            arm = add(arm, scale(weight, _arm(g, link, node)))
        elif s.slots[node] >= 0:
            compliance += weight * weight * s.moves[s.slots[node], 3]
    return (
        1 + rigid_body.angular_compliance_bound(g.rigids, link[RIGID], arm)
        if link[RIGID] >= 0
        else compliance
    ), arm


@inlined
def _push(s: Layout, slot: int, factor: float, impulse: Vector) -> None:
    for axis in range(3 if slot >= 0 else 0):
        s.moves[slot, axis] += factor * s.moves[slot, 3] * impulse[axis]


@inlined
def begin_bond(s: Layout, g: Glue, link: Array, r: int, time: float) -> None:
    kept = g.springs[r, 1]
    lag = _lag(s, g, link, r, time, False) if kept else (0.0, 0.0, 0.0)
    put(g.state, 2 * r, scale(kept, lag))
    put(g.state, 2 * r + 1, (0.0, 0.0, 0.0))


@inlined
def solve_bond(s: Layout, g: Glue, link: Array, r: int, end: float) -> None:
    slot, own, other = s.slots[g.nodes[r, 0]], g.units[link[LAYER]], g.units[link[PARTNER]]
    compliance, arm = _partners_give(s, g, link, r) if link[TWO_WAY] else (0.0, (0.0, 0.0, 0.0))
    stiffness, before = g.springs[r, 0], row(g.state, 2 * r + 1)
    error = subtract(_lag(s, g, link, r, end, True), row(g.state, 2 * r))
    yielding = 1 + stiffness * (own * s.moves[slot, 3] + other * compliance)
    impulse = scale(-1 / yielding, add(scale(stiffness, error), before))
    put(g.state, 2 * r + 1, add(before, impulse))
    _push(s, slot, own, impulse)
    if link[TWO_WAY] and link[RIGID] >= 0:
        move = scale(-other, impulse)
        rigid_body.nudge(g.rigids, link[RIGID], move, cross(arm, move))
    elif link[TWO_WAY]:
        for k in range(4):
            _push(s, s.slots[g.nodes[r, k + 1]], -other * g.weights[r, k], impulse)


@stage(alone=True, both=False)
def glue(group: Group, _contacts: Any, turn: Turn) -> None:
    s, g, time = group.layout, group.flesh.glue, turn.round * group.h
    for index in range(len(g.links)):
        link = g.links[index]
        for r in range(link[FIRST], link[LAST]):
            if turn.repeat == 0:
                begin_bond(s, g, link, r, time)
            solve_bond(s, g, link, r, time + group.h)
        # Nodes that share a partner's would amplify the waves that travel with a one-way sweep.
        for r in range(link[LAST] - 2 if link[TWO_WAY] else -1, link[FIRST] - 1, -1):
            solve_bond(s, g, link, r, time + group.h)
