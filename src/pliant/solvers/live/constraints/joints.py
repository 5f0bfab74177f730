"""Joints in Live, by SHAKE (Ryckaert et al. 1977): a substep's end is put back on its constraints
by forces along their gradients at its start. That neither damps a swing nor lets a joint drift.
"""

from typing import Any

from pliant.compute.jit import helper, inlined
from pliant.compute.programs import Turn, stage
from pliant.geometry.vectors import NULL, add, cross, put, row, scale
from pliant.solvers.joints import direct
from pliant.solvers.joints.law import (
    begin_step,
    break_joints,
    choose_piece,
    end_step,
    linear_force,
    slope_of,
)
from pliant.solvers.joints.mechanism import (
    AIM,
    AXIAL,
    LAST_STEP,
    PUSH,
    PUSHED,
    ROWS,
    COMPLIANCE,
    FORCE,
    HELD,
    HIGH,
    LEVEL,
    LOW,
    MOBILITY,
    MOUNT_FIELDS,
    PULL,
    RIGHT,
    TORQUE,
    TRAITS,
    VALUE,
    Mechanism,
)
from pliant.solvers.joints.mounts import arm_of, fit_mounts, inverse_mass, spin_of
from pliant.solvers.joints.rows import linearise_rows, measure_rows
from pliant.solvers.live import rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.constraints.table_solver import place_of

_MOST_ITERATIONS = 10
_SOLVED = 1e-7  # Metres or radians. What is left of it is made up in the next substep.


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


@inlined
def _pose_row(m: Mechanism, r: int, h: float) -> tuple[float, bool]:
    """Gives how far it is from its law, and whether its compliance has changed.

    One that has slid past the end of its piece is held there first, or it might swing for ever.
    """
    own, linear = m.rows[r], linear_force(m, r, h)
    mobility, within = h * h * own[MOBILITY], min(max(own[VALUE], own[LOW]), own[HIGH])
    if abs(within - own[VALUE]) > _SOLVED:
        own[HELD], own[AIM], own[LOW], own[HIGH] = 1.0, within, -1e300, 1e300
    else:
        choose_piece(m, r, own[PULL] - linear, 1 / mobility)
    if own[HELD]:
        compliance = direct.hard_compliance(m, r)
        error = own[RIGHT] = own[AIM] - own[VALUE] - compliance * h * h * own[PULL]
    else:
        compliance = 1 / (h * h * slope_of(m, r, h) + 1 / (direct.SLACK * own[MOBILITY]))
        lack = own[LEVEL] + linear - own[PULL]
        own[RIGHT], error = compliance * h * h * lack, lack * min(mobility, compliance * h * h)
    has_changed, own[COMPLIANCE] = compliance != own[COMPLIANCE], compliance
    return abs(error), has_changed


@helper
def relax(group: Group, time: float, iterations: int) -> None:
    """By a semi-smooth Newton method. It returns early once the rows obey their laws."""
    m, h = group.mechanism, group.h
    for _ in range(iterations):
        _place_mounts(group, time, True)
        measure_rows(m)
        worst, is_stale = 0.0, False
        for r in range(len(m.rows)):
            error, has_changed = _pose_row(m, r, h)
            worst, is_stale = max(worst, error), is_stale | has_changed
        if is_stale:
            direct.factorise(m)
        direct.substitute(m)
        for r in range(len(m.rows)):
            m.rows[r, PULL] += m.rows[r, RIGHT] / (h * h)
        _apply_impulses(group)
        if not worst > _SOLVED:
            break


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
    linearise_rows(m)
    direct.assemble(m)
    _centre_loads(group)
    _apply_impulses(group)
    relax(group, turn.round * h, 2)


@stage(alone=True, both=False)
def end_joints(group: Group, _contacts: Any, turn: Turn) -> None:
    m, time = group.mechanism, turn.round * group.h
    if len(m.rows):
        relax(group, time, _MOST_ITERATIONS)
        while break_joints(m, group.h):
            for r in range(len(m.rows)):
                m.rows[r, LOW], m.rows[r, HIGH] = -1e300, 1e300
            relax(group, time, _MOST_ITERATIONS)
        end_step(m, group.h, group.h)
