"""The impulse of one contact, within what Signorini's and Coulomb's laws allow."""

from pliant.arrays import Array
from pliant.compute.jit import inlined
from pliant.geometry.vectors import add, dot, norm, put, row, scale, subtract
from pliant.solvers.live.collision.data import (
    CollisionData,
)
from pliant.solvers.live.collision.ground import LEAST_FELT
from pliant.solvers.live.collision.restitution import without_gain
from pliant.solvers.live.constraints.impulses import (
    apply_impulse,
    error_of,
)
from pliant.solvers.live.constraints.rows import (
    IMPULSE,
    LAW,
    MOST_PUSH,
    NO_BODY,
    NORMAL,
    RIGID,
    SHARES,
    TERMS,
    ConstraintRows,
)


@inlined
def felt_push(rows: ConstraintRows, r: int, push: float) -> float:
    """The push that friction goes by."""
    return float(min(max(mean_push(rows, r, push), LEAST_FELT * push), rows.loads[r, 2]))


@inlined
def mean_push(rows: ConstraintRows, r: int, push: float) -> float:
    return float((1 - rows.loads[r, 1]) * rows.loads[r, 0] + rows.loads[r, 1] * push)


@inlined
def solve_row(c: CollisionData, moves: Array, rows: ConstraintRows, r: int, renew: bool) -> None:
    """With `renew`, it only applies the first guess."""
    if rows.asleep[r]:
        return
    terms = rows.terms
    change = before = row(terms, TERMS * r + IMPULSE)
    if not renew:
        normal, error = row(terms, TERMS * r + NORMAL), error_of(c.bodies, moves, rows, r)
        friction, along, across = row(terms, TERMS * r + LAW)
        impulse = subtract(before, scale(across, error))
        if dot(normal, normal) > 0:
            push = max(dot(before, normal) - along * dot(error, normal), 0.0)
            if push == 0 and dot(before, before) == 0:
                return
            push = min(push, terms[r, SHARES, MOST_PUSH])
            grip = subtract(impulse, scale(dot(impulse, normal), normal))
            share = (
                min(1.0, friction * felt_push(rows, r, push) / (norm(grip) + 1e-300))
                if push
                else 0.0
            )
            grip = scale(share, grip)
            if rows.links[r, RIGID] >= 0:
                grip = without_gain(c, r, push, grip)
            impulse = add(scale(push, normal), grip)
        put(terms, TERMS * r + IMPULSE, impulse)
        change = subtract(impulse, before)
    if dot(change, change) > 0:
        apply_impulse(c.bodies, moves, rows, r, change, NO_BODY)
