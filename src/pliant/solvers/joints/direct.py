"""Solves all rows of a mechanism at once, so that no ratio of masses opens a joint.

The matrix is `J W Jᵀ` plus each row's compliance, for the mounts' mobilities `W`. Its factor
`L D Lᵀ` is kept as a skyline, which the joints' order keeps low.
"""

import math

from pliant.compute.jit import helper, inlined
from pliant.geometry.vectors import NULL, add, dot, put, row, scale
from pliant.solvers.joints.mechanism import (
    CEILING,
    CLOSES,
    CLOSING,
    COMPLIANCE,
    FLOOR,
    FORCE,
    LOWER,
    MOBILITY,
    MOUNT_FIELDS,
    PULL,
    RIGHT,
    ROWS,
    SIDES,
    TORQUE,
    TURN,
    UPPER,
    Mechanism,
)
from pliant.solvers.joints.mounts import inverse_mass, spin_of
from pliant.solvers.joints.rows import jacobian_at

# Compliances, in a row's own mobility. The rows of a loop may very nearly repeat each other. One
# that is slack has only the force that it is given.
_HARD, _IN_A_LOOP, SLACK = 1e-11, 1e-6, 1e11
_REPEATED = 1e-6  # The squared angle within which a row lies among others, if it repeats them.


@inlined
def hard_compliance(m: Mechanism, r: int) -> float:
    """A locked row that closes a loop is a stiff spring, or a taut chain would bear any force."""
    joint, mobility = r // ROWS, m.rows[r, MOBILITY]
    if not m.kinds[joint, CLOSES]:
        return float(_HARD * mobility)
    stiffness = m.frames[joint, CLOSING] * (m.size**2 if r % ROWS >= TURN else 1.0)
    is_spring = m.laws[r, LOWER] == m.laws[r, UPPER] and stiffness > 0
    return float(
        max(_IN_A_LOOP * mobility, 1 / (stiffness * m.clock[2] ** 2) if is_spring else 0.0)
    )


@helper
def assemble(m: Mechanism) -> None:
    _assemble(m, False)


@helper
def free_repeated_rows(m: Mechanism) -> None:
    """For this step, of those that are locked. Two hinges on one door never quite agree.

    The test is geometric, with every mount given a unit of mass, so no ratio of masses misleads it.
    """
    if m.size == 0:
        return
    _assemble(m, True)
    for r in range(len(m.rows)):
        is_locked = m.rows[r, FLOOR] == m.rows[r, CEILING] and not m.gone[r // ROWS]
        m.rows[r, COMPLIANCE] = 0.0 if is_locked else SLACK * m.rows[r, MOBILITY]
    _factorise(m, _REPEATED)
    for r in range(len(m.rows)):
        if m.factor[m.diagonals[r]] == 0:
            m.rows[r, FLOOR], m.rows[r, CEILING], m.rows[r, PULL] = -math.inf, math.inf, 0.0


@helper
def _assemble(m: Mechanism, is_geometric: bool) -> None:
    for entry in range(len(m.matrix)):
        m.matrix[entry] = 0.0
    for index in range(len(m.couplings)):
        joint, side, other, other_side = m.couplings[index]
        mount = m.sides[joint, side]
        for r in range(ROWS * joint, ROWS * joint + ROWS):
            own = jacobian_at(r, side)
            shift = scale(inverse_mass(m, mount), row(m.jacobians, own))
            twist = spin_of(m, mount, scale(inverse_mass(m, mount), row(m.jacobians, own + 1)))
            if is_geometric:
                shift, twist = row(m.jacobians, own), scale(m.size**-2, row(m.jacobians, own + 1))
            for c in range(ROWS * other, min(ROWS * other + ROWS, r + 1)):
                at = jacobian_at(c, other_side)
                both = dot(shift, row(m.jacobians, at)) + dot(twist, row(m.jacobians, at + 1))
                m.matrix[m.diagonals[r] - r + c] += both
    for r in range(len(m.rows)):  # Nothing can move a row that has none, so it stands apart.
        m.rows[r, MOBILITY] = m.matrix[m.diagonals[r]] or 1.0
        m.rows[r, COMPLIANCE] = -1.0  # So that the factor is seen to be out of date.


@helper
def factorise(m: Mechanism) -> None:
    _factorise(m, -math.inf)


@helper
def _factorise(m: Mechanism, least: float) -> None:
    """The diagonal holds one over `D`, or 0 where less than this share of a row was left."""
    factor = m.factor
    for r in range(len(m.rows)):
        own, first = m.diagonals[r] - r, m.columns[r]
        for c in range(first, r):
            other, entry = m.diagonals[c] - c, m.matrix[own + c]
            for k in range(max(first, m.columns[c]), c):
                entry -= factor[own + k] * factor[other + k]
            factor[own + c] = entry
        pivot = m.rows[r, MOBILITY] + m.rows[r, COMPLIANCE]
        for c in range(first, r):
            entry = factor[own + c]
            factor[own + c] = entry * factor[m.diagonals[c]]
            pivot -= entry * factor[own + c]
        is_left = pivot > least * m.rows[r, MOBILITY]
        factor[own + r] = is_left / max(pivot, _HARD * m.rows[r, MOBILITY])


@helper
def substitute(m: Mechanism) -> None:
    """Turns each row's right-hand side into its impulse."""
    rows, factor = m.rows, m.factor
    for r in range(len(rows)):
        own, entry = m.diagonals[r] - r, rows[r, RIGHT]
        for c in range(m.columns[r], r):
            entry -= factor[own + c] * rows[c, RIGHT]
        rows[r, RIGHT] = entry
    for r in range(len(rows)):
        rows[r, RIGHT] *= factor[m.diagonals[r]]
    for r in range(len(rows) - 1, -1, -1):
        own, entry = m.diagonals[r] - r, rows[r, RIGHT]
        for c in range(m.columns[r], r):
            rows[c, RIGHT] -= factor[own + c] * entry


@helper
def load_mounts(m: Mechanism) -> None:
    """Gives each mount the force and the torque of those impulses."""
    for mount in range(len(m.mounts)):
        put(m.mounts, MOUNT_FIELDS * mount + FORCE, NULL)
        put(m.mounts, MOUNT_FIELDS * mount + TORQUE, NULL)
    for joint in range(len(m.sides)):
        for side in range(SIDES if m.sides[joint, 2] >= 0 else 2):
            for part in range(2):
                at = MOUNT_FIELDS * m.sides[joint, side] + FORCE + part
                load = row(m.mounts, at)
                for r in range(ROWS * joint, ROWS * joint + ROWS):
                    unit = row(m.jacobians, jacobian_at(r, side) + part)
                    load = add(load, scale(m.rows[r, RIGHT], unit))
                put(m.mounts, at, load)
