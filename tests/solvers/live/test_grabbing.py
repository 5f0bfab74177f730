import numpy as np
import pytest

import pliant
from pliant import Grab, Inputs
from tests.final_scenes import body, crosses, live, run, start
from tests.scenes import GROUND, VACUUM, box

KINDS = ["cage", "cloth", "rod", "rigid"]


def drag(simulation, targets, vertex=0):
    for target in targets:
        bodies = [{}] * len(simulation.scene.bodies)
        simulation.step(Inputs({}, bodies, grab=Grab("it", [vertex], target)))
    return simulation.positions("it")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.smoke
def test_a_held_point_comes_to_rest_at_its_target(kind):
    simulation = live(body(kind, location=(0, 0, 0.2), young=5e5), **GROUND)
    held = drag(simulation, [(1, -0.5, 1.5)] * 96)
    assert held[0] == pytest.approx([1, -0.5, 1.5], abs=0.04)
    assert abs(drag(simulation, [(1, -0.5, 1.5)])[0] - held[0]).max() < 2e-3
    assert run(simulation, 10)[:, 2].max() < 0.7


@pytest.mark.parametrize("kind", KINDS)
def test_letting_go_throws_it_at_the_hands_speed(kind):
    simulation = live(body(kind, young=5e5), **VACUUM)
    first = simulation.positions("it")[0]
    drag(simulation, [first + np.array([3 * frame / 24, 0, 0]) for frame in range(36)])
    masses = simulation.model.masses
    run(simulation, 4)
    assert masses @ simulation.state().velocities[:, 0] / masses.sum() == pytest.approx(3, rel=0.1)


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.smoke
def test_a_wall_wins(kind):
    wall = body("collider", box((0.02, 20, 20)), "wall", location=(0.6, 0, 0))
    simulation = live(body(kind, young=5e5), wall)
    assert drag(simulation, [(5, 0, 0)] * 48)[:, 0].max() == pytest.approx(0.59, abs=0.003)


def test_pins_win_and_others_go_on_falling():
    simulation = live(
        body("cloth", pins=[19], young=1e6), body("rigid", name="other", location=(9, 0, 0))
    )
    first = simulation.positions("it")
    held = drag(simulation, [(-3, 0, 0)] * 24)
    assert held[19] == pytest.approx(first[19], abs=1e-6)
    assert held[0, 0] == pytest.approx(0.2 - 0.5, abs=0.03)
    assert simulation.positions("other")[:, 2].max() < -4 and not crosses(simulation)


@pytest.mark.parametrize(
    ("grab", "said"),
    [
        (Grab("ti", [0], (0, 0, 0)), 'no "ti" to grab'),
        (Grab("it", [8], (0, 0, 0)), "vertices from 0 to 7"),
        (Grab("it", [], (0, 0, 0)), "vertices from 0 to 7"),
        (Grab("it", [0], (0, np.nan, 0)), "target of three numbers"),
        (Grab("it", [0, 1], (0, 0, 0), [2, -1]), "weights"),
        ("it", "must be a pliant.Grab"),
    ],
)
def test_a_bad_grab_is_refused_and_changes_nothing(grab, said):
    simulation = live(body("rigid"))
    with pytest.raises(pliant.InputError, match=said):
        simulation.step(Inputs({}, [{}], grab=grab))
    assert simulation.frame == 1


def test_final_cannot_be_grabbed():
    with pytest.raises(pliant.InputError, match="Only Live"):
        drag(start(body("rigid")), [(0, 0, 0)])
