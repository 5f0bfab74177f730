"""Cloth, rods and rigid bodies in Live against closed-form answers."""

import numpy as np
import pytest

import pliant
from pliant import Hook, Keys, Mesh
from pliant.geometry import shapes
from tests.final_scenes import (
    ELASTICA,
    KINDS,
    body,
    cantilever,
    line,
    live,
    run,
    sheet,
    slope,
    straight,
    where,
)
from tests.scenes import VACUUM, WEIGHTLESS, G, box

AMPLE = {"solver": "live", "substep_budget": 10_000}


@pytest.mark.parametrize("kind", ["cloth", "rod", "rigid"])
@pytest.mark.parametrize(("far", "damping"), [(0, 0), (1000, 200)])
def test_free_fall(kind, far, damping):
    it = body(kind, location=(far, far, far), rotation=(20, 30, 0), damping=damping)
    simulation = live(it, substeps=20, **VACUUM)
    before, steps = simulation.positions("it"), 480
    drop = G * steps * (steps + 1) / 2 / 480**2
    assert abs(run(simulation, 24) - before - [0, 0, -drop]).max() < 1e-3 * drop


@pytest.mark.parametrize("kind", ["rod", "cloth"])
def test_hanging_bar(kind):
    mesh = straight(1, 21) if kind == "rod" else sheet((1, 0.2), (20, 4))
    top, bottom = where(mesh, lambda x, y, z: x < -0.499), where(mesh, lambda x, y, z: x > 0.499)
    bar = body(kind, mesh, young=1e6, poisson=0, pins=top, damping=20, rotation=(0, 90, 0))
    z = run(live(bar), 48)[:, 2]
    assert z[top].mean() - z[bottom].mean() - 1 == pytest.approx(1000 * G / 2e6, rel=0.08)


@pytest.mark.parametrize("kind", ["rod", "cloth"])
@pytest.mark.parametrize("load", ELASTICA)
def test_heavy_cantilever(kind, load):
    simulation, tip = cantilever(kind, load, 20, world=AMPLE, damping=8)
    reach, _, height = run(simulation, 72)[tip].mean(axis=0)
    assert -height / reach == pytest.approx(ELASTICA[load], rel=0.08)


@pytest.mark.parametrize("kind", ["rod", "cloth"])
def test_light_cantilever_drop_and_frequency(kind):
    load = 0.1
    simulation, tip = cantilever(kind, load, 20, world=AMPLE, damping=0)
    heights = np.array([run(simulation, 1)[tip, 2].mean() for _ in range(14)])
    rows = np.column_stack([heights[1:-1], heights[:-2], np.ones(len(heights) - 2)])
    a, b, c = np.linalg.lstsq(rows, heights[2:], rcond=None)[0]
    assert -c / (1 - a - b) == pytest.approx(load / 8, rel=0.08)
    frequency = 24 * np.arccos(a / (2 * np.sqrt(-b)))
    assert frequency == pytest.approx(3.5160 * np.sqrt(G / load), rel=0.08)


@pytest.mark.parametrize("kind", ["rod", "cloth"])
def test_too_few_substeps_are_named_with_their_cure(kind):
    world = {"solver": "live", "substep_budget": 64}
    with pytest.warns(pliant.PliantWarning, match=r"shows it \S+x softer.*bending") as caught:
        simulation, tip = cantilever(kind, 1, 20, world=world, damping=8, simplify=False)
    assert -run(simulation, 48)[tip, 2].mean() > 1.3 * ELASTICA[1]
    needed = int(str(caught[0].message).split("Substep Budget to ")[1].split(",")[0])
    world["substep_budget"] = needed
    simulation, tip = cantilever(kind, 1, 20, world=world, damping=8, simplify=False)
    reach, _, height = run(simulation, 48)[tip].mean(axis=0)
    assert -height / reach == pytest.approx(ELASTICA[1], rel=0.08)


def test_added_stretch_is_named_and_is_about_as_said():
    rope = body(
        "rod",
        straight(4, 201),
        young=1e9,
        bending_young=0,
        pins=[0],
        rotation=(0, 90, 0),
        damping=10,
    )
    simulation = live(rope, substeps=20)
    with pytest.warns(pliant.PliantWarning, match=r"lets it stretch up to (\d+)% more"):
        strains = np.linalg.norm(np.diff(run(simulation, 72), axis=0), axis=1) / 0.02 - 1
    said = int(simulation.messages[0].split("up to ")[1].split("%")[0]) / 100
    assert np.sort(strains)[-6:].mean() == pytest.approx(said, rel=0.1)
    cured = live(rope, substeps=int(simulation.messages[0].split("Substeps to ")[1].split(",")[0]))
    assert np.linalg.norm(np.diff(run(cured, 72), axis=0), axis=1).max() < 0.02 * 1.1


def test_a_soft_rigid_body_is_said_to_stay_rigid():
    with pytest.warns(pliant.PliantWarning, match="shows it wholly rigid"):
        live(body("rigid", rigidity=1e4))


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("floor", ["ground", "mesh"])
@pytest.mark.parametrize("friction", [0.45, 0.55])
def test_slope(kind, floor, friction):
    simulation, along = slope(kind, friction, floor, **AMPLE)
    places = [(run(simulation, 12) @ along).mean() for _ in range(4)]
    if friction > 0.5:
        assert abs(places[3] - places[1]) < 1e-4
    else:
        expected = G * (0.5 - friction) / np.hypot(1, 0.5)
        assert 4 * (places[3] - 2 * places[2] + places[1]) == pytest.approx(expected, rel=0.08)


