"""The joints' part of Newton's linear system, with each row on one piece of its staircase."""

import math

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined, kernel
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, norm, put, row, scale, subtract
from pliant.solvers.final.linear.blocks import add_block
from pliant.solvers.final.linear.sparsity import Pattern, find_block
from pliant.solvers.final.terms.joint_kernels import (
    BASE,
    LEVERS,
    MULTIPLIER,
    PENALTY,
    PIVOTS,
    WAS_HELD,
    WAS_HIGH,
    WAS_LEVEL,
    WAS_LOW,
    Penalties,
)
from pliant.solvers.joints.law import (
    pivot,
    slope_of,
)
from pliant.solvers.joints.mechanism import (
    AIM,
    HELD,
    HIGH,
    LEVEL,
    LOW,
    PULL,
    ROWS,
    SIDES,
    TURN,
    VALUE,
    Mechanism,
)
from pliant.solvers.joints.mounts import arm_of, inverse_mass, spin_of
from pliant.solvers.joints.rows import jacobian_at, lever_of, linearise_rows

_PAST_THE_END = 1e-13  # Metres or radians, which is rounding.
# Of one row in one Newton iteration. It then stays held, so rounding cannot make the pivots cycle.
_MOST_PIVOTS = 8


@kernel
def has_same_pieces(m: Mechanism, p: Penalties) -> bool:
    """As are in the linear system."""
    is_same = True
    for r in range(len(m.rows)):
        own, noted = m.rows[r], p.rows[r]
        is_same &= own[HELD] == noted[WAS_HELD] and noted[WAS_LOW] <= own[AIM] <= noted[WAS_HIGH]
    return is_same


@inlined
def _lever_springs(m: Mechanism, joint: int, side: int) -> tuple[Vector, Vector]:
    """A pull on a lever resists its turning, as a pendulum's weight does. These are two axes of
    that, times the root of its stiffness. A push, which would help, is left out.
    """
    lever, force = lever_of(m, joint, side), NULL
    for r in range(ROWS * joint, ROWS * joint + TURN):
        force = add(force, scale(m.rows[r, PULL], row(m.jacobians, jacobian_at(r, side))))
    root = math.sqrt(max(dot(force, lever), 0.0))
    aside = (1.0, 0.0, 0.0) if abs(lever[0]) < 0.6 * norm(lever) else (0.0, 1.0, 0.0)
    first = cross(lever, aside)
    second = cross(lever, first)
    return scale(root / (norm(first) + 1e-300), first), scale(
        root / (norm(second) + 1e-300), second
    )


@helper
def _list_slopes(m: Mechanism, p: Penalties, joint: int, gradient: Array) -> int:
    """Also adds the forces in `p.added`, and gives the points' count."""
    count, width = 0, ROWS + LEVERS
    for side in range(SIDES):
        mount = m.sides[joint, side]
        if mount < 0 or inverse_mass(m, mount) == 0:
            continue
        levers = _lever_springs(m, joint, side) if side < 2 else (NULL, NULL)
        for point in range(m.starts[mount], m.starts[mount + 1]):
            node, share, arm = p.nodes[point], m.shares[point], arm_of(m, mount, point)
            for k in range(ROWS):
                at = jacobian_at(ROWS * joint + k, side)
                twist = spin_of(m, mount, row(m.jacobians, at + 1))
                slope = scale(share, add(row(m.jacobians, at), cross(twist, arm)))
                put(gradient, node, subtract(row(gradient, node), scale(p.added[k, 0], slope)))
                put(p.slopes, width * count + k, slope)
            for k in range(LEVERS):
                twist = spin_of(m, mount, levers[k % 2]) if k // 2 == side else NULL
                put(p.slopes, width * count + ROWS + k, scale(share, cross(twist, arm)))
            p.listed[count], count = node, count + 1
    return count


@helper
def _add_joint(
    m: Mechanism, p: Penalties, joint: int, pattern: Pattern, gradient: Array, blocks: Array
) -> None:
    """With the forces and the stiffnesses in `p.added`."""
    count, width = _list_slopes(m, p, joint, gradient), ROWS + LEVERS
    for a in range(count):
        for b in range(count):
            high, low = pattern.rows[p.listed[a]], pattern.rows[p.listed[b]]
            if high < low:
                continue
            x = y = z = NULL
            for k in range(width):
                own = scale(p.added[k, 1], row(p.slopes, width * a + k))
                other = row(p.slopes, width * b + k)
                x, y = add(x, scale(own[0], other)), add(y, scale(own[1], other))
                z = add(z, scale(own[2], other))
            add_block(blocks, find_block(pattern, high, low), (x, y, z))


@inlined
def _note_piece(m: Mechanism, p: Penalties, r: int) -> None:
    own, noted = m.rows[r], p.rows[r]
    noted[WAS_HELD], noted[WAS_LOW], noted[WAS_HIGH] = own[HELD], own[LOW], own[HIGH]
    noted[WAS_LEVEL] = own[LEVEL]
    if own[HELD]:
        noted[WAS_LEVEL] = noted[MULTIPLIER] + noted[PENALTY] * (own[AIM] - noted[BASE])


@kernel
def assemble(m: Mechanism, p: Penalties, pattern: Pattern, gradient: Array, blocks: Array) -> None:
    """In the pose of the last `energy`."""
    linearise_rows(m)
    for k in range(ROWS, ROWS + LEVERS):
        p.added[k, 1] = 1.0
    for joint in range(len(m.sides)):
        for k in range(ROWS):
            r = ROWS * joint + k
            p.rows[r, BASE], p.rows[r, PIVOTS] = m.rows[r, VALUE], 0
            _note_piece(m, p, r)
            p.added[k, 0] = m.rows[r, PULL]
            p.added[k, 1] = slope_of(m, r, p.span) + m.rows[r, HELD] * p.rows[r, PENALTY]
        _add_joint(m, p, joint, pattern, gradient, blocks)


@kernel
def change_pieces(
    m: Mechanism, p: Penalties, changes: Array, pattern: Pattern, gradient: Array, blocks: Array
) -> bool:
    """Pivots each row that its change takes off its piece, and says whether there was any."""
    has_any = False
    for k in range(ROWS, ROWS + LEVERS):
        p.added[k, 1] = 0.0
    for joint in range(len(m.sides)):
        has_moved = False
        for k in range(ROWS):
            r = ROWS * joint + k
            own = p.rows[r]
            level, held, stiffness = own[WAS_LEVEL], own[WAS_HELD], own[PENALTY]
            aim = own[BASE] + changes[r] + (level - own[MULTIPLIER]) / stiffness
            force, may_move = level - stiffness * changes[r], not held or own[PIVOTS] < _MOST_PIVOTS
            if may_move and pivot(m, r, aim, force, stiffness, _PAST_THE_END):
                _note_piece(m, p, r)
                own[PIVOTS] += 1
                has_moved = has_any = True
            p.added[k, 0] = own[WAS_LEVEL] - level
            p.added[k, 1] = (own[WAS_HELD] - held) * stiffness
        if has_moved:
            _add_joint(m, p, joint, pattern, gradient, blocks)
    return has_any
