"""The kernels of the joints' term. `joints` has the method."""

import math
from typing import NamedTuple

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined, kernel
from pliant.geometry.quaternions import normalised, rotated
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, norm, put, row, scale, subtract
from pliant.solvers.final.linear.blocks import add_block
from pliant.solvers.final.linear.sparsity import Pattern, find_block
from pliant.solvers.joints import direct
from pliant.solvers.joints.law import (
    begin_step,
    break_joints,
    choose_piece,
    end_step,
    energy_of,
    linear_force,
    slope_of,
)
from pliant.solvers.joints.mechanism import (
    AIM,
    CAP,
    COMPLIANCE,
    FRICTION,
    HELD,
    HIGH,
    LEVEL,
    LOW,
    MOBILITY,
    PULL,
    RIGHT,
    ROWS,
    SIDES,
    TURN,
    VALUE,
    Mechanism,
)
from pliant.solvers.joints.mounts import arm_of, centre_of, fit_mounts, inverse_mass, spin_of
from pliant.solvers.joints.rates import find_rates, motion_of
from pliant.solvers.joints.rows import jacobian_at, lever_of, linearise_rows, measure_rows

# Columns of `Penalties.rows`. The last five are of the pose that was last assembled: its value,
# whether it was held, the ends of its piece, and its change in the Newton step.
PENALTY, MULTIPLIER, BASE, WAS_HELD, WAS_LOW, WAS_HIGH, PENALTY_FIELDS = range(7)
LEVERS = 4  # Springs of a joint beside its rows: two that turn each side.
_MOST_PROJECTIONS, _PROJECTED = 8, 1e-9  # Metres. What a move of this size leaves is its square.
_AT_A_KINK, _OF_THE_CAP = 1e-12, 1e-6


class Penalties(NamedTuple):
    rows: Array
    nodes: Array  # By point: the island's node, or -1 where forces do not move it.
    slopes: Array  # Room for one joint: by point of its sides, and by row or lever.
    listed: Array  # And for those points' nodes.
    span: float


@helper
def _pose(m: Mechanism, p: Penalties, x: Array) -> None:
    for point in range(len(p.nodes)):
        if p.nodes[point] >= 0:
            put(m.points, point, row(x, p.nodes[point]))
    fit_mounts(m)
    measure_rows(m)


@kernel
def begin(m: Mechanism, p: Penalties, x: Array, h: float) -> None:
    _pose(m, p, x)
    begin_step(m, h, p.span != h)
    measure_rows(m)
    for r in range(len(m.rows)):
        p.rows[r, MULTIPLIER] = m.rows[r, PULL] - linear_force(m, r, p.span)


@kernel
def energy(m: Mechanism, p: Penalties, x: Array) -> float:
    """Also leaves each row's piece and force."""
    _pose(m, p, x)
    total = 0.0
    for r in range(len(m.rows)):
        choose_piece(m, r, p.rows[r, MULTIPLIER], p.rows[r, PENALTY])
        level = m.rows[r, LEVEL]
        m.rows[r, PULL] = level + linear_force(m, r, p.span)
        total += 0.5 * level * level / p.rows[r, PENALTY] + energy_of(m, r, p.span)
    return total


@inlined
def _is_stiff(m: Mechanism, p: Penalties, r: int) -> bool:
    """Whether it is held, or has been put at the very end of its piece."""
    own, most = m.rows[r], m.laws[r, CAP] + m.laws[r, FRICTION]
    room = min(own[AIM] - own[LOW], own[HIGH] - own[AIM])
    return bool(own[HELD] or room < _AT_A_KINK + _OF_THE_CAP * most / p.rows[r, PENALTY])


@kernel
def has_same_pieces(m: Mechanism, p: Penalties) -> bool:
    """As were last assembled."""
    is_same = True
    for r in range(len(m.rows)):
        is_stiff = _is_stiff(m, p, r)
        is_same &= is_stiff == (p.rows[r, WAS_HELD] != 0)
        is_same &= is_stiff or p.rows[r, WAS_LOW] <= m.rows[r, AIM] <= p.rows[r, WAS_HIGH]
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
    """Each times the root of its stiffness. Also adds the forces, and gives the points' count."""
    count, width = 0, ROWS + LEVERS
    for side in range(SIDES):
        mount = m.sides[joint, side]
        if mount < 0 or inverse_mass(m, mount) == 0:
            continue
        levers = _lever_springs(m, joint, side) if side < 2 else (NULL, NULL)
        for point in range(m.starts[mount], m.starts[mount + 1]):
            node, share, arm = p.nodes[point], m.shares[point], arm_of(m, mount, point)
            for k in range(ROWS):
                r, at = ROWS * joint + k, jacobian_at(ROWS * joint + k, side)
                twist = spin_of(m, mount, row(m.jacobians, at + 1))
                slope = scale(share, add(row(m.jacobians, at), cross(twist, arm)))
                put(gradient, node, subtract(row(gradient, node), scale(m.rows[r, PULL], slope)))
                stiffness = slope_of(m, r, p.span) + p.rows[r, WAS_HELD] * p.rows[r, PENALTY]
                put(p.slopes, width * count + k, scale(math.sqrt(stiffness), slope))
            for k in range(LEVERS):
                twist = spin_of(m, mount, levers[k % 2]) if k // 2 == side else NULL
                put(p.slopes, width * count + ROWS + k, scale(share, cross(twist, arm)))
            p.listed[count], count = node, count + 1
    return count


