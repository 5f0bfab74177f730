"""Solves contacts one after another, by impulses on the nodes and the rigid bodies that carry them.

An impulse here is a mass times a move. As with the ground, each contact starts from a share of its
last one, and keeps what it has slipped, so that leftover error cannot add up.
"""

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined
from pliant.compute.programs import Turn, stage
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, norm, put, row, scale, subtract
from pliant.solvers.live import rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.collision_mesh import INVERSE_MASS, MARGIN
from pliant.solvers.live.collision.data import SLICED, SWEEPS, CollisionData, window
from pliant.solvers.live.collision.pair_cache import (
    ARMS,
    COUNT,
    DRIFT,
    ERROR,
    FORCE,
    IMPULSE,
    LAW,
    MOST_NODES,
    NORMAL,
    PAIR,
    RIGID,
    SHARES,
    SLIP,
    TERMS,
    ConstraintRows,
    set_vector,
    slice_of,
)
from pliant.solvers.live.collision.vertex_motion import node_motion
from pliant.solvers.live.layout import Layout

_RENEWED = 0.4  # With a half or more, the impulse lags so much that a stack of boxes trembles.
_MOST_SWEEPS, _SPARE_ROWS = 4, 600  # Few contacts are swept more often.
HOLD_SWEEPS = 2
_STRETCH = 2.0  # The most slip that is kept, in moves that the friction could make in a substep.


@inlined
def begin_row(
    rows: ConstraintRows,
    r: int,
    pair: int,
    normal: Vector,
    error: Vector,
    drift: Vector,
    guess: Vector,
    friction: float,
) -> None:
    """`error` is that at the substep's start. A hold has no normal."""
    rows.links[r, PAIR], rows.links[r, COUNT] = pair, 0
    put(rows.terms, TERMS * r + NORMAL, normal)
    put(rows.terms, TERMS * r + ERROR, error)
    put(rows.terms, TERMS * r + DRIFT, drift)
    put(rows.terms, TERMS * r + IMPULSE, scale(_RENEWED, guess))
    put(rows.terms, TERMS * r + LAW, (friction, 0.0, 0.0))


@inlined
def join(rows: ConstraintRows, r: int, node: int, weight: float) -> None:
    if weight == 0:
        return
    count = rows.links[r, COUNT]
    for k in range(count):
        if rows.nodes[r, k] == node:
            rows.shares[r, k, 0] += weight
            return
    rows.nodes[r, count], rows.shares[r, count, 0] = node, weight
    rows.links[r, COUNT] = count + 1


@helper
def bind(
    c: CollisionData, s: Layout, rows: ConstraintRows, first: int, last: int, h: float
) -> None:
    """Sorts each row's nodes into soft, rigid and immovable, and finds its masses."""
    mesh, terms = c.mesh, rows.terms
    for r in range(first, last):
        at, count, compliance, leverage = TERMS * r, 0, 0.0, 0.0
        normal, drift = row(terms, at + NORMAL), row(terms, at + DRIFT)
        rows.links[r, RIGID] = rows.links[r, RIGID + 1] = -1
        for k in range(rows.links[r, COUNT]):
            node, weight = rows.nodes[r, k], rows.shares[r, k, 0]
            slot, body = s.slots[node], c.owners[node]
            if slot >= 0 and s.moves[slot, 3] > 0:
                gain = weight * s.moves[slot, 3] * mesh.traits[body, INVERSE_MASS]
                rows.nodes[r, count] = slot
                rows.shares[r, count, 0], rows.shares[r, count, 1] = weight, gain
                count, compliance, leverage = (
                    count + 1,
                    compliance + weight * gain,
                    leverage + abs(weight),
                )
                continue
            # The line of a pinned node stands still, unless a hook carries it.
            drift = add(drift, scale(h * weight, row(s.lines, 2 * node + 1)))
            if mesh.rigid[body] >= 0:
                side = 0 if rows.links[r, RIGID] in (-1, body) else 1
                if rows.links[r, RIGID + side] < 0:
                    rows.links[r, RIGID + side], terms[r, SHARES, side] = body, 0.0
                    put(terms, at + ARMS + side, NULL)
                own = (
                    rigid_body.FIELDS * mesh.rigid[body]
                    + rigid_body.ARMS
                    + node
                    - mesh.firsts[body]
                )
                arm = add(row(terms, at + ARMS + side), scale(weight, row(c.rigids, own)))
                put(terms, at + ARMS + side, arm)
                terms[r, SHARES, side] += weight
        along = across = compliance
        for side in range(2):
            body = rows.links[r, RIGID + side]
            if body >= 0:
                own, arm = rigid_body.FIELDS * mesh.rigid[body], row(terms, at + ARMS + side)
                turning = rigid_body.angular_compliance(c.rigids, own, arm, normal)
                whole = rigid_body.angular_compliance_bound(c.rigids, own, arm)
                along += mesh.traits[body, INVERSE_MASS] * (1 + turning)
                across += mesh.traits[body, INVERSE_MASS] * (1 + whole - turning)
                leverage = 1.0
        # A point that hangs almost wholly on pinned nodes would lever the others far away.
        free = leverage > 0.15
        rows.links[r, COUNT] = count
        terms[r, LAW, 1], terms[r, LAW, 2] = (1 / along, 1 / across) if free else (0.0, 0.0)
        put(terms, at + DRIFT, drift)
        put(terms, at + ERROR, add(row(terms, at + ERROR), drift))
        put(terms, at + IMPULSE, row(terms, at + IMPULSE) if free else NULL)


