"""Solves the contacts of jointed bodies in turn with their joints.

A contact feels only the mass of the link that it touches, and the joints then pass its push on. So
the two are repeated, with the conjugate gradients of `accelerated_solver`.
"""

from pliant.compute.jit import helper
from pliant.compute.programs import Turn, stage
from pliant.geometry.vectors import dot, put, row, scale
from pliant.solvers.joints.law import break_joints
from pliant.solvers.joints.pivoting import guess_pieces
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.accelerated_solver import extrapolate, measured_solve
from pliant.solvers.live.collision.data import ROW_VISITS, CollisionData
from pliant.solvers.live.collision.domains import BORDER
from pliant.solvers.live.collision.pair_cache import ALLOWED, REST
from pliant.solvers.live.constraints.impulses import WARM_START, apply_impulse
from pliant.solvers.live.constraints.joints import relax
from pliant.solvers.live.constraints.rows import IMPULSE, LAW, NO_BODY, NORMAL, PAIR, RIGID, TERMS

_FEWEST, _MOST = 3, 24  # Sweeps.
_SETTLED = 1e-6  # Of the impulses, squared: a sweep that changes them less is the last.
_PRESSED = 100.0  # m/s²: a contact that would give its own bodies this is squeezed by a motor.
_KEPT = 0.9  # Of its impulse, as the next first guess. With all of it, such a contact trembles.
_SLOWED, _STALLED = 0.3, 0.7  # Shares of its gap by which such a contact has given way.


@helper
def _list_rows(c: CollisionData) -> int:
    """Those with a rigid body, in the scratch row of the order."""
    count = 0
    for k in range(c.domain_starts[BORDER + 1]):
        c.rows.order[1, count] = c.rows.order[0, k]
        count += c.rows.links[c.rows.order[0, k], RIGID] >= 0
    return count


@stage(alone=True)
def bear_presses(group: Group, c: CollisionData, _turn: Turn) -> None:
    """Contact between light bodies takes many substeps to gain its force, so motors wait for it."""
    if not len(group.mechanism.rows):
        return
    terms, stall = c.rows.terms, 0.0
    for k in range(c.domain_starts[BORDER + 1]):
        r = c.rows.order[0, k]
        impulse, state = row(terms, TERMS * r + IMPULSE), c.pairs.state[c.rows.links[r, PAIR]]
        push = dot(impulse, row(terms, TERMS * r + NORMAL)) / WARM_START
        if c.rows.links[r, RIGID] >= 0 and push > _PRESSED * group.h**2 * terms[r, LAW, 1]:
            sunk = (state[ALLOWED] / (state[REST] + 1e-30) - _SLOWED) / (_STALLED - _SLOWED)
            sunk = min(max(sunk, 0.0), 1.0)
            stall, kept = max(stall, sunk), _KEPT + (1 - _KEPT) * sunk
            put(terms, TERMS * r + IMPULSE, scale(kept / WARM_START, impulse))
    group.mechanism.stall[0] = stall


@stage(alone=True)
def brace_joints(group: Group, c: CollisionData, _turn: Turn) -> None:
    """Against the contacts' first guesses, which would else fling a link and be taken back."""
    count = _list_rows(c) if len(group.mechanism.rows) else 0
    for sign in (1.0, -1.0):
        for r in c.rows.order[1, :count]:
            guess = scale(sign, row(c.rows.terms, TERMS * r + IMPULSE))
            apply_impulse(c.bodies, group.layout.moves, c.rows, r, guess, NO_BODY)
        if count and sign > 0:
            relax(group)


@stage(alone=True)
def push_joints(group: Group, c: CollisionData, _turn: Turn) -> None:
    if not len(group.mechanism.rows):
        return
    count, moves, last = _list_rows(c), group.layout.moves, 0.0
    sweeps = min(max(c.control[ROW_VISITS] // (2 * count + 1), _FEWEST), _MOST) * (count > 0)
    left = sweeps
    while left:
        relax(group)
        if break_joints(group.mechanism, group.h):  # Contact has pushed against what is now gone.
            guess_pieces(group.mechanism, group.h)
            relax(group)
            left, last = sweeps, 0.0
        change = whole = 0.0
        for k in range(count):
            own, impulse = measured_solve(c, moves, c.rows.order[1, k])
            change, whole = change + own, whole + impulse
        left -= 1
        if not (change > _SETTLED * whole and left):
            break
        factor, last = change / last if change < last and left > 1 else 0.0, change
        for k in range(count):
            extrapolate(c, moves, c.rows.order[1, k], factor)
