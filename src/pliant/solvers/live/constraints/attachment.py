"""Attachment and pins that follow, which aim a spring for `integrator.predict`, and leashes."""

from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Vec3, select
from pliant.compute.elements import element
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import kernel
from pliant.compute.ports import Columns, Rows, Uniforms
from pliant.compute.programs import Turn, portion, stage
from pliant.materials.attachment import RIG, spring, with_pin
from pliant.solvers.live import integrator
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.elements.flesh import ABSENT, TETHERS
from pliant.solvers.live.uniforms import Step

# Fields of `tethers`: the rig's target and its velocity, and then what never changes.
TARGET, VELOCITY, START, SHARE, PINNED, FOLLOWS = slice(0, 3), slice(3, 6), slice(6, 9), 9, 10, 11
LEASH, FIELDS = 12, 13
UNLEASHED = 1e15
_REELING = 2.0  # m/s: the speed at which a node that is too far away is brought back.
STIFFNESS, DAMPING = range(2)  # Of the uniforms.


@element(LANES)
def _aim(
    places: Rows, traits: Columns, tethers: Columns, own: Uniforms, uniforms: Uniforms
) -> None:
    h, before = Step.read(uniforms).h, Vec3(*tethers[TARGET])
    tethers[TARGET] = after = before + h * Vec3(*tethers[VELOCITY])
    attached = spring(own[STIFFNESS] * tethers[SHARE], own[DAMPING], h, RIG)
    pin = select(tethers[FOLLOWS] > 0, after, Vec3(*tethers[START]))
    traits[integrator.FEATHER], traits[integrator.ANCHOR] = with_pin(
        Vec3(*places.get()[:3]), before, after, attached, pin, tethers[PINNED]
    )


@stage(both=False)
def tether(group: Group, _contacts: Any, turn: Turn) -> None:
    s, flesh = group.layout, group.flesh
    for chunk in range(*portion(turn, len(group.work.chunks))):
        first, last, _, body = group.work.chunks[chunk]
        if flesh.shifts[body, TETHERS] != ABSENT:
            own = flesh.tethers[first + flesh.shifts[body, TETHERS] :]
            x, traits = s.places[first * LANES :], s.traits[first:]
            _aim(0, last - first, (x, traits, own, flesh.uniforms[body], s.steps[body]))


@element(LANES)
def _restrain(places: Rows, moves: Rows, tethers: Columns, uniforms: Uniforms) -> None:
    h, (*d, inverse_mass) = Step.read(uniforms).h, moves.get()
    away, move = Vec3(*places.get()[:3]) - Vec3(*tethers[TARGET]), Vec3(*d)
    before = (away + h * Vec3(*tethers[VELOCITY])).norm()
    length, away = np.maximum(tethers[LEASH], before - h * _REELING), away + move
    beyond = np.maximum(1 - length / (away.norm() + 1e-20), 0.0)
    moves.set([*(move - select(inverse_mass > 0, beyond, 0.0) * away), inverse_mass])


@stage(both=False)
def leash(group: Group, _contacts: Any, turn: Turn) -> None:
    s, flesh = group.layout, group.flesh
    for chunk in range(*portion(turn, len(group.work.chunks))):
        first, last, _, body = group.work.chunks[chunk]
        if flesh.shifts[body, TETHERS] != ABSENT:
            own = flesh.tethers[first + flesh.shifts[body, TETHERS] :]
            x, moves = s.places[first * LANES :], s.moves[first * LANES :]
            _restrain(0, last - first, (x, moves, own, s.steps[body]))


@kernel
def set_targets(lines: Array, origin: Array, slots: Array, tethers: Array) -> None:
    """From a body's lines, for the stretch of the frame that begins."""
    for node in range(len(slots)):
        block, lane = slots[node] // LANES, slots[node] % LANES
        for axis in range(3):
            tethers[block, axis, lane] = lines[node, 0, axis] - origin[axis]
            tethers[block, 3 + axis, lane] = lines[node, 1, axis]