@inlined
def _error(c: CollisionData, moves: Array, rows: ConstraintRows, r: int) -> Vector:
    error = row(rows.terms, TERMS * r + ERROR)
    for k in range(rows.links[r, COUNT]):
        slot = rows.nodes[r, k]
        move = moves[slot, 0], moves[slot, 1], moves[slot, 2]
        error = add(error, scale(rows.shares[r, k, 0], move))
    for side in range(2):
        body = rows.links[r, RIGID + side]
        if body >= 0:
            own = rigid_body.FIELDS * c.mesh.rigid[body]
            shift = scale(rows.terms[r, SHARES, side], row(c.rigids, own + rigid_body.SHIFT))
            twist = cross(
                row(c.rigids, own + rigid_body.TWIST), row(rows.terms, TERMS * r + ARMS + side)
            )
            error = add(error, add(shift, twist))
    return error


@inlined
def _push(c: CollisionData, moves: Array, rows: ConstraintRows, r: int, impulse: Vector) -> None:
    for k in range(rows.links[r, COUNT]):
        slot, gain = rows.nodes[r, k], rows.shares[r, k, 1]
        for axis in range(3):
            moves[slot, axis] += gain * impulse[axis]
    for side in range(2):
        body = rows.links[r, RIGID + side]
        if body >= 0:
            move = scale(c.mesh.traits[body, INVERSE_MASS], impulse)
            kick = cross(row(rows.terms, TERMS * r + ARMS + side), move)
            shift = scale(rows.terms[r, SHARES, side], move)
            rigid_body.nudge(c.rigids, rigid_body.FIELDS * c.mesh.rigid[body], shift, kick)


@inlined
def solve_row(c: CollisionData, moves: Array, rows: ConstraintRows, r: int, renew: bool) -> None:
    """With `renew`, it only applies the first guess."""
    terms = rows.terms
    change = before = row(terms, TERMS * r + IMPULSE)
    if not renew:
        normal, error = row(terms, TERMS * r + NORMAL), _error(c, moves, rows, r)
        friction, along, across = row(terms, TERMS * r + LAW)
        impulse = subtract(before, scale(across, error))
        if dot(normal, normal) > 0:
            push = max(dot(before, normal) - along * dot(error, normal), 0.0)
            grip = subtract(impulse, scale(dot(impulse, normal), normal))
            share = min(1.0, friction * push / (norm(grip) + 1e-300)) if push else 0.0
            impulse = add(scale(push, normal), scale(share, grip))
        put(terms, TERMS * r + IMPULSE, impulse)
        change = subtract(impulse, before)
    if dot(change, change) > 0:
        _push(c, moves, rows, r, change)


