"""A painted region is simulated, and the rest of the body follows its rig."""

import numpy as np
import pytest

import pliant
from pliant import Grab, InputError, Inputs, Keys, Mesh
from tests.final_scenes import body, crosses, made_of, run, sheet
from tests.garments import BOTH, start
from tests.scenes import WEIGHTLESS, G, ball, box

EGG = ball(1, 10)
TRUNK = Mesh(EGG.vertices * (0.2, 0.16, 0.5), EGG.triangles)
PAINT = np.clip(2 - np.linalg.norm(TRUNK.vertices - (0, -0.16, 0), axis=1) / 0.09, 0, 1)
BELLY = np.column_stack([np.arange(len(PAINT)), PAINT])


def bent(angle):
    x, y, z = TRUNK.vertices.T
    return np.column_stack(
        [x * np.cos(angle * z) - y * np.sin(angle * z), y + angle * z * z / 4, z]
    )


HOP = {
    "location": Keys([(1, (0, 0, 0)), (4, (0, 0, 0.25)), (7, (0, 0, 0))]),
    "deform": Keys([(1, bent(0.8)), (12, bent(-0.5))]),
}


def trunk(**settings):
    return body("solid", TRUNK, **{"jiggle_weights": BELLY, "young": 1e4} | settings)


def rig(frame):
    share = min(frame - 1, 11) / 11
    return (1 - share) * bent(0.8) + share * bent(-0.5) + HOP["location"].at(frame)


@BOTH
@pytest.mark.parametrize("company", [False, True])
def test_a_belly_jiggles_while_the_rest_keeps_to_the_rig(solver, company):
    others = [body("rigid", name="other", location=(2, 0, 0))] * company
    simulation = start(solver, trunk(**HOP), *others)
    assert simulation.positions("it") == pytest.approx(rig(1), abs=1e-6)
    lags = np.array([run(simulation, 1) - rig(frame) for frame in range(2, 20)])
    assert abs(lags[:, PAINT == 0]).max() < 1e-5
    swing = lags[7:, PAINT == 1, 2].mean(axis=1)
    assert np.ptp(swing) > 0.01 and np.count_nonzero(np.diff(np.sign(np.diff(swing)))) >= 2
    assert abs(lags[:, PAINT < 0.05]).max() < 0.1 * abs(lags).max() < 0.02
    whole = start(solver, body("solid", TRUNK, young=1e4))
    tets = (len(own.simulation_mesh("it").elements) for own in (simulation, whole))
    assert 4 * next(tets) < next(tets)


@BOTH
def test_a_wide_pad_sags_as_a_layer_in_shear_does(solver):
    wall = box((1, 0.6, 1), (10, 2, 10))
    face = [(vertex, 1) for vertex in np.flatnonzero(wall.vertices[:, 1] < -0.29)]
    given = {"jiggle_depth": 0.1, "resolution": 0.025, "young": 3e4, "poisson": 0.3, "air_drag": 40}
    x = run(start(solver, body("solid", wall, jiggle_weights=face, **given)), 12)
    middle = np.linalg.norm(wall.vertices - (0, -0.3, 0), axis=1).argmin()
    # The cell that holds its back is pinned whole.
    least, most = (1000 * G * depth**2 / (2 * 3e4 / 2.6) for depth in (0.07, 0.1))
    assert least < -x[middle, 2] < 1.1 * most


@BOTH
@pytest.mark.parametrize("turn", [90, -90])
def test_cloth_lies_on_the_flesh_and_on_the_rest_alike(solver, turn):
    cover = made_of("cotton", sheet((0.3, 0.7), (8, 18)), "cover", location=(0, 0, 0.18))
    simulation = start(solver, trunk(rotation=(turn, 0, 0)), cover)
    for _ in range(16):
        x = run(simulation, 1, "cover")
        assert solver == "live" or not crosses(simulation)
    skin, middle = simulation.positions("it"), x[len(x) // 2]
    under = np.linalg.norm((skin - middle)[:, :2], axis=1) + (skin[:, 2] < 0)
    assert middle[2] == pytest.approx(skin[under.argmin(), 2], abs=0.01) and middle[2] > 0.14
    assert abs(middle[:2]).max() < 0.003


def test_a_weight_dents_the_flesh_and_not_the_rest():
    def dent(turn):
        stone = made_of("stone", ball(0.05, 6), "stone", location=(0, 0, 0.212), air_drag=10)
        simulation = start("final", trunk(rotation=(turn, 0, 0), gravity_scale=0), stone)
        return abs(simulation.positions("it") - run(simulation, 8)).max()

    assert dent(-90) > 0.005 and dent(90) < 1e-5


@BOTH
def test_it_bakes_and_resumes(solver, tmp_path):
    other = body("rigid", name="other", location=(0, 0, 0.9))
    first, second = (start(solver, trunk(**HOP), other, frame_end=7) for _ in "12")
    run(first, 3)
    second.restore(first.state())
    assert np.array_equal(second.positions("it"), first.positions("it"))
    assert np.array_equal(run(first, 3), run(second, 3))
    pliant.save_scene(first.scene, tmp_path / "scene.toml")
    bake = pliant.bake(pliant.load_scene(tmp_path / "scene.toml"), tmp_path / "bake")
    bake.validate(first.scene)
    assert bake.positions("it", 7) == pytest.approx(first.positions("it"), abs=1e-6)
    assert len(pliant.estimate(first.scene)) == 2


def test_a_hand_pulls_the_flesh_and_nothing_else():
    simulation = start("live", trunk(), **WEIGHTLESS)
    for vertex, least, most in (
        (TRUNK.vertices[:, 2].argmax(), 0, 1e-6),
        (TRUNK.vertices[:, 1].argmin(), 0.01, 0.1),
    ):
        grab = Grab("it", [vertex], TRUNK.vertices[vertex] + (0.04, 0, 0))
        for _ in range(8):
            simulation.step(Inputs({}, [{}], grab=grab))
        assert least <= abs(simulation.positions("it") - TRUNK.vertices).max() < most


def test_what_needs_the_whole_body_is_refused_by_name():
    with pytest.raises(InputError, match=r'"it": only its painted region .* hooks'):
        trunk(hooks=[pliant.Hook(pins=[0])])
    with pytest.raises(InputError, match=r'"cape": it is glued to "it", of which only'):
        start("live", trunk(), body("cloth", name="cape", glue_to="it"))
    with pytest.raises(InputError, match="jiggle_weights names vertex 9999"):
        trunk(jiggle_weights=[(9999, 1)])
