"""The scale of false colour: blue, through pale at rest, to red."""

import numpy as np

from pliant.arrays import Array

# In sRGB and evenly spaced. It has no green, so that it reads with red-green colour blindness.
STOPS = (
    np.array([[20, 50, 190], [70, 175, 245], [235, 235, 225], [255, 175, 40], [205, 15, 25]]) / 255
)


def place_of(stretch: Array, reach: float) -> Array:
    """Along the scale: 0 at a stretch of 1 / `reach`, a half at rest, and 1 at `reach`."""
    return np.asarray(0.5 + 0.5 * np.log(stretch) / np.log(reach)).clip(0, 1)


def colours_at(places: Array) -> Array:
    along = np.linspace(0, 1, len(STOPS))
    return np.column_stack([np.interp(places, along, channel) for channel in STOPS.T])