@helper
def _solve(
    c: CollisionData, moves: Array, rows: ConstraintRows, span: tuple[int, int], renew: bool
) -> None:
    for r in range(*span):
        solve_row(c, moves, rows, r, renew)


@inlined
def sweeps_for(c: CollisionData, rows: int) -> int:
    return int(max(c.control[SWEEPS], min(_SPARE_ROWS // (rows + 1), _MOST_SWEEPS)))


@stage(alone=True)
def push(group: Group, c: CollisionData, turn: Turn) -> None:
    count = 0
    for part in range(c.control[SLICED]):
        count += c.rows.counts[part]
    for sweep in range(turn.repeat, 1 + sweeps_for(c, count)):
        for part in range(c.control[SLICED]):
            span = slice_of(c.pairs, c.rows.counts, part)
            _solve(c, group.layout.moves, c.rows, span, sweep == 0)


@inlined
def settle_row(group: Group, c: CollisionData, r: int, last: bool) -> None:
    """Carries its error into the next substep, and in the `last` hands it back to its pair."""
    rows, state, terms = c.rows, c.pairs.state, c.rows.terms
    normal, impulse = row(terms, TERMS * r), row(terms, TERMS * r + IMPULSE)
    push, error = dot(impulse, normal), _error(c, group.layout.moves, rows, r)
    gap = scale(dot(error, normal), normal)
    # A spring that slides stays stretched. Letting it go slack would add up to creep.
    slip, most = subtract(error, gap), _STRETCH * terms[r, LAW, 0] * push
    if dot(slip, slip) * terms[r, LAW, 2] ** 2 >= most * most:
        slip = scale(most / (norm(slip) * terms[r, LAW, 2] + 1e-300), slip)
    error = add(gap, slip)
    put(terms, TERMS * r + ERROR, add(error, row(terms, TERMS * r + DRIFT)))
    put(terms, TERMS * r + IMPULSE, scale(_RENEWED, impulse))
    if last:
        set_vector(state, rows.links[r, PAIR], FORCE, scale(group.h**-2, impulse))
        set_vector(state, rows.links[r, PAIR], SLIP, slip)


@stage(alone=True)
def settle(group: Group, c: CollisionData, turn: Turn) -> None:
    last = window(group, c, turn) == 1
    for part in range(c.control[SLICED]):
        for r in range(*slice_of(c.pairs, c.rows.counts, part)):
            settle_row(group, c, r, last)


@inlined
def begin_hold(c: CollisionData, s: Layout, r: int, time: float, h: float) -> None:
    held = c.held
    put(held.offset, r, add(row(held.offset, r), row(held.turn, r)))
    error, most = scale(-1.0, row(held.offset, r)), 0.0
    for k in range(MOST_NODES):
        body = c.owners[held.nodes[r, k]]
        place = node_motion(s, held.nodes[r, k], row(s.origins, body), time)[0]
        error = add(error, scale(held.weights[r, k], place))
        most = max(most, c.mesh.traits[body, MARGIN] * (0.1 if c.mesh.rigid[body] >= 0 else 3))
    # It pulls only so hard, and leaves behind a body that is caught on something.
    error = scale(min(1.0, most / (norm(error) + 1e-300)), error)
    begin_row(held.rows, r, r, NULL, error, NULL, scale(h * h, row(held.force, r)), 0.0)
    for k in range(MOST_NODES):
        join(held.rows, r, held.nodes[r, k], held.weights[r, k])
    bind(c, s, held.rows, r, r + 1, h)


@inlined
def end_hold(c: CollisionData, r: int, h: float) -> None:
    put(c.held.force, r, scale(1 / (h * h), row(c.held.rows.terms, TERMS * r + IMPULSE)))


@stage(alone=True)
def hold(group: Group, c: CollisionData, turn: Turn) -> None:
    rows, h = c.held.rows, group.h
    rows.counts[0] = count = len(c.held.nodes)
    for r in range(0 if turn.repeat else count):
        begin_hold(c, group.layout, r, turn.round * h, h)
    for sweep in range(turn.repeat, 1 + HOLD_SWEEPS):
        _solve(c, group.layout.moves, rows, (0, count), sweep == 0)
    for r in range(count):
        end_hold(c, r, h)
