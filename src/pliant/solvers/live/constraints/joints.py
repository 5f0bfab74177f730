"""Joints in Live, by SHAKE (Ryckaert et al. 1977): a substep's end is put back on its constraints
by forces along their gradients at its start. That neither damps a swing nor lets a joint drift.
"""

from typing import Any

from pliant.compute.jit import helper
from pliant.compute.programs import Turn, stage
from pliant.geometry.vectors import NULL, add, cross, put, row, scale
from pliant.solvers.joints import direct
from pliant.solvers.joints.law import (
    begin_step,
    break_joints,
    end_step,
)
from pliant.solvers.joints.mechanism import (
    AXIAL,
    FORCE,
    IMPLICIT,
    LAST_STEP,
    MOBILITY,
    MOUNT_FIELDS,
    PULL,
    PUSH,
    PUSHED,
    REMAINDER,
    RIGHT,
    ROWS,
    STIFFNESS,
    TORQUE,
    TRAITS,
    VALUE,
)
from pliant.solvers.joints.mounts import arm_of, fit_mounts, inverse_mass, spin_of
from pliant.solvers.joints.pivoting import SOLVED, guess_pieces, solve_rows
from pliant.solvers.joints.rates import rate_of
from pliant.solvers.joints.rows import linearise_rows, measure_rows
from pliant.solvers.live import rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.constraints.table_solver import place_of

_MOST_ITERATIONS = 6  # What is left is made up in the next substep.


@helper
def _place_mounts(group: Group, time: float, moved: bool) -> None:
    """At the substep's start or, if `moved`, where it is now expected to end."""
    m, b, h = group.mechanism, group.bodies, group.h * moved
    for point in range(len(m.nodes)):
        node = m.nodes[point]
        body = b.owners[node]
        if b.rows[body] < 0:
            put(m.points, point, place_of(group, node, time, moved))
            continue
        first = rigid_body.FIELDS * b.rows[body]
        centre = row(b.states, first + rigid_body.CENTRE)
        arm = row(b.states, first + rigid_body.ARMS + node - b.firsts[body])
        if moved:
            move = scale(h, row(b.states, first + rigid_body.VELOCITY))
            centre = add(centre, add(move, row(b.states, first + rigid_body.SHIFT)))
            turn = row(b.states, first + rigid_body.TURN)
            arm = rigid_body.turned(add(turn, row(b.states, first + rigid_body.TWIST)), arm)
        put(m.points, point, add(centre, arm))
    fit_mounts(m)


@helper
def _apply_impulses(group: Group) -> None:
    m, b, s = group.mechanism, group.bodies, group.layout
    direct.load_mounts(m)
    for mount in range(len(m.mounts)):
        if inverse_mass(m, mount) == 0:
            continue
        body = b.owners[m.nodes[m.starts[mount]]]
        shift = scale(b.inverse_masses[body], row(m.mounts, MOUNT_FIELDS * mount + FORCE))
        kick = scale(b.inverse_masses[body], row(m.mounts, MOUNT_FIELDS * mount + TORQUE))
        if b.rows[body] >= 0:
            rigid_body.nudge(b.states, rigid_body.FIELDS * b.rows[body], shift, kick)
            continue
        twist = spin_of(m, mount, kick)
        for point in range(m.starts[mount], m.starts[mount + 1]):
            slot, move = s.slots[m.nodes[point]], add(shift, cross(twist, arm_of(m, mount, point)))
            for axis in range(3):
                s.moves[slot, axis] += m.shares[point] * s.moves[slot, 3] * move[axis]


@helper
def _find_motions(group: Group) -> None:
    """Puts in the place of each mount's load the shift and the twist that it has been given."""
    m, b, s = group.mechanism, group.bodies, group.layout
    for mount in range(len(m.mounts)):
        shift = twist = NULL
        body = b.owners[m.nodes[m.starts[mount]]] if inverse_mass(m, mount) > 0 else -1
        if body >= 0 and b.rows[body] >= 0:
            shift = row(b.states, rigid_body.FIELDS * b.rows[body] + rigid_body.SHIFT)
            twist = row(b.states, rigid_body.FIELDS * b.rows[body] + rigid_body.TWIST)
        elif body >= 0:
            for point in range(m.starts[mount], m.starts[mount + 1]):
                slot = s.slots[m.nodes[point]]
                move = scale(
                    m.shares[point], (s.moves[slot, 0], s.moves[slot, 1], s.moves[slot, 2])
                )
                shift, twist = add(shift, move), add(twist, cross(arm_of(m, mount, point), move))
            twist = spin_of(m, mount, twist)
        put(m.mounts, MOUNT_FIELDS * mount + FORCE, shift)
        put(m.mounts, MOUNT_FIELDS * mount + TORQUE, twist)


