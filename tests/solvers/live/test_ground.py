import numpy as np
import pytest

import pliant
from tests.scenes import GROUND, G, ball, box, run, simulation, track

FIRM = {"young": 1e6, "damping": 20, "resolution": 0.2}


@pytest.mark.parametrize(("height", "offset"), [(0, 0), (-2.5, 0), (1000, 0), (0, 0.03)])
def test_the_visible_surface_rests_on_the_ground(height, offset):
    world = {"ground": True, "ground_height": height}
    place = {"location": (0, 0, height + 0.4), "collision_offset": offset}
    slab = simulation(box((1, 0.9, 0.47)), world, **place, **FIRM)
    assert run(slab, 48)[:, 2].min() == pytest.approx(height + offset, abs=2e-4)
    assert slab.nodes("jelly")[:, 2].min() < height - 0.03  # The cage itself hangs lower.


def test_a_body_below_the_ground_is_lifted_whole_with_a_message():
    with pytest.warns(pliant.PliantWarning, match=r"jelly starts below.*lifted by 0\.3 m"):
        sunk = simulation(box(), GROUND, location=(0, 0, 0.2), **FIRM)
    assert sunk.positions("jelly") == pytest.approx(box().vertices + np.array([0, 0, 0.5]))
    assert track(sunk, 12)[:, :, 2].max() < 1.001


def test_a_body_on_the_ground_just_rests():
    resting = simulation(box(), GROUND, location=(0, 0, 0.5), **FIRM)
    start = resting.positions("jelly")
    assert abs(track(resting, 120) - start).max() < 0.01
    assert resting.messages == []


@pytest.mark.parametrize("friction", [0.2, 0.5])
def test_a_thrown_slab_stops_after_the_braking_distance(friction):
    world = {"ground": True, "ground_friction": friction}
    throw = {"location": (0, 0, 0.1), "velocity": (1.2, 1.6, 0), "friction": friction}
    moved = run(simulation(box((1, 1, 0.2)), world, **throw, **FIRM), 48).mean(axis=0)
    distance = 2**2 / (2 * friction * G)
    assert moved[:2] == pytest.approx([0.6 * distance, 0.8 * distance], rel=0.08)


def test_a_sliding_ball_ends_up_rolling_at_five_sevenths_of_its_speed():
    rolling = simulation(
        ball(0.5, 16), GROUND, location=(0, 0, 0.5), velocity=(2, 0, 0), young=2e6, resolution=0.1
    )
    x = track(rolling, 12)[:, :, 0].mean(axis=1)
    assert (x[-1] - x[-5]) * 6 == pytest.approx(2 * 5 / 7, rel=0.08)