@pytest.mark.parametrize("kind", KINDS)
def test_no_friction_means_none_across_a_mesh(kind):
    slider = body(kind, friction=0, velocity=(2, 0.3, 0), location=(-1, 0, 0.11))
    floor = body("collider", sheet((4, 2), (23, 9)), "floor")
    assert run(live(slider, floor, **VACUUM), 24)[:, 0].mean() == pytest.approx(1, abs=0.02)


@pytest.mark.parametrize("kind", ["cloth", "rod", "rigid"])
def test_a_free_spin_keeps_its_momenta(kind):
    simulation = live(body(kind, young=1e6), **WEIGHTLESS, **VACUUM)
    x, masses, drift = simulation.state().positions, simulation.model.masses, [0.3, -0.2, 0.1]

    def angular(state):
        arms = state.positions - masses @ state.positions / masses.sum()
        return masses @ np.cross(arms, state.velocities)

    centre = masses @ x / masses.sum()
    simulation.restore(pliant.State(1, x, drift + np.cross([2, 1, 6], x - centre)))
    before = angular(simulation.state())
    run(simulation, 240)
    state = simulation.state()
    assert masses @ state.velocities / masses.sum() == pytest.approx(drift, abs=1e-3)
    assert np.linalg.norm(angular(state) - before) < 0.01 * np.linalg.norm(before)


def test_a_tumbling_rigid_body_keeps_its_energy_and_shape():
    simulation = live(body("rigid"), **WEIGHTLESS)
    x, start = simulation.state().positions, simulation.positions("it")
    simulation.restore(pliant.State(1, x, v := np.cross([0.5, 12, 0.5], x)))
    end = run(simulation, 240)
    assert (simulation.state().velocities ** 2).sum() == pytest.approx((v**2).sum(), rel=1e-3)
    assert np.linalg.norm(end - end[0], axis=1) == pytest.approx(
        np.linalg.norm(start - start[0], axis=1)
    )


def test_a_rigid_ball_rolls_at_five_sevenths():
    gravity = (G * np.sin(np.radians(15)), 0, -G * np.cos(np.radians(15)))
    ball = body("rigid", Mesh(*shapes.ball(0.5, 24)), location=(0, 0, 0.5))
    simulation = live(ball, ground=True, gravity=gravity)
    places = [run(simulation, 4)[:, 0].mean() for _ in range(3)]
    assert (places[2] - 2 * places[1] + places[0]) * 36 == pytest.approx(
        5 / 7 * gravity[0], rel=0.08
    )


@pytest.mark.parametrize("kind", ["cloth", "rod"])
@pytest.mark.parametrize("scrambled", [False, True])
def test_a_crushed_sheet_or_rod_recovers(kind, scrambled):
    simulation = live(body(kind, young=1e6, damping=5, self_contact=False), **WEIGHTLESS)
    x = simulation.state().positions
    bad = np.random.default_rng(0).uniform(-0.3, 0.3, x.shape) if scrambled else x * [1e-3, 1, 1]
    simulation.restore(pliant.State(1, bad, 0 * x))
    mesh = simulation.scene.bodies[0].mesh
    edges = mesh.edges if kind == "rod" else mesh.triangles[:, :2]
    before, after = (
        np.linalg.norm(np.diff(p[edges], axis=1), axis=2) for p in (x, run(simulation, 72))
    )
    assert after == pytest.approx(before, rel=0.05)


def test_a_rod_keeps_its_bends_only_if_asked():
    angles = np.linspace(0, np.pi, 12)
    arch = line(0.2 * np.column_stack([np.cos(angles), np.sin(angles), 0 * angles]))
    spans = []
    for keep in (True, False):
        rod = body("rod", arch, young=1e7, radius=0.01, damping=10, keep_bends=keep)
        points = run(live(rod, **WEIGHTLESS), 48)
        spans.append(np.linalg.norm(points[0] - points[-1]))
    assert spans == pytest.approx([0.4, 0.2 * np.pi], rel=0.02)


@pytest.mark.parametrize("kind", ["cage", "cloth", "rod"])
def test_a_hook_carries_its_pins_and_the_body_follows(kind):
    mesh = {
        "cage": box((0.4, 0.3, 0.2), (4, 3, 2)),
        "cloth": sheet((0.4, 0.3)),
        "rod": straight(0.4, 9),
    }[kind]
    pins = where(mesh, lambda x, y, z: x < -0.149)
    hook = Hook(
        pins=pins,
        location=Keys([(1, (0, 0, 0)), (25, (0, 0, 1))]),
        rotation=Keys([(1, (0, 0, 0)), (25, (0, 0, 90))]),
    )
    it = body(kind, mesh, hooks=[hook], young=1e5, air_drag=3)
    simulation = live(it, **WEIGHTLESS)
    end, middle = run(simulation, 48), mesh.vertices[pins].mean(axis=0)
    turned = (mesh.vertices[pins] - middle) @ [[0, 1, 0], [-1, 0, 0], [0, 0, 1]]
    assert end[pins] == pytest.approx(middle + turned + [0, 0, 1], abs=1e-5)
    assert end[:, 2].min() > 0.55
