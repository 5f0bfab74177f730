"""How fast rows change under a motion of the points, and the least motion that changes that."""

from pliant.arrays import Array
from pliant.compute.jit import helper, inlined, kernel
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, put, row, scale
from pliant.solvers.joints import direct
from pliant.solvers.joints.mechanism import (
    COMPLIANCE,
    FORCE,
    MOBILITY,
    MOUNT_FIELDS,
    RIGHT,
    ROWS,
    SIDES,
    TORQUE,
    Mechanism,
)
from pliant.solvers.joints.mounts import arm_of, fit_mounts, inverse_mass, spin_of
from pliant.solvers.joints.rows import begin_rows, jacobian_at, linearise_rows, measure_rows


@kernel
def survey(m: Mechanism) -> None:
    """Measures and linearises the rows in the pose of its points."""
    fit_mounts(m)
    begin_rows(m)
    measure_rows(m)
    linearise_rows(m)


@inlined
def rate_of(m: Mechanism, r: int) -> float:
    """With each mount's shift and twist in the place of its load."""
    rate = 0.0
    for side in range(SIDES if m.sides[r // ROWS, 2] >= 0 else 2):
        first = MOUNT_FIELDS * m.sides[r // ROWS, side] + FORCE
        for part in range(2):
            rate += dot(row(m.jacobians, jacobian_at(r, side) + part), row(m.mounts, first + part))
    return rate


@helper
def find_rates(m: Mechanism, motions: Array, rates: Array) -> None:
    """By row, from a vector for each point."""
    for mount in range(len(m.mounts)):
        shift = moment = NULL
        for point in range(m.starts[mount], m.starts[mount + 1]):
            motion = scale(m.shares[point], row(motions, point))
            shift, moment = add(shift, motion), add(moment, cross(arm_of(m, mount, point), motion))
        put(m.mounts, MOUNT_FIELDS * mount + FORCE, shift)
        put(m.mounts, MOUNT_FIELDS * mount + TORQUE, spin_of(m, mount, moment))
    for r in range(len(rates)):
        rates[r] = rate_of(m, r)


@kernel
def rates_of(m: Mechanism, motions: Array, rates: Array) -> None:
    find_rates(m, motions, rates)


@inlined
def motion_of(m: Mechanism, mount: int) -> tuple[Vector, Vector]:
    """The shift and the twist that its load gives it."""
    first, lightness = MOUNT_FIELDS * mount, inverse_mass(m, mount)
    twist = spin_of(m, mount, scale(lightness, row(m.mounts, first + TORQUE)))
    return scale(lightness, row(m.mounts, first + FORCE)), twist


@kernel
def respond(m: Mechanism, is_held: Array, wanted: Array, motions: Array) -> None:
    """The motions that change each held row by what is wanted, while the others push with that."""
    direct.assemble(m)
    for r in range(len(m.rows)):
        slack = direct.SLACK * m.rows[r, MOBILITY]
        m.rows[r, COMPLIANCE] = direct.hard_compliance(m, r) if is_held[r] else slack
        m.rows[r, RIGHT] = wanted[r] * (1.0 if is_held[r] else slack)
    direct.factorise(m)
    direct.substitute(m)
    direct.load_mounts(m)
    for mount in range(len(m.mounts)):
        shift, twist = motion_of(m, mount)
        for point in range(m.starts[mount], m.starts[mount + 1]):
            put(motions, point, add(shift, cross(twist, arm_of(m, mount, point))))
