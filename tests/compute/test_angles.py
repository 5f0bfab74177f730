import numpy as np

from pliant.compute.angles import long_arctan2, short_arctan2, turn_sine


def test_the_sine_is_good_to_float32_over_many_turns():
    turns = np.linspace(-7, 7, 10_001)
    assert abs(turn_sine(turns) - np.sin(2 * np.pi * turns)).max() < 1e-7
    assert not turn_sine(np.arange(-3, 3, 0.5)).any()


def test_the_short_arctangent_is_good_to_float32_all_round():
    angles = np.concatenate([np.linspace(-3.14, 3.14, 10_001), [1e-9, -1e-6]])
    found = short_arctan2(3 * np.sin(angles), 3 * np.cos(angles))
    assert (abs(found - angles) <= 1e-7 * abs(angles)).all()
    assert short_arctan2(np.zeros(1), np.zeros(1)) == 0


def test_the_long_arctangent_is_good_to_float64_all_round():
    angles = np.concatenate([np.linspace(-3.14, 3.14, 10_001), [1e-30, -1e-9]])
    y, x = 3 * np.sin(angles), 3 * np.cos(angles)
    assert (abs(long_arctan2(y, x) - np.arctan2(y, x)) <= 1e-15 * abs(angles)).all()
    assert long_arctan2(np.zeros(1), np.zeros(1)) == 0
