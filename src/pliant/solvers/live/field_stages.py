"""The stages that only a scene with force fields has."""

from typing import Any

from pliant.compute.programs import Turn, portion, stage
from pliant.geometry.vectors import add, cross, put, row, scale, subtract
from pliant.solvers.live import rigid
from pliant.solvers.live.blowing import add_pushes
from pliant.solvers.live.frame import Group
from pliant.solvers.live.touch.contacts import FRESH, Contacts


@stage(both=False)
def blow(group: Group, _contacts: Any, turn: Turn) -> None:
    s, chunks = group.layout, group.work.chunks
    for chunk in range(*portion(turn, len(chunks))):
        first, last, _, body = chunks[chunk]
        add_pushes(first, last, (s.places, s.motion, s.traits, s.forces), group.blowing.rows[body])


@stage(alone=True, gate=FRESH)
def blow_rigid(group: Group, c: Contacts, _turn: Turn) -> None:
    """A rigid body feels the fields at its four nodes, as it does in Final."""
    b, states = group.blowing, c.rigids
    for body in c.moving:
        first = rigid.FIELDS * c.shell.rigid[body]
        if first < 0:
            continue
        rigid.invert_inertia(states, first)
        velocity = row(states, first + rigid.VELOCITY)
        momentum = row(states, first + rigid.MOMENTUM)
        spin = rigid.spin_of(states, first, momentum)
        centre = subtract(row(states, first + rigid.CENTRE), row(b.origins, body))
        for k in range(4):
            arm = row(states, first + rigid.ARMS + k)
            place, speed = add(centre, arm), add(velocity, cross(spin, arm))
            for axis in range(3):
                b.places[k, axis], b.motion[0, axis, k] = place[axis], speed[axis]
                b.forces[k, axis] = 0
        add_pushes(0, 1, (b.places, b.motion, b.traits, b.forces), b.rows[body])
        for k in range(4):
            kick = scale(group.h / 4, (b.forces[k, 0], b.forces[k, 1], b.forces[k, 2]))
            velocity = add(velocity, kick)
            momentum = add(momentum, cross(row(states, first + rigid.ARMS + k), kick))
        put(states, first + rigid.VELOCITY, velocity)
        put(states, first + rigid.MOMENTUM, momentum)
