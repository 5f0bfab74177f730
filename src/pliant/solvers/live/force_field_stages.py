"""The stages that only a scene with force fields has."""

from typing import Any

from pliant.compute.programs import FRESH, Turn, portion, stage
from pliant.geometry.vectors import add, cross, put, row, scale, subtract
from pliant.solvers.live import rigid_body
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.force_fields import add_pushes


@stage(both=False)
def add_field_forces(group: Group, _contacts: Any, turn: Turn) -> None:
    s, chunks = group.layout, group.work.chunks
    for chunk in range(*portion(turn, len(chunks))):
        first, last, _, body = chunks[chunk]
        add_pushes(first, last, (s.places, s.motion, s.traits, s.forces), group.fields.rows[body])


@stage(alone=True, gate=FRESH, both=False)
def add_rigid_field_forces(group: Group, _contacts: Any, _turn: Turn) -> None:
    """A rigid body feels the fields at its four nodes, as it does in Final."""
    b, states = group.fields, group.bodies.states
    for body in group.work.rigids:
        first = rigid_body.FIELDS * group.bodies.rows[body]
        rigid_body.invert_inertia(states, first)
        velocity = row(states, first + rigid_body.VELOCITY)
        momentum = row(states, first + rigid_body.MOMENTUM)
        spin = rigid_body.spin_of(states, first, momentum)
        centre = subtract(row(states, first + rigid_body.CENTRE), row(b.origins, body))
        for k in range(4):
            arm = row(states, first + rigid_body.ARMS + k)
            place, speed = add(centre, arm), add(velocity, cross(spin, arm))
            for axis in range(3):
                b.places[k, axis], b.motion[0, axis, k] = place[axis], speed[axis]
                b.forces[k, axis] = 0
        add_pushes(0, 1, (b.places, b.motion, b.traits, b.forces), b.rows[body])
        for k in range(4):
            kick = scale(group.h / 4, (b.forces[k, 0], b.forces[k, 1], b.forces[k, 2]))
            velocity = add(velocity, kick)
            momentum = add(momentum, cross(row(states, first + rigid_body.ARMS + k), kick))
        put(states, first + rigid_body.VELOCITY, velocity)
        put(states, first + rigid_body.MOMENTUM, momentum)
