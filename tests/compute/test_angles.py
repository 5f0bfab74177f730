import numpy as np

from pliant.compute.angles import long_arctan2


def test_the_long_arctangent_is_good_to_float64_all_round():
    angles = np.concatenate([np.linspace(-3.14, 3.14, 10_001), [1e-30, -1e-9]])
    y, x = 3 * np.sin(angles), 3 * np.cos(angles)
    assert (abs(long_arctan2(y, x) - np.arctan2(y, x)) <= 1e-15 * abs(angles)).all()
    assert long_arctan2(np.zeros(1), np.zeros(1)) == 0
