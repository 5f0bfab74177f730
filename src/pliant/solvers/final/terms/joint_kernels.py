"""The kernels of the joints' term. `joints` has the method."""

from typing import NamedTuple

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.geometry.quaternions import normalised, rotated
from pliant.geometry.vectors import NULL, add, norm, put, row, subtract
from pliant.solvers.joints import direct
from pliant.solvers.joints.law import (
    begin_step,
    break_joints,
    choose_piece,
    end_step,
    energy_of,
    linear_force,
)
from pliant.solvers.joints.mechanism import (
    AIM,
    COMPLIANCE,
    HELD,
    HIGH,
    LEVEL,
    LOW,
    MOBILITY,
    PULL,
    RIGHT,
    VALUE,
    Mechanism,
)
from pliant.solvers.joints.mounts import centre_of, fit_mounts, inverse_mass
from pliant.solvers.joints.rates import find_rates, motion_of
from pliant.solvers.joints.rows import linearise_rows, measure_rows

# Columns of `Penalties.rows`. From `BASE` on they are as the linear system has the row: its value,
# whether it is held, its piece's force at that value and its ends, how often that has changed,
# and the change in its value that those pivots have reached.
PENALTY, MULTIPLIER, BASE, WAS_HELD, WAS_LEVEL, WAS_LOW, WAS_HIGH, PIVOTS, REACHED = range(9)
PENALTY_FIELDS = 9
LEVERS = 4  # Springs of a joint beside its rows: two that turn each side.
_MOST_PROJECTIONS, _PROJECTED = 8, 1e-9  # Metres. What a move of this size leaves is its square.


class Penalties(NamedTuple):
    rows: Array
    nodes: Array  # By point: the island's node, or -1 where forces do not move it.
    slopes: Array  # Room for one joint: by point of its sides, and by row or lever.
    listed: Array  # And for those points' nodes.
    added: Array  # And by row or lever, for a force and a stiffness.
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
    if m.size:
        linearise_rows(m)
        direct.free_repeated_rows(m)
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


@kernel
def bound_rows(m: Mechanism, p: Penalties, values: Array, lows: Array, highs: Array) -> None:
    """To the pieces that these values are on, and to the values themselves where they are held."""
    for r in range(len(m.rows)):
        own = m.rows[r]
        own[VALUE] = values[r]
        choose_piece(m, r, p.rows[r, MULTIPLIER], p.rows[r, PENALTY])
        lows[r] = values[r] + (0.0 if own[HELD] else own[LOW] - own[AIM])
        highs[r] = values[r] + (0.0 if own[HELD] else own[HIGH] - own[AIM])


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
