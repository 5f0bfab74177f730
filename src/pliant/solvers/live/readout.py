"""Reads the soft bodies' nodes out of their lanes."""

from __future__ import annotations

import numpy as np

from pliant.arrays import Array
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import kernel
from pliant.solvers.live import integrator

TOP_SPEEDS, CENTROID, SQUARES, SWEEP_ROWS = range(2, 6)  # After a body's low and high corners.
_REMAINDER, _MASS = integrator.REMAINDER.start, integrator.MASS


@kernel
def read_positions(
    places: Array,
    motion: Array,
    traits: Array,
    slots: Array,
    origins: Array,
    spans: Array,
    positions: Array,
    sweeps: Array,
) -> None:
    for span in range(len(spans)):
        body, sane = spans[span, 0], True
        for axis in range(3):
            low, high, speed, origin = np.inf, -np.inf, 0.0, origins[body, axis]
            mass, moment, squares = 1e-300, 0.0, 0.0
            for node in range(spans[span, 1], spans[span, 2]):
                block, lane = slots[node] // LANES, slots[node] % LANES
                place = places[slots[node], axis]
                positions[node, axis] = origin + motion[block, _REMAINDER + axis, lane] + place
                low, high = min(low, place), max(high, place)
                own, velocity = traits[block, _MASS, lane], motion[block, axis, lane]
                speed, squares = max(speed, abs(velocity)), squares + own * velocity * velocity
                mass, moment = mass + own, moment + own * place
                sane &= abs(place) < 1e15
            sweeps[body, 0, axis], sweeps[body, 1, axis] = origin + low, origin + high
            sweeps[body, TOP_SPEEDS, axis], sweeps[body, SQUARES, axis] = speed, squares / mass
            sweeps[body, CENTROID, axis] = origin + moment / mass
        if not sane:
            sweeps[body, TOP_SPEEDS, 0] = np.inf
