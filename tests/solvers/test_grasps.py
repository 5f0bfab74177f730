"""Robots pick things up by friction."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from tests.final_scenes import crosses
from tests.grasps import allegro, frictionless, own_hand, panda

HANDS = [
    (own_hand, "rigid"),
    (own_hand, "soft"),
    pytest.param(allegro, "rigid", marks=pytest.mark.slow),
    pytest.param(allegro, "soft", marks=pytest.mark.slow),
]


def steps(scene):
    """Yields the simulation after each frame. In Final, nothing may cross."""
    simulation = pliant.Simulation(scene, warn=False)
    for frame in scene.frames[1:]:
        simulation.step()
        assert not (scene.exact and crosses(simulation)), frame
        yield simulation


def lags(simulation):
    return [
        np.linalg.norm(
            simulation.positions(link.name)
            - pliant.Pose.at(link, simulation.frame).place(link.mesh.vertices),
            axis=1,
        ).max()
        for link in simulation.scene.bodies[1:]
    ]


@pytest.mark.parametrize("solver", ["final", "live"])
@pytest.mark.parametrize(("hand", "block"), HANDS)
def test_a_hand_lifts_a_block_carries_it_and_lets_go(hand, block, solver):
    places, behind = {}, {}
    for simulation in steps(replace(hand(block), solver=solver)):
        places[simulation.frame] = simulation.positions("block")
        behind[simulation.frame] = lags(simulation)
    # Over the five frames of each stop, since a soft block swings by a millimetre in the fingers.
    first, last = (np.mean([places[f + k] for k in range(5)], axis=(0, 1)) for f in (26, 42))
    assert min(places[frame][:, 2].min() for frame in range(26, 47)) > 0.1
    assert last - first == pytest.approx((0, 0.15, 0), abs=1e-3)
    assert min(places[frame][:, 2].min() for frame in range(54, 65)) < 0.002
    assert max(behind[2] + behind[64]) < 5e-4
    assert max(each[0] for each in behind.values()) < 5e-4  # The palm is never obstructed.


@pytest.mark.parametrize("solver", ["final", "live"])
@pytest.mark.parametrize(("hand", "block"), HANDS)
def test_without_friction_the_block_stays_behind(hand, block, solver):
    *_, simulation = steps(replace(frictionless(hand(block)), solver=solver, frame_end=30))
    assert simulation.positions("block")[:, 2].min() < 0.002


@pytest.mark.slow
def test_the_panda_pinches_a_cloth_for_ten_seconds_without_creep():
    scene = panda()
    x, _, z = pliant.Simulation(scene).positions("cloth").T
    pinched = (abs(x - 0.5545) < 0.005) & (z > 0.513) & (z < 0.53)
    places = [
        each.positions("cloth")[pinched] - each.positions("arm/panda_leftfinger").mean(axis=0)
        for each in steps(scene)
        if each.frame >= 48
    ]
    assert pinched.any() and (len(places) - 1) / scene.fps == 10
    assert np.linalg.norm(places[0], axis=1).max() < 0.04
    assert np.linalg.norm(np.array(places) - places[0], axis=2).max() < 1e-4

    *_, simulation = steps(replace(frictionless(scene), frame_end=40))
    assert simulation.positions("cloth")[:, 2].max() < 0.3


def test_the_check_for_crossings_sees_a_finger_in_the_block():
    simulation = pliant.Simulation(own_hand("rigid"))
    assert not crosses(simulation)
    placed = simulation.positions
    simulation.positions = lambda name: placed(name) * (2.4 if name == "block" else 1, 1, 1)
    assert crosses(simulation)
