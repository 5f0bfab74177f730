"""Final against closed-form answers, at the default accuracy."""

import numpy as np
import pytest

import pliant
from pliant import Mesh
from pliant.geometry import shapes
from pliant.geometry.measures import tet_volumes
from tests.final_scenes import (
    ELASTICA,
    KINDS,
    block,
    body,
    cantilever,
    run,
    slope,
    start,
    where,
)
from tests.scenes import VACUUM, WEIGHTLESS, G, ball, box


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(("far", "damping"), [(0, 0), (1000, 200)])
def test_free_fall(kind, far, damping):
    it = body(kind, location=(far, far, far), rotation=(20, 30, 0), damping=damping)
    simulation = start(it, **VACUUM)
    before, drop = simulation.positions("it"), G / 2
    assert run(simulation, 24) - before == pytest.approx(
        np.tile([0, 0, -drop], (len(before), 1)), abs=1e-6 * drop
    )


@pytest.mark.parametrize("cells", [10, 20])
@pytest.mark.parametrize("caged", [False, True])
@pytest.mark.parametrize("hanging", [False, True])
def test_column_and_hanging_bar(cells, caged, hanging):
    size, young = (0.2, 0.2, 1), 1e6
    mesh = box(size) if caged else block(size, (cells // 5, cells // 5, cells))
    top, bottom = where(mesh, lambda x, y, z: z > 0.49), where(mesh, lambda x, y, z: z < -0.49)
    bar = body(
        "solid",
        mesh,
        young=young,
        poisson=0,
        air_drag=50,
        resolution=1 / cells,
        location=(0, 0, 0.5),
        pins=top if hanging else (),
    )
    z = run(start(bar, ground=not hanging), 24)[:, 2]
    change = z[top].mean() - z[bottom].mean() - 1
    assert change == pytest.approx((1 if hanging else -1) * 1000 * G / (2 * young), rel=0.02)


def _beam(across, **world):
    mesh = block((1, 0.125, 0.125), (8 * across, across, across))
    beam = body(
        "solid", mesh, young=1e7, poisson=0, damping=0, pins=where(mesh, lambda x, y, z: x < -0.499)
    )
    return start(beam, **world), where(mesh, lambda x, y, z: x > 0.499)


def test_solid_cantilever_converges():
    """Linear tets are too stiff in bending, by an error that goes with their size squared."""
    area, moment = 0.125**2, 0.125**4 / 12
    exact, drops = 1000 * area * 0.1 / (8 * 1e7 * moment), []
    for across in (2, 4, 8):
        simulation, tip = _beam(
            across, gravity=(0, 0, -0.1), quasistatic=True, accuracy="converged"
        )
        drops.append(-run(simulation, 1)[tip, 2].mean() / exact)
    assert drops[0] < drops[1] < drops[2] < 1
    assert drops[2] + (drops[2] - drops[1]) / 3 == pytest.approx(1, rel=0.02)


@pytest.mark.parametrize("kind", ["rod", "cloth"])
@pytest.mark.parametrize("load", ELASTICA)
@pytest.mark.parametrize("quasistatic", [False, True])
def test_heavycantilever(kind, load, quasistatic):
    simulation, tip = cantilever(kind, load, 40, world={"quasistatic": quasistatic}, damping=8)
    reach, _, height = run(simulation, 1 if quasistatic else 96)[tip].mean(axis=0)
    assert -height / reach == pytest.approx(ELASTICA[load], rel=0.02)


@pytest.mark.parametrize("kind", ["rod", "cloth"])
def test_light_cantilever_drop_and_frequency(kind):
    load = 0.1
    simulation, tip = cantilever(kind, load, 30, world={"substeps": 40}, damping=0)
    heights = np.array([run(simulation, 1)[tip, 2].mean() for _ in range(14)])
    # It swings about its resting drop. Sampled once a frame, such a swing obeys a recurrence.
    rows = np.column_stack([heights[1:-1], heights[:-2], np.ones(len(heights) - 2)])
    a, b, c = np.linalg.lstsq(rows, heights[2:], rcond=None)[0]
    assert -c / (1 - a - b) == pytest.approx(load / 8, rel=0.02)
    assert 24 * np.arccos(a / (2 * np.sqrt(-b))) == pytest.approx(
        3.5160 * np.sqrt(G / load), rel=0.02
    )


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("floor", ["ground", "mesh"])
@pytest.mark.parametrize("friction", [0.49, 0.51])
def testslope(kind, floor, friction):
    simulation, along = slope(kind, friction, floor)
    places = [(run(simulation, 24) @ along).mean() for _ in range(3)]
    if friction > 0.5:
        assert abs(places[2] - places[1]) < 1e-5
    else:
        assert places[2] - 2 * places[1] + places[0] == pytest.approx(0.0877, rel=0.02)


@pytest.mark.parametrize("kind", KINDS)
def test_no_friction_means_none(kind):
    slider = body(kind, friction=0, velocity=(2, 0, 0), location=(0, 0, 0.11), young=1e6)
    assert run(start(slider, ground=True, **VACUUM), 24)[:, 0].mean() == pytest.approx(2, rel=2e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_spinning_body_keeps_its_momentum(kind):
    simulation = start(body(kind, young=1e6), **WEIGHTLESS, **VACUUM)
    x, masses, drift = (
        simulation.state().positions,
        simulation.model.masses,
        np.array([0.3, -0.2, 0.1]),
    )
    centre = masses @ x / masses.sum()
    simulation.restore(pliant.State(1, x, drift + np.cross([1, 0.5, 3], x - centre)))
    run(simulation, 48)
    state = simulation.state()
    assert masses @ state.velocities / masses.sum() == pytest.approx(drift, abs=1e-4)
    assert masses @ state.positions / masses.sum() == pytest.approx(centre + 2 * drift, abs=1e-4)
    assert np.linalg.norm(state.velocities - drift, axis=1).max() > 0.2


@pytest.mark.parametrize("turn", [0, 4, 6, 7])
def test_colliding_bodies_keep_their_momentum(turn):
    placed = {"rotation": (10 + turn, 20, 30 - 2 * turn), "location": (-0.5, 0.1, 0)}
    first = body("rigid", name="a", velocity=(3, 0, 0), **placed)
    simulation = start(first, body("solid"), **WEIGHTLESS)
    before = simulation.model.masses @ simulation.state().velocities
    assert run(simulation, 12)[:, 0].mean() > 0.3
    assert simulation.model.masses @ simulation.state().velocities == pytest.approx(
        before, abs=0.005 * before[0]
    )


@pytest.mark.parametrize("scrambled", [False, True])
def test_solid_recovers_its_shape(scrambled):
    jelly = body("cage", ball(0.3, 4), young=1e5, damping=5, self_contact=False)
    simulation = start(jelly, **WEIGHTLESS)
    x = simulation.state().positions
    x = np.random.default_rng(0).uniform(-0.3, 0.3, x.shape) if scrambled else x * [1, 1, 0]
    simulation.restore(pliant.State(1, x, 0 * x))
    points = run(simulation, 48)
    assert np.linalg.norm(points - points.mean(axis=0), axis=1) == pytest.approx(0.3, rel=0.02)


def test_rigid_ball_rolls_at_five_sevenths():
    angle = np.radians(15)
    mesh, gravity = Mesh(*shapes.ball(0.5, 24)), (G * np.sin(angle), 0, -G * np.cos(angle))
    simulation = start(
        body("rigid", mesh, location=(0, 0, 0.5)), ground=True, gravity=gravity, substeps=8
    )
    places = [run(simulation, 4)[:, 0].mean() for _ in range(3)]
    assert (places[2] - 2 * places[1] + places[0]) * 36 == pytest.approx(
        5 / 7 * gravity[0], rel=0.04
    )


@pytest.mark.parametrize("held", ["by the ground", "by pins"])
def test_live_and_final_settle_alike(held):
    """Without friction, since where a base comes to stick depends on how it got there."""
    mesh, settled = box((0.6, 0.5, 0.6), (6, 5, 6)), []
    pins = where(mesh, lambda x, y, z: (x < -0.299) & (held == "by pins"))
    settings = {
        "damping": 8,
        "air_drag": 4,
        "friction": 0,
        "location": (0, 0, 0.3),
        "resolution": 0.075,
    }
    for solver in ("live", "final"):
        jelly = body("cage", mesh, young=2e5 if len(pins) else 5e4, pins=pins, **settings)
        simulation = pliant.Simulation(
            pliant.Scene(bodies=[jelly], ground=not len(pins), solver=solver)
        )
        settled.append(simulation.positions("it") - run(simulation, 36))
    largest = np.linalg.norm(settled[1], axis=1).max()
    assert np.linalg.norm(settled[0] - settled[1], axis=1).max() < 0.1 * largest


@pytest.mark.parametrize("meshed", ["cage", "tets"])
@pytest.mark.parametrize("poisson", [0.49, 0.499])
def test_a_rubber_beam_does_not_lock(meshed, poisson):
    size = (0.3, 0.05, 0.05)
    mesh = box(size) if meshed == "cage" else block(size, (18, 3, 3))
    root, tip = where(mesh, lambda x, y, z: x < -0.149), where(mesh, lambda x, y, z: x > 0.149)

    def drop(ratio):
        beam = body("solid", mesh, young=1e7, poisson=ratio, resolution=0.0125, pins=root)
        return -run(start(beam, quasistatic=True), 1)[tip, 2].mean()

    assert 0.82 < drop(poisson) / drop(0.3) < 1


def test_a_patch_keeps_the_bulk_modulus():
    mesh, young, poisson = block((0.2, 0.2, 1), (2, 2, 10)), 1e6, 0.48
    top = where(mesh, lambda x, y, z: z > 0.49)
    bar = body("solid", mesh, young=young, poisson=poisson, pins=top)
    x = run(start(bar, quasistatic=True, accuracy="converged"), 1)
    lower = mesh.vertices[mesh.tets, 2].max(axis=1) < 0.01
    before, after = (tet_volumes(each, mesh.tets)[lower].sum() for each in (mesh.vertices, x))
    assert after / before - 1 == pytest.approx((1 - 2 * poisson) * 1000 * G / 4 / young, rel=0.05)
