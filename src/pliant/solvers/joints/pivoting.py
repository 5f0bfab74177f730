"""Finds the piece of its law that each row is on, with the rows' values linear in their forces.

It is principal pivoting: at first every row that breaks its law moves to the next piece, and then
only the first such row, which cannot cycle (Murty 1974; Judice and Pires 1994).
"""

from pliant.compute.jit import helper, inlined
from pliant.solvers.joints import direct
from pliant.solvers.joints.law import choose_piece, linear_force, pivot, slope_of
from pliant.solvers.joints.mechanism import (
    AIM,
    COMPLIANCE,
    HELD,
    IMPULSE,
    LEVEL,
    MOBILITY,
    PULL,
    RIGHT,
    VALUE,
    Mechanism,
)

SOLVED = 1e-7  # Metres or radians.
_IN_BLOCKS, _MOST_PIVOTS = 4, 60
_NEXT_PIECE = 1e3  # A spring this much stiffer than a row's inertia reaches no further than that.


@helper
def guess_pieces(m: Mechanism, h: float) -> None:
    """As if each row had only its own two mounts to move."""
    for r in range(len(m.rows)):
        force = m.rows[r, PULL] - linear_force(m, r, h)
        choose_piece(m, r, force, 1 / (h * h * m.rows[r, MOBILITY]))


@inlined
def _pivot(m: Mechanism, r: int, h: float) -> bool:
    """Says whether the row has moved to another piece."""
    own = m.rows[r]
    force, stiffness = own[PULL] - linear_force(m, r, h), _NEXT_PIECE / (h * h * own[MOBILITY])
    return pivot(m, r, own[VALUE], force, stiffness, SOLVED)


@helper
def _solve(m: Mechanism, h: float) -> None:
    """With each row on the piece that it has."""
    is_stale = False
    for r in range(len(m.rows)):
        own = m.rows[r]
        if own[HELD]:
            compliance = direct.hard_compliance(m, r)
            own[RIGHT] = own[AIM] - own[VALUE] - compliance * h * h * own[PULL]
        else:
            compliance = 1 / (h * h * slope_of(m, r, h) + 1 / (direct.SLACK * own[MOBILITY]))
            own[RIGHT] = compliance * h * h * (own[LEVEL] + linear_force(m, r, h) - own[PULL])
        is_stale, own[COMPLIANCE] = is_stale or compliance != own[COMPLIANCE], compliance
    if is_stale:
        direct.factorise(m)
    direct.substitute(m)
    for r in range(len(m.rows)):
        first, impulse = m.diagonals[r] - r, m.rows[r, RIGHT]
        change = m.matrix[first + r] * impulse
        for c in range(m.columns[r], r):
            change += m.matrix[first + c] * m.rows[c, RIGHT]
            m.rows[c, VALUE] += m.matrix[first + c] * impulse
        m.rows[r, VALUE] += change
        m.rows[r, PULL] += impulse / (h * h)
        m.rows[r, IMPULSE] += impulse


@helper
def solve_rows(m: Mechanism, h: float) -> None:
    """From their values and forces. It updates both, and leaves the impulses that do so."""
    for r in range(len(m.rows)):
        m.rows[r, IMPULSE] = 0.0
    for count in range(_MOST_PIVOTS):
        _solve(m, h)
        has_moved = False
        for r in range(len(m.rows)):
            has_moved |= _pivot(m, r, h)
            if has_moved and count >= _IN_BLOCKS:
                break
        if not has_moved:
            break
    for r in range(len(m.rows)):
        m.rows[r, RIGHT] = m.rows[r, IMPULSE]
