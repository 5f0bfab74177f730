"""Impulses on the nodes and the rigid bodies of a row. An impulse here is a mass times a move."""

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, put, row, scale, subtract
from pliant.solvers.live import rigid_body
from pliant.solvers.live.constraints.rows import (
    ARMS,
    COUNT,
    DRIFT,
    ERROR,
    IMPULSE,
    LAW,
    NORMAL,
    PAIR,
    RIGID,
    SHARES,
    TERMS,
    ConstraintRows,
)
from pliant.solvers.live.layout import Layout
from pliant.solvers.live.rigid_body import Bodies
from pliant.solvers.live.rims import true_arm

WARM_START = 0.4  # With a half or more, the impulse lags so much that a stack of boxes trembles.
_LEAST_LEVERAGE = 0.15  # A point that hangs almost wholly on pins would lever its free nodes away.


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
    """`error` is that at the substep's start. A constraint has no normal."""
    rows.links[r, PAIR], rows.links[r, COUNT] = pair, 0
    put(rows.terms, TERMS * r + NORMAL, normal)
    put(rows.terms, TERMS * r + ERROR, error)
    put(rows.terms, TERMS * r + DRIFT, drift)
    put(rows.terms, TERMS * r + IMPULSE, scale(WARM_START, guess))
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
    b: Bodies, s: Layout, rows: ConstraintRows, span: tuple[int, int], h: float, passive: int
) -> None:
    """Sorts each row's nodes into soft, rigid and immovable, and finds its masses.

    The body `passive` counts toward the error, but takes no impulse.
    """
    terms = rows.terms
    for r in range(*span):
        at, count, inverse_mass, leverage = TERMS * r, 0, 0.0, 0.0
        normal, drift = row(terms, at + NORMAL), row(terms, at + DRIFT)
        rows.links[r, RIGID] = rows.links[r, RIGID + 1] = -1
        for k in range(rows.links[r, COUNT]):
            node, weight = rows.nodes[r, k], rows.shares[r, k, 0]
            slot, body = s.slots[node], b.owners[node]
            if slot >= 0 and s.moves[slot, 3] > 0:
                gain = weight * s.moves[slot, 3] * b.inverse_masses[body]
                gain = 0.0 if body == passive else gain
                rows.nodes[r, count] = slot
                rows.shares[r, count, 0], rows.shares[r, count, 1] = weight, gain
                count, inverse_mass, leverage = (
                    count + 1,
                    inverse_mass + weight * gain,
                    leverage + abs(weight),
                )
                continue
            # The line of a pinned node stands still, unless a hook carries it.
            drift = add(drift, scale(h * weight, row(s.lines, 2 * node + 1)))
            if b.rows[body] >= 0:
                side = 0 if rows.links[r, RIGID] in (-1, body) else 1
                if rows.links[r, RIGID + side] < 0:
                    rows.links[r, RIGID + side], terms[r, SHARES, side] = body, 0.0
                    put(terms, at + ARMS + side, NULL)
                own = rigid_body.FIELDS * b.rows[body] + rigid_body.ARMS + node - b.firsts[body]
                arm = add(row(terms, at + ARMS + side), scale(weight, row(b.states, own)))
                put(terms, at + ARMS + side, arm)
                terms[r, SHARES, side] += weight
        along = across = inverse_mass
        for side in range(2):
            body = rows.links[r, RIGID + side]
            if body >= 0 and body != passive:
                own, arm = rigid_body.FIELDS * b.rows[body], row(terms, at + ARMS + side)
                sign = terms[r, SHARES, side]
                centred = scale(sign, true_arm(b, body, scale(sign, arm), scale(-sign, normal)))
                if dot(centred, centred) > 0:
                    turn = row(b.states, own + rigid_body.TURN)
                    swing = subtract(rigid_body.turned(turn, arm), arm)
                    drift, arm = add(drift, subtract(cross(turn, centred), swing)), centred
                    put(terms, at + ARMS + side, arm)
                turning = rigid_body.angular_compliance(b.states, own, arm, normal)
                whole = rigid_body.angular_compliance_bound(b.states, own, arm)
                along += b.inverse_masses[body] * (1 + turning)
                across += b.inverse_masses[body] * (1 + whole - turning)
                leverage = 1.0
        free = leverage > _LEAST_LEVERAGE
        rows.links[r, COUNT] = count
        terms[r, LAW, 1], terms[r, LAW, 2] = (1 / along, 1 / across) if free else (0.0, 0.0)
        put(terms, at + DRIFT, drift)
        put(terms, at + ERROR, add(row(terms, at + ERROR), drift))
        put(terms, at + IMPULSE, row(terms, at + IMPULSE) if free else NULL)


@inlined
def error_of(b: Bodies, moves: Array, rows: ConstraintRows, r: int) -> Vector:
    error = row(rows.terms, TERMS * r + ERROR)
    for k in range(rows.links[r, COUNT]):
        slot = rows.nodes[r, k]
        move = moves[slot, 0], moves[slot, 1], moves[slot, 2]
        error = add(error, scale(rows.shares[r, k, 0], move))
    for side in range(2):
        body = rows.links[r, RIGID + side]
        if body >= 0:
            own = rigid_body.FIELDS * b.rows[body]
            shift = scale(rows.terms[r, SHARES, side], row(b.states, own + rigid_body.SHIFT))
            twist = cross(
                row(b.states, own + rigid_body.TWIST), row(rows.terms, TERMS * r + ARMS + side)
            )
            error = add(error, add(shift, twist))
    return error


@inlined
def rigid_drift(b: Bodies, rows: ConstraintRows, r: int, h: float) -> Vector:
    """What the predicted moves of a row's rigid bodies add to its error."""
    drift = (0.0, 0.0, 0.0)
    for side in range(2):
        body = rows.links[r, RIGID + side]
        if body >= 0:
            own = rigid_body.FIELDS * b.rows[body]
            move = scale(h * rows.terms[r, SHARES, side], row(b.states, own + rigid_body.VELOCITY))
            arm = row(rows.terms, TERMS * r + ARMS + side)
            drift = add(drift, add(move, cross(row(b.states, own + rigid_body.TURN), arm)))
    return drift


@inlined
def apply_impulse(
    b: Bodies, moves: Array, rows: ConstraintRows, r: int, impulse: Vector, passive: int
) -> None:
    for k in range(rows.links[r, COUNT]):
        slot, gain = rows.nodes[r, k], rows.shares[r, k, 1]
        for axis in range(3):
            moves[slot, axis] += gain * impulse[axis]
    for side in range(2):
        body = rows.links[r, RIGID + side]
        if body >= 0 and body != passive:
            move = scale(b.inverse_masses[body], impulse)
            kick = cross(row(rows.terms, TERMS * r + ARMS + side), move)
            shift = scale(rows.terms[r, SHARES, side], move)
            rigid_body.nudge(b.states, rigid_body.FIELDS * b.rows[body], shift, kick)
