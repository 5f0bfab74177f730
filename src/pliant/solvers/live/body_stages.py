"""The stages of a substep that soft bodies take, whether or not they touch anything."""

from typing import Any, NamedTuple

from pliant.arrays import Float32, Float64
from pliant.compute.declared import (
    Constant,
    Input,
    Output,
    Scratch,
    State,
)
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import inlined
from pliant.compute.programs import Turn, portion, stage
from pliant.geometry.vectors import add, row, scale, subtract
from pliant.solvers.joints.mechanism import Mechanism
from pliant.solvers.live import integrator
from pliant.solvers.live.air import Air
from pliant.solvers.live.collision.ground import begin_touches, solve_touches
from pliant.solvers.live.constraints.grab import Grip, pull
from pliant.solvers.live.constraints.table import ConstraintTable
from pliant.solvers.live.damping import CENTRE, DRIFT, fit, measure
from pliant.solvers.live.elements.flesh import Flesh
from pliant.solvers.live.force_fields import FieldArrays
from pliant.solvers.live.gas import Gases
from pliant.solvers.live.layout import Layout, Work
from pliant.solvers.live.rigid_body import Bodies
from pliant.solvers.live.uniforms import Step

_YIELDING = Step._fields.index("yielding")
_ANCHOR, _CENTRE, _DRIFT = integrator.ANCHOR.start, CENTRE.start, DRIFT.start


class Group(NamedTuple):
    """Bodies that are solved together, for one stretch of a frame."""

    layout: Layout
    bodies: Bodies
    work: Constant[Work]
    moments: Scratch[Float32]  # By chunk, as is `strayed`.
    strayed: Scratch[Float32]
    grip: Input[Grip]
    fields: FieldArrays
    air: Air
    gases: Gases
    flesh: Flesh
    motors: Output[Input[State[Float64]]]  # By rigid body, if any is driven.
    constraints: Input[ConstraintTable]
    impulses: Scratch[Float64]  # By body, with the ground last: what contact has given it.
    mechanism: Input[Mechanism]
    substeps: int
    h: float


@stage(alone=True, both=False)
def drive(group: Group, _contacts: Any, turn: Turn) -> None:
    """Moves the anchors of hooked nodes to the substep's end, and pulls what is grabbed."""
    for hook in range(len(group.work.hooks)):
        move_anchor(group, hook, turn)
    pull(group.layout, group.grip, group.h)


@inlined
def move_anchor(group: Group, hook: int, turn: Turn) -> None:
    s, (body, node), time = group.layout, group.work.hooks[hook], (turn.round + 1) * group.h
    place = add(row(s.lines, 2 * node), scale(time, row(s.lines, 2 * node + 1)))
    place, slot = subtract(place, row(s.origins, body)), s.slots[node]
    for axis in range(3):
        s.traits[slot // LANES, _ANCHOR + axis, slot % LANES] = place[axis]


@stage(both=False)
def predict(group: Group, _contacts: Any, turn: Turn) -> None:
    s = group.layout
    for chunk in range(*portion(turn, len(group.work.chunks))):
        first, last, part, body = group.work.chunks[chunk]
        ports = (s.places, s.moves, s.forces, s.motion, s.traits, s.rigid[part], s.steps[body])
        integrator.predict(first, last, ports)


@stage(alone=True, both=False)
def ground(group: Group, _contacts: Any, turn: Turn) -> None:
    s, grounds = group.layout, group.work.grounds
    for index in range(len(grounds)):
        body, first, last = grounds[index]
        ports = (s.places, s.moves, s.probe_nodes, s.probe_weights, s.touch, s.steps[body])
        if turn.repeat == 0:
            begin_touches(ports, first, last, s.near[first + body :])
        for _ in range(ground_sweeps(s, body)):
            solve_touches(ports, s.near[first + body :])


@inlined
def ground_sweeps(s: Layout, body: int) -> int:
    """A rig drags a firmly attached body back into the ground in every substep."""
    return 4 if s.steps[body, _YIELDING] < 0.5 else 1


@stage(both=False)
def integrate(group: Group, _contacts: Any, turn: Turn) -> None:
    """With no substeps, it only measures."""
    s = group.layout
    for chunk in range(*portion(turn, len(group.work.chunks))):
        first, last, part, body = group.work.chunks[chunk]
        integrator.integrate(
            first, last if group.substeps else first, (s.places, s.moves, s.motion, s.steps[body])
        )
        ports = s.places, s.motion, s.traits, s.rigid[part], group.moments[chunk]
        measure(first, first if is_clamped(s, part) else last, ports)


@inlined
def is_clamped(s: Layout, part: int) -> bool:
    """Whether its pins leave it no rigid motion of its own."""
    freedom = s.freedom
    return bool(freedom[part, 1, 0] + freedom[part, 5, 0] + freedom[part, 9, 0] == 0)


@stage(alone=True, both=False)
def fit_parts(group: Group, _contacts: Any, _turn: Turn) -> None:
    s, chunks, moments = group.layout, group.work.chunks, group.moments
    for chunk in range(len(chunks)):
        part = chunks[chunk, 2]
        if is_clamped(s, part):
            adopt_fit(s, part)
            continue
        for field in range(moments.shape[1]):
            moment = 0.0
            for lane in range(LANES):
                moment += moments[chunk, field, lane]
                moments[chunk, field, lane] = 0
            s.part_moments[part, field, 0] += moment
        if chunk + 1 < len(chunks) and chunks[chunk + 1, 2] == part:
            continue
        fit(part, part + 1, (s.part_moments, s.freedom, s.fitted))
        adopt_fit(s, part)


@inlined
def adopt_fit(s: Layout, part: int) -> None:
    pin = s.pivots[part]
    for axis in range(3 if pin >= 0 else 0):
        s.fitted[part, _CENTRE + axis, 0] = s.places[pin, axis]
        s.fitted[part, _DRIFT + axis, 0] = s.motion[pin // LANES, axis, pin % LANES]
    for field in range(s.rigid.shape[1]):  # Both copies must round alike.
        s.rigid[part, field] = s.fitted[part, field, 0]
        s.fitted[part, field, 0] = s.rigid[part, field]
    for field in range(s.part_moments.shape[1]):
        s.part_moments[part, field, 0] = 0
