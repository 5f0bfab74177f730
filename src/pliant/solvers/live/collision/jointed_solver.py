"""Solves the contacts of jointed bodies in turn with their joints.

A contact feels only the mass of the link that it touches, and the joints then pass its push on. So
the two are repeated, with the conjugate gradients of `accelerated_solver`.
"""

from pliant.compute.jit import helper
from pliant.compute.programs import Turn, stage
from pliant.solvers.joints.law import break_joints
from pliant.solvers.joints.pivoting import guess_pieces
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.accelerated_solver import extrapolate, measured_solve
from pliant.solvers.live.collision.data import ROW_VISITS, CollisionData
from pliant.solvers.live.collision.domains import BORDER
from pliant.solvers.live.constraints.joints import relax
from pliant.solvers.live.constraints.rows import RIGID

_FEWEST, _MOST = 3, 24  # Sweeps.
_SETTLED = 1e-6  # Of the impulses, squared: a sweep that changes them less is the last.


@helper
def _list_rows(c: CollisionData) -> int:
    """Those with a rigid body, in the scratch row of the order."""
    count = 0
    for k in range(c.domain_starts[BORDER + 1]):
        c.rows.order[1, count] = c.rows.order[0, k]
        count += c.rows.links[c.rows.order[0, k], RIGID] >= 0
    return count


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
