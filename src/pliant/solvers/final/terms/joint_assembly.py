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
    REACHED,
    WAS_HELD,
    WAS_HIGH,
    WAS_LEVEL,
    WAS_LOW,
    Penalties,
)
from pliant.solvers.joints.law import (
    choose_piece,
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
_MOST_PIVOTS = 12
_IN_BLOCKS = 6  # Tries.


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
            p.rows[r, BASE], p.rows[r, PIVOTS], p.rows[r, REACHED] = m.rows[r, VALUE], 0, 0
            _note_piece(m, p, r)
            p.added[k, 0] = m.rows[r, PULL]
            p.added[k, 1] = slope_of(m, r, p.span) + m.rows[r, HELD] * p.rows[r, PENALTY]
        _add_joint(m, p, joint, pattern, gradient, blocks)


@inlined
def _aim_at(p: Penalties, r: int, change: float) -> float:
    """Of a free row."""
    own = p.rows[r]
    return float(own[BASE] + change + (own[WAS_LEVEL] - own[MULTIPLIER]) / own[PENALTY])


@inlined
def _share_on_piece(p: Penalties, r: int, change: float) -> float:
    """Of the way from the change that it has reached to this one."""
    own, start, end = p.rows[r], _aim_at(p, r, p.rows[r, REACHED]), _aim_at(p, r, change)
    within = min(max(end, own[WAS_LOW]), own[WAS_HIGH])
    if abs(within - end) <= _PAST_THE_END:
        return 1.0
    return float(max((within - start) / (end - start), 0.0)) if end != start else 0.0


@helper
def _pivot(m: Mechanism, p: Penalties, r: int, change: float) -> bool:
    own = p.rows[r]
    if own[WAS_HELD] and own[PIVOTS] >= _MOST_PIVOTS:
        return False
    force = own[WAS_LEVEL] - own[PENALTY] * change
    has_moved = pivot(m, r, _aim_at(p, r, change), force, own[PENALTY], _PAST_THE_END)
    own[PIVOTS] += has_moved
    return has_moved


@kernel
def change_pieces(
    m: Mechanism,
    p: Penalties,
    changes: Array,
    count: int,
    pattern: Pattern,
    gradient: Array,
    blocks: Array,
) -> bool:
    """After this count of earlier tries. Says whether the system is to be solved again.

    At first, every row that its change takes off its piece is pivoted. That is quick, but on a
    chain it may cycle. It then begins anew, and goes only as far as the first row that must stop,
    which lowers the potential each time (Nocedal and Wright 2006, section 16.5).
    """
    share, has_any = 1.0, count == _IN_BLOCKS
    for r in range(len(m.rows) * (count > _IN_BLOCKS)):
        share = min(share, _share_on_piece(p, r, changes[r]))
    for k in range(ROWS, ROWS + LEVERS):
        p.added[k, 1] = 0.0
    for joint in range(len(m.sides)):
        has_moved = count == _IN_BLOCKS
        for k in range(ROWS):
            r = ROWS * joint + k
            own = p.rows[r]
            level, held = own[WAS_LEVEL], own[WAS_HELD]
            if count == _IN_BLOCKS:
                choose_piece(m, r, own[MULTIPLIER], own[PENALTY])
                own[PIVOTS] = own[REACHED] = 0.0
            else:
                is_first = share == 1 or _share_on_piece(p, r, changes[r]) <= share
                own[REACHED] += share * (changes[r] - own[REACHED])
                has_moved |= is_first and _pivot(m, p, r, changes[r])
            _note_piece(m, p, r)
            p.added[k, 0] = own[WAS_LEVEL] - level
            p.added[k, 1] = (own[WAS_HELD] - held) * own[PENALTY]
        if has_moved:
            _add_joint(m, p, joint, pattern, gradient, blocks)
        has_any |= has_moved
    return has_any