@kernel
def assemble(m: Mechanism, p: Penalties, pattern: Pattern, gradient: Array, blocks: Array) -> None:
    """In the pose of the last `energy`."""
    linearise_rows(m)
    for r in range(len(m.rows)):
        p.rows[r, BASE], p.rows[r, WAS_HELD] = m.rows[r, VALUE], _is_stiff(m, p, r)
        p.rows[r, WAS_LOW], p.rows[r, WAS_HIGH] = m.rows[r, LOW], m.rows[r, HIGH]
    width = ROWS + LEVERS
    for joint in range(len(m.sides)):
        count = _list_slopes(m, p, joint, gradient)
        for a in range(count):
            for b in range(count):
                high, low = pattern.rows[p.listed[a]], pattern.rows[p.listed[b]]
                if high < low:
                    continue
                x = y = z = NULL
                for k in range(width):
                    own, other = row(p.slopes, width * a + k), row(p.slopes, width * b + k)
                    x, y = add(x, scale(own[0], other)), add(y, scale(own[1], other))
                    z = add(z, scale(own[2], other))
                add_block(blocks, find_block(pattern, high, low), (x, y, z))


@kernel
def find_changes(m: Mechanism, p: Penalties, step: Array, motions: Array, changes: Array) -> None:
    """Of the rows under a step of the nodes, to first order, from the pose last assembled."""
    for point in range(len(p.nodes)):
        put(motions, point, row(step, p.nodes[point]) if p.nodes[point] >= 0 else NULL)
    find_rates(m, motions, changes)


@helper
def _move_mounts(m: Mechanism, p: Penalties, x: Array) -> float:
    """Each as a rigid body, by its load. Gives the longest move."""
    longest = 0.0
    for mount in range(len(m.mounts)):
        shift, twist = motion_of(m, mount)
        turn, centre = normalised(2.0, twist), centre_of(m, mount)
        for point in range(m.starts[mount], m.starts[mount + 1] * (inverse_mass(m, mount) > 0)):
            arm = subtract(row(m.points, point), centre)
            move = add(shift, subtract(rotated(turn, arm), arm))
            put(x, p.nodes[point], add(row(x, p.nodes[point]), move))
            longest = max(longest, norm(move))
    return longest


@kernel
def project(m: Mechanism, p: Penalties, x: Array, lows: Array, highs: Array) -> None:
    """Moves the mounts as little as will bring each row's value between its bounds.

    A row that has been found beyond one is held to that from then on.
    """
    for _ in range(_MOST_PROJECTIONS):
        _pose(m, p, x)
        linearise_rows(m)
        direct.assemble(m)
        for r in range(len(m.rows)):
            own = m.rows[r]
            within = min(max(own[VALUE], lows[r]), highs[r])
            if within != own[VALUE]:
                lows[r] = highs[r] = within
            is_held = lows[r] == highs[r]
            own[COMPLIANCE] = (
                direct.hard_compliance(m, r) if is_held else direct.SLACK * own[MOBILITY]
            )
            own[RIGHT] = within - own[VALUE]
        direct.factorise(m)
        direct.substitute(m)
        direct.load_mounts(m)
        if not _move_mounts(m, p, x) > _PROJECTED:
            break


@kernel
def guess_pieces(m: Mechanism, p: Penalties, x: Array, h: float) -> None:
    """Those that the rows would be on if each had only the inertia of its own two mounts."""
    _pose(m, p, x)
    linearise_rows(m)
    direct.assemble(m)
    for r in range(len(m.rows)):
        choose_piece(m, r, p.rows[r, MULTIPLIER], 1 / (h * h * m.rows[r, MOBILITY]))


@kernel
def breaks(m: Mechanism, p: Penalties) -> bool:
    return break_joints(m, p.span)


@kernel
def end(m: Mechanism, p: Penalties, h: float) -> None:
    linearise_rows(m)
    end_step(m, h, p.span)
