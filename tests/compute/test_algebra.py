import numpy as np

from pliant.compute.algebra import short_arctan2


def test_the_short_arctangent_is_good_to_float32_all_round():
    angles = np.concatenate([np.linspace(-3.14, 3.14, 10_001), [1e-9, -1e-6]])
    found = short_arctan2(3 * np.sin(angles), 3 * np.cos(angles))
    assert (abs(found - angles) <= 1e-7 * abs(angles)).all()
    assert short_arctan2(np.zeros(1), np.zeros(1)) == 0
