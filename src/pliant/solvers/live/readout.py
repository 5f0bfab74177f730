"""Reads the soft bodies' nodes out of their lanes."""

from __future__ import annotations

import numpy as np

from pliant.arrays import Array
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import kernel
from pliant.solvers.live import integrator

_REMAINDER = integrator.REMAINDER.start


@kernel
def read_positions(
    places: Array,
    motion: Array,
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
            for node in range(spans[span, 1], spans[span, 2]):
                block, lane = slots[node] // LANES, slots[node] % LANES
                place = places[slots[node], axis]
                positions[node, axis] = origin + motion[block, _REMAINDER + axis, lane] + place
                low, high = min(low, place), max(high, place)
                speed = max(speed, abs(motion[block, axis, lane]))
                sane &= abs(place) < 1e15
            sweeps[body, 0, axis], sweeps[body, 1, axis] = origin + low, origin + high
            sweeps[body, 2, axis] = speed
        if not sane:
            sweeps[body, 2, 0] = np.inf
