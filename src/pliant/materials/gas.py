"""The air inside cloth. Sealed, it follows Boyle's law. Open, it has a set pressure, but takes
time to flow in and out.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array

ATMOSPHERE = 101_325.0  # Pa.
_FILLING = 0.25  # Seconds in which an open chamber could fill, with nothing to hold it back.
LEAST_VOLUME = 1e-5  # Of a chamber's capacity.


class Gas(NamedTuple):
    """By chamber. Its pressure is `steady + amount (1 / V - 1 / volume) - viscosity dV/dt`."""

    steady: Array
    amount: Array
    volume: Array
    viscosity: Array

    @staticmethod
    def of(pressure: float, sealed: bool, volumes: Array, capacities: Array) -> "Gas":
        """The volumes are those at the start."""
        is_closed = sealed & (volumes > LEAST_VOLUME * capacities) & (capacities > 0)
        volumes = np.where(is_closed, volumes, 1.0)
        viscosity = ~is_closed * abs(pressure) * _FILLING / np.where(capacities, capacities, np.inf)
        amount = is_closed * (ATMOSPHERE + pressure) * volumes
        return Gas(np.full(len(volumes), pressure), amount, volumes, viscosity)
