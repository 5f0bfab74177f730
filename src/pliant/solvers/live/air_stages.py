"""The stages that only a scene with air around its cloth and rods, or gas inside, has."""

from typing import Any

from pliant.compute.programs import Turn, portion, stage
from pliant.geometry.vectors import NULL, add, row
from pliant.solvers.live import gas
from pliant.solvers.live.air import add_drag
from pliant.solvers.live.body_stages import Group


@stage(both=False)
def add_air_forces(group: Group, _contacts: Any, turn: Turn) -> None:
    s, air, chunks = group.layout, group.air, group.work.chunks
    for chunk in range(*portion(turn, len(chunks))):
        first, last, _, body = chunks[chunk]
        if air.bodies[body, 0] > 0:
            ports = s.places, s.motion, s.traits, s.forces, air.rings, air.winds, air.bodies[body]
            add_drag(first, last, ports)


@stage(both=False)
def measure_gas(group: Group, _contacts: Any, turn: Turn) -> None:
    for chunk in range(*portion(turn, len(group.work.chunks))):
        first, last, part, _ = group.work.chunks[chunk]
        if group.gases.laws[part, gas.PER_MASS] > 0 and turn.member == 0:
            gas.measure(group.layout, group.gases, first, last, part)


@stage(alone=True, both=False)
def renew_pressures(group: Group, _contacts: Any, _turn: Turn) -> None:
    chunks, sums = group.work.chunks, NULL
    for chunk in range(len(chunks)):
        part = chunks[chunk, 2]
        if group.gases.laws[part, gas.PER_MASS] > 0:
            sums = add(sums, row(group.gases.sums, chunks[chunk, 0]))
            if chunk + 1 == len(chunks) or chunks[min(chunk + 1, len(chunks) - 1), 2] != part:
                gas.renew_pressure(group.gases, part, sums, group.h)
                sums = NULL


@stage(both=False)
def add_gas_forces(group: Group, _contacts: Any, turn: Turn) -> None:
    for chunk in range(*portion(turn, len(group.work.chunks))):
        first, last, part, _ = group.work.chunks[chunk]
        if group.gases.laws[part, gas.PER_MASS] > 0 and turn.member == 0:
            gas.press(group.layout, group.gases, first, last, part)
