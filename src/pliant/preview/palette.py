"""The colours that tell bodies apart, in sRGB."""

import numpy as np

BODY_COLOURS = (
    np.array([[240, 96, 80], [70, 150, 235], [250, 190, 60], [90, 195, 130], [175, 120, 225]]) / 255
)
GREY = 0.72  # Of colliders, and of what false colour does not measure.