@helper
def _measure(group: Group, time: float) -> float:
    """Takes the rows' true values, and gives the most by which they differ from the last."""
    m, most = group.mechanism, 0.0
    for r in range(len(m.rows)):
        m.rows[r, REMAINDER] = m.rows[r, VALUE]
    _place_mounts(group, time, True)
    measure_rows(m)
    _find_motions(group)
    for r in range(len(m.rows)):
        most = max(most, abs(m.rows[r, VALUE] - m.rows[r, REMAINDER]))
        m.rows[r, REMAINDER] = m.rows[r, VALUE] - rate_of(m, r)
    return most


@helper
def relax(group: Group) -> None:
    """Takes the rows to be linear in what has moved the mounts since they were measured.

    Until the joints have passed it on, a contact may spin a light link by radians.
    """
    m = group.mechanism
    _find_motions(group)
    for r in range(len(m.rows)):
        m.rows[r, VALUE] = m.rows[r, REMAINDER] + rate_of(m, r)
    solve_rows(m, group.h)
    _apply_impulses(group)


@helper
def _centre_loads(group: Group) -> None:
    """Leaves each row's first impulse. A substep's loads act at its start, for half of it and half
    of the one before. To ignore a change in either between frames would cost the second order.
    """
    m, b, h = group.mechanism, group.bodies, group.h
    for r in range(len(m.rows)):
        m.rows[r, RIGHT] = h * h * m.rows[r, PULL]
    if m.clock[0] > 0 or not len(m.rows):
        return
    spare = 0.5 * h * (m.state[0, LAST_STEP] - h)
    for joint in range(len(m.sides)):
        r = ROWS * joint + m.kinds[joint, AXIAL]
        change = (m.laws[r, PUSH] - m.state[joint, PUSHED]) * (not m.gone[joint])
        m.rows[r, RIGHT] += spare * m.rows[r, PULL] - 0.5 * h * h * change
    for mount in range(len(m.mounts)):
        if inverse_mass(m, mount) > 0 and b.rows[b.owners[m.nodes[m.starts[mount]]]] >= 0:
            first = rigid_body.FIELDS * b.rows[b.owners[m.nodes[m.starts[mount]]]]
            fall = scale(spare, row(b.states, first + rigid_body.GRAVITY))
            rigid_body.nudge(b.states, first, fall, NULL)


@stage(alone=True, both=False)
def begin_joints(group: Group, _contacts: Any, turn: Turn) -> None:
    m, b, h = group.mechanism, group.bodies, group.h
    for mount in range(len(m.mounts)):  # A drive may have given its body more mass.
        if inverse_mass(m, mount) > 0 and b.rows[b.owners[m.nodes[m.starts[mount]]]] >= 0:
            m.mounts[mount, TRAITS, 0] = b.inverse_masses[b.owners[m.nodes[m.starts[mount]]]]
    _place_mounts(group, turn.round * h, False)
    begin_step(m, h, False)
    break_joints(m, 0.0)  # By what they have borne so far. A blow breaks them as it is solved.
    linearise_rows(m)
    direct.free_repeated_rows(m)
    direct.assemble(m)
    for r in range(len(m.rows)):  # An implicit spring is damped, so only a stiff one is.
        m.rows[r, IMPLICIT] = min(h * h * m.rows[r, MOBILITY] * m.laws[r, STIFFNESS], 1.0)
    _measure(group, turn.round * h)
    _centre_loads(group)
    _apply_impulses(group)
    _find_motions(group)
    for r in range(len(m.rows)):
        m.rows[r, VALUE] = m.rows[r, REMAINDER] + rate_of(m, r)
    guess_pieces(m, h)
    relax(group)


@helper
def _converge(group: Group, time: float) -> None:
    relax(group)
    for _ in range(_MOST_ITERATIONS):
        error = _measure(group, time)
        relax(group)
        if not error > SOLVED:
            break


@stage(alone=True, both=False)
def end_joints(group: Group, _contacts: Any, turn: Turn) -> None:
    m, time = group.mechanism, turn.round * group.h
    _converge(group, time)
    end_step(m, group.h, group.h)
