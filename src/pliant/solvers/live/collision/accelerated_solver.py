"""Solves contacts by nonsmooth nonlinear conjugate gradients (Silcowitz-Hansen et al. 2010).

Plain sweeps would pass a load through a light body only as fast as its own mass carries it.
"""

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined
from pliant.geometry.vectors import NULL, add, dot, put, row, scale, subtract
from pliant.solvers.live.collision.contact_law import solve_row
from pliant.solvers.live.collision.data import (
    MOST_SWEEPS,
    ROW_VISITS,
    SLICED,
    CollisionData,
)
from pliant.solvers.live.collision.pair_cache import (
    slice_of,
)
from pliant.solvers.live.constraints.impulses import (
    apply_impulse,
)
from pliant.solvers.live.constraints.rows import (
    IMPULSE,
    LAW,
    NO_BODY,
    TERMS,
)

_FEWEST = 4  # With no more sweeps than this, plain ones do as well.
_SETTLED = 1e-9  # Of the impulses, squared: a sweep that changes them less is the last.


@inlined
def accelerated_sweeps(c: CollisionData, rows: int) -> int:
    """They replace the plain ones, unless there would be too few to gain anything."""
    sweeps = min(c.control[MOST_SWEEPS], c.control[ROW_VISITS] // (2 * rows + 1))
    return int(sweeps if sweeps > _FEWEST else 0)


@inlined
def measured_solve(c: CollisionData, moves: Array, r: int) -> tuple[float, float]:
    """Solves a row, and gives the squares of the change and of the impulse, by its mobility."""
    before = row(c.rows.terms, TERMS * r + IMPULSE)
    solve_row(c, moves, c.rows, r, False)
    after, mass = row(c.rows.terms, TERMS * r + IMPULSE), c.rows.terms[r, LAW, 1]
    change = subtract(after, before)
    put(c.rows.search, 2 * r, change)
    return (dot(change, change) / mass, dot(after, after) / mass) if mass > 0 else (0.0, 0.0)


@inlined
def extrapolate(c: CollisionData, moves: Array, r: int, factor: float) -> None:
    more = scale(factor, row(c.rows.search, 2 * r + 1)) if factor > 0 else NULL
    put(c.rows.search, 2 * r + 1, add(more, row(c.rows.search, 2 * r)))
    if dot(more, more) > 0:
        put(c.rows.terms, TERMS * r + IMPULSE, add(row(c.rows.terms, TERMS * r + IMPULSE), more))
        apply_impulse(c.bodies, moves, c.rows, r, more, NO_BODY)


@helper
def solve_accelerated(c: CollisionData, moves: Array, sweeps: int) -> None:
    last = 0.0
    for sweep in range(sweeps):
        change = whole = 0.0
        for part in range(c.control[SLICED]):
            for r in range(*slice_of(c.pairs, c.rows.counts, part)):
                own, impulse = measured_solve(c, moves, r)
                change, whole = change + own, whole + impulse
        if not change > _SETTLED * whole or sweep == sweeps - 1:
            break
        # Fletcher and Reeves's factor. The search starts afresh where it has lost ground.
        factor, last = change / last if change < last and sweep < sweeps - 3 else 0.0, change
        for part in range(c.control[SLICED]):
            for r in range(*slice_of(c.pairs, c.rows.counts, part)):
                extrapolate(c, moves, r, factor)
