"""Painted friction and pressure, and a greatest distance from the animation."""

import numpy as np
import pytest

import pliant
from pliant import Keys, Mesh
from pliant.geometry import shapes
from tests.final_scenes import body, run, sheet, start, where
from tests.scenes import G, ball, box
from tests.solvers.live.gpu.scenes import gpu_or_skip

SOLVERS = pytest.mark.parametrize("solver", ["live", "final"])
TILTED = G * np.array([0.5, 0, -1]) / np.hypot(0.5, 1)  # As on a slope whose tangent is 0.5.


def painted(mesh, weights):
    return np.column_stack([range(len(mesh.vertices)), weights + 0 * mesh.vertices[:, 0]])


def acceleration(simulation, name="it"):
    places = [run(simulation, 6, name)[:, 0].mean() for _ in range(3)]
    return np.diff(places, 2)[0] * 4**2


def sliding(friction):
    return TILTED[0] + friction * TILTED[2]


def lying(kind, name="it", y=0.0, share=None, **settings):
    mesh = sheet((0.3, 0.2), (4, 3)) if kind == "cloth" else box((0.3, 0.2, 0.06), (2, 2, 1))
    if share is not None:
        settings["friction_weights"] = painted(mesh, share)
    location = 0, y, 0.0015 if kind == "cloth" else 0.031
    return body(kind, mesh, name, location=location, friction=1, young=2e6, **settings)


@SOLVERS
@pytest.mark.parametrize("kind", ["cloth", "cage", "rigid"])
def test_painted_friction_slides_on_the_ground_as_coulomb_says(solver, kind):
    bodies = lying(kind, share=0.09), lying(kind, "plain", y=1)
    world = {"ground": True, "ground_friction": 1, "gravity": TILTED, "air_density": 0}
    simulation = start(*bodies, solver=solver, **world)
    assert acceleration(simulation) == pytest.approx(sliding(0.3), rel=0.08)
    assert abs(simulation.positions("plain")[:, 0].mean()) < 0.005


@SOLVERS
def test_a_collider_is_slick_only_where_it_is_painted_so(solver):
    mesh = sheet((4, 2), (40, 20))
    weights = painted(mesh, np.where(mesh.vertices[:, 1] > 0, 0.04, 1))
    floor = body("collider", mesh, "floor", friction=1, friction_weights=weights)
    bodies = lying("rigid", y=0.5), lying("rigid", "held", y=-0.5)
    simulation = start(floor, *bodies, solver=solver, gravity=TILTED)
    assert acceleration(simulation) == pytest.approx(sliding(0.2), rel=0.08)
    assert abs(simulation.positions("held")[:, 0].mean()) < 0.005


@SOLVERS
def test_keyed_friction_lets_a_body_go(solver):
    mesh = lying("cloth").mesh
    keys = Keys([(6, painted(mesh, 1)), (7, painted(mesh, 0))])
    world = {"ground": True, "gravity": TILTED, "air_density": 0}
    simulation = start(lying("cloth", friction_weights=keys), solver=solver, **world)
    assert abs(run(simulation, 5)[:, 0].mean()) < 0.003
    assert acceleration(simulation) == pytest.approx(sliding(0), rel=0.05)


@SOLVERS
def test_painted_pressure_is_a_share_of_the_pressure(solver):
    mesh = ball(0.2, 8)

    def swelling(pressure, **settings):
        skin = {"young": 1e6, "poisson": 0, "thickness": 0.001, "damping": 20}
        it = body("cloth", mesh, pressure=pressure, **skin, **settings)
        x = run(start(it, solver=solver, gravity=(0, 0, 0)), 24)
        return np.linalg.norm(x - x.mean(axis=0), axis=1).mean() / 0.2 - 1

    quarter = swelling(800, pressure_weights=painted(mesh, 0.25))
    assert quarter == pytest.approx(swelling(200), rel=0.03) and quarter > 0.015


@SOLVERS
def test_only_the_painted_pocket_swells(solver):
    mesh = sheet((0.8, 0.4), (16, 8))
    seams = where(mesh, lambda x, y, z: (abs(y) > 0.19) | (abs(abs(x) - 0.2) > 0.19))
    weights = painted(mesh, mesh.vertices[:, 0] > 0)
    it = body("cloth", mesh, pins=seams, pressure=100, pressure_weights=weights, young=1e6)
    heights = run(start(it, solver=solver, gravity=(0, 0, 0)), 24)[:, 2]
    assert heights[mesh.vertices[:, 0] > 0].max() > 0.03
    assert abs(heights[mesh.vertices[:, 0] < 0]).max() < 0.01


def test_sealed_air_cannot_be_painted():
    with pytest.raises(pliant.InputError, match=r'"it".*sealed.*pressure_weights'):
        body("cloth", ball(0.2, 4), sealed=True, pressure_weights=[(0, 1)])


@SOLVERS
@pytest.mark.parametrize("kind", ["cloth", "rod", "cage"])
def test_a_body_falls_freely_to_its_greatest_distance_and_stays_there(solver, kind):
    it = body(kind, max_distance=0.1)
    simulation = start(it, solver=solver, air_density=0)
    first = simulation.positions("it")
    drops = [(first - run(simulation, 1))[:, 2].mean() for _ in range(24)]
    assert drops[2] == pytest.approx(G / 2 * (3 / 24) ** 2, rel=0.05)
    assert max(drops) < 0.101 and drops[-6:] == pytest.approx([0.1] * 6, abs=0.001)


def cape(**settings):
    """It hangs from a bar that is jerked aside and back."""
    mesh = Mesh(*shapes.sheet((0.5, 0.8), (10, 16)))
    path = Keys([(1, (0, 0, 0)), (8, (0, 1, 0)), (14, (0, 0, 0))])
    held = {"pins": where(mesh, lambda x, y, z: y > 0.39), "pins_follow": True}
    shares = 0.5 - mesh.vertices[:, 1] / 0.8
    if settings:
        settings["distance_weights"] = painted(mesh, shares)
    return body("cloth", mesh, rotation=(90, 0, 0), location=path, **held, **settings), shares


def lags(it, frames=20, **world):
    simulation = start(it, **world)
    first, found = simulation.positions("it"), []
    for _ in range(frames):
        x = run(simulation, 1)
        found.append(np.linalg.norm(x - first - (x - first)[it.pins[0]], axis=1))
    return np.array(found)


@SOLVERS
def test_a_cape_keeps_within_its_painted_distances(solver):
    it, shares = cape(max_distance=0.15)
    found = lags(it, solver=solver).max(axis=0)
    assert (found < 0.15 * shares + 0.003).all() and found.max() > 0.14
    assert lags(cape()[0], solver=solver).max() > 0.4


@pytest.mark.filterwarnings("ignore:.*which is software")
def test_a_gpu_heeds_distances_and_painted_friction():
    gpu_or_skip()
    it, shares = cape(max_distance=0.15)
    found = lags(it, 8, solver="live", device="gpu").max(axis=0)
    assert (found < 0.15 * shares + 0.003).all() and found.max() > 0.14
    world = {"ground": True, "ground_friction": 1, "gravity": TILTED, "air_density": 0}
    simulation = start(lying("cloth", share=0.09), solver="live", device="gpu", **world)
    assert acceleration(simulation) == pytest.approx(sliding(0.3), rel=0.08)
