"""Solids that heavier bodies press, at the default settings."""

import numpy as np
import pytest
from scipy.spatial.transform import Rotation

import pliant
from pliant import Keys
from pliant.model.inputs import Inputs
from pliant.solvers.burdens import Burdens
from pliant.solvers.knots import Knots
from tests.final_scenes import body, crosses, made_of, run
from tests.scenes import G, ball, box, volume_ratio

SOLVERS = pytest.mark.parametrize("solver", ["live", "final"])


def start(*bodies, **world):
    return pliant.Simulation(pliant.Scene(bodies=bodies, ground=True, **world), warn=False)


def out_of_shape(x, mesh):
    x, rest = x - x.mean(axis=0), np.array(mesh.vertices)
    return np.linalg.norm(Rotation.align_vectors(x, rest)[0].apply(rest) - x, axis=1).max()


def pad(**settings):
    settings = {"location": (0, 0, 0.025), "resolution": 0.0167} | settings
    return made_of("foam", box((0.2, 0.2, 0.05), (4, 4, 2)), "pad", **settings)


def stone(location=(0, 0, 0.078), size=(0.1, 0.1, 0.05)):
    return made_of("stone", box(size, (4, 4, 1)), location=location)


@SOLVERS
def test_a_cushion_brings_a_stone_to_rest_unless_it_is_undamped(solver):
    def swing(**settings):
        simulation = start(pad(**settings), stone(), solver=solver)
        return np.ptp([run(simulation, 1)[:, 2].mean() for _ in range(24)][16:])

    assert swing() < 1e-4 and swing(damping=0) > 1e-3


@SOLVERS
def test_a_stone_stays_on_a_cushion_on_a_slope(solver):
    gravity = G * np.array([0.3, 0, -1]) / np.hypot(0.3, 1)
    simulation = start(pad(), stone(), solver=solver, gravity=tuple(gravity))
    assert run(simulation, 30).mean(axis=0) == pytest.approx((0, 0, 0.075), abs=0.006)


@pytest.mark.parametrize(
    ("bodies", "is_damped"),
    [
        ((pad(), stone()), True),
        ((pad(), stone((0, 0, 0.3))), False),
        ((pad(), stone((0.15, 0, 0.1), (0.1, 0.1, 0.2))), False),
        ((pad(location=(0, 0, 0.076)), stone((0, 0, 0.025))), False),
    ],
    ids=["on it", "far above", "beside", "beneath"],
)
def test_only_what_lies_on_a_solid_adds_to_its_damping(bodies, is_damped):
    model = start(*bodies).model
    burdens, inputs = Burdens(model, np.ones((3, 3), bool)), Inputs.at(model.scene, 2)
    assert list(burdens.dashpots(inputs, model.positions, np.zeros(2))) == [0] * is_damped


@SOLVERS
def test_flesh_that_a_plate_has_rolled_up_comes_undone(solver):
    mesh = box((0.12, 0.12, 0.05), (1, 1, 1))
    flesh = made_of("flesh", mesh, location=(0, 0, 0.025), friction=1, resolution=0.009)
    path = [(1, 0, 0.065), (12, 0, 0.045), (36, 0.15, 0.045), (42, 0.15, 0.045), (50, 0.15, 0.12)]
    location = Keys((frame, (x, 0, z)) for frame, x, z in path)
    plate = body("collider", box((0.25, 0.25, 0.02)), "plate", friction=1, location=location)
    x = run(start(flesh, plate, solver=solver, ground_friction=0.2), 71)
    assert out_of_shape(x, mesh) < 0.001


def dented(x):
    return x - np.outer(0.9 * x[:, 2] * np.exp(-(x[:, :2] ** 2).sum(axis=1) / 0.01), (0, 0, 1))


def wrung(x):
    return Rotation.from_rotvec(np.outer(2 * np.pi * x[:, 0] / 0.4, (1, 0, 0))).apply(x)


@pytest.mark.parametrize(
    ("pose", "poisson"),
    [(dented, 0.47), (wrung, 0.47), (lambda x: x * (1, 1, 0.5), 0.47), (lambda x: -x, 0)],
)
def test_a_solid_keeps_its_volume_under_a_load_but_not_inside_out(pose, poisson):
    model = start(made_of("flesh", box((0.4, 0.2, 0.2)), resolution=0.025)).model
    x = pose(model.positions - model.positions.mean(axis=0))
    assert Knots(model).loosened(Inputs.at(model.scene, 2), x, 1).bodies[0]["poisson"] == poisson


@SOLVERS
def test_a_soft_tower_that_buckles_under_its_weight_keeps_its_volume(solver):
    mesh = box((0.25, 0.25, 2), (4, 4, 32))
    tower = body("cage", mesh, young=2e4, resolution=0.07, location=(0, 0, 1), rotation=(3, 1, 0))
    simulation = start(tower, solver=solver)
    volumes = [volume_ratio(run(simulation, 6), mesh) for _ in range(12)]
    assert np.ptp(simulation.positions("it")[:, 2]) < 1 and min(volumes[8:]) > 0.95


def is_left_crumpled(location, solver):
    """Whether jelly is, by a steel ball that is lighter than itself."""
    mesh = box((0.15, 0.15, 0.06), (8, 8, 8))
    jelly = made_of("jelly", mesh, location=(0, 0, 0.0305))
    steel = made_of("steel", ball(0.03, 5), "ball", location=location)
    simulation = start(jelly, steel, solver=solver)
    return out_of_shape(run(simulation, 48), mesh) > 0.005 or crosses(simulation, ground=False)


def test_in_final_a_corner_of_jelly_recovers_from_a_steel_ball():
    assert not is_left_crumpled((0.06, 0.06, 0.2), "final")


def test_in_live_jelly_seldom_snags_on_a_steel_ball():
    places = np.random.default_rng(0).uniform((-0.05, -0.05, 0.25), (0.05, 0.05, 0.35), (6, 3))
    assert sum(is_left_crumpled(tuple(place), "live") for place in places) <= 1
