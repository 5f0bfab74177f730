"""What a pin weight below the threshold means."""

import numpy as np

from pliant.arrays import Array

_FEATHER = 2000.0  # 1/s²


def feather_rates(pins: Array) -> Array:
    """Stiffness over mass, in 1/s², of the spring that ties each node to its starting place.

    Under Earth's gravity alone a node sags 1 m at a quarter of the threshold, 4 cm at a half and
    2 mm at four fifths. The rate is 0 for a free node and for a held one, which needs no spring.
    """
    return np.where(pins < 1, _FEATHER * pins**4 / np.maximum(1 - pins, 1e-6), 0)
