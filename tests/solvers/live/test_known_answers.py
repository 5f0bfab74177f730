"""Live against closed-form mechanics. Elastic answers must hold to 8%."""

from functools import cache

import numpy as np
import pytest

import pliant
from tests.scenes import GROUND, WEIGHTLESS, G, ball, box, run, simulation, track, volume_ratio

TOLERANCE = 0.08


@pytest.mark.parametrize(
    "settings",
    [{}, {"location": (1000, -1000, 1000)}, {"damping": 1e4}, {"scale": 1e-2, "young": 5}],
    ids=["plain", "far away", "damped", "tiny"],
)
def test_free_fall(settings):
    falling = simulation(ball(), {"substeps": 10}, resolution=0.2, **settings)
    start = falling.positions("jelly")
    for frames in (1, 48, 240):
        moved = run(falling, frames + 1 - falling.frame) - start
        steps = 10 * frames
        drop = G * steps * (steps + 1) / 2 / 240**2
        assert abs(moved - (0, 0, -drop)).max() < 1e-3 * drop


@cache
def length_change(hanging, width, resolution):
    """Of a bar 1 m long under its own weight, over rho g L^2 / (2 E)."""
    mesh = box((width, 0.2, 1))
    top = mesh.vertices[:, 2] > 0
    world, pins = (None, np.flatnonzero(top)) if hanging else (GROUND, ())
    material = {"young": 1e6, "poisson": 0, "damping": 30, "resolution": resolution}
    z = run(simulation(mesh, world, location=(0, 0, 0.5), pins=pins, **material), 48)[:, 2]
    return (z[top].mean() - z[~top].mean() - 1) * (1 if hanging else -1) / (1000 * G / 2e6)


@pytest.mark.parametrize("resolution", [0.1, 0.05])
@pytest.mark.parametrize("width", [0.2, 0.23], ids=["full cells", "part-filled cells"])
@pytest.mark.parametrize("hanging", [False, True], ids=["column", "hanging"])
def test_bar_under_its_own_weight(hanging, width, resolution):
    assert length_change(hanging, width, resolution) == pytest.approx(1, abs=TOLERANCE)


@cache
def cantilever(cells_across, poisson=0.0):
    """The tip's drop and the first frequency, each over Euler-Bernoulli's."""
    side, young, gravity, fps = 0.125, 1e7, 1.0, 96
    mesh, weight, rigidity = box((1, side, side)), 1000 * side**2, young * side**4 / 12
    root = mesh.vertices[:, 0] < 0
    beam = simulation(
        mesh,
        {"gravity": (0, 0, -gravity), "fps": fps, "substep_budget": 1000},
        young=young,
        poisson=poisson,
        resolution=side / cells_across,
        damping=pliant.Keys([(fps, 0), (fps + 1, 25)]),
        pins=np.flatnonzero(root),
    )
    drops = -track(beam, 2 * fps)[:, ~root, 2].mean(axis=1)
    swing = drops[: fps - 1] - drops[-1]
    before = np.flatnonzero(swing[:-1] * swing[1:] < 0)
    crossings = (before + swing[before] / (swing[before] - swing[before + 1])) / fps
    frequency = 2 * np.pi / (crossings[2] - crossings[0])
    exact = weight * gravity / (8 * rigidity), 3.5160 * np.sqrt(rigidity / weight)
    return drops[-1] / exact[0], frequency / exact[1]


@pytest.mark.parametrize("poisson", [0.0, 0.3, 0.45])
def test_light_cantilever(poisson):
    assert cantilever(8, poisson) == pytest.approx((1, 1), abs=TOLERANCE)


def test_cantilever_error_shrinks_under_refinement():
    errors = abs(np.array([cantilever(cells, 0.0) for cells in (2, 4, 8)]) - 1)
    assert (errors[1:] < 0.6 * errors[:-1]).all()


@cache
def on_slope(ground_friction, friction, turn=0):
    """A slab's travel in its fourth second and its acceleration, on a slope of tangent 0.5."""
    gravity = G * np.array([1, 0, -2]) / np.sqrt(5)
    slab = simulation(
        box((0.4, 0.37, 0.1)),
        {"ground": True, "ground_friction": ground_friction, "gravity": gravity},
        location=(0, 0, 0.05),
        rotation=(0, 0, turn),
        young=1e6,
        friction=friction,
        resolution=0.05,
    )
    x = [run(slab, 24)[:, 0].mean() for _ in range(4)]
    return x[3] - x[2], x[3] - 2 * x[2] + x[1]


@pytest.mark.parametrize("turn", [0, 30])
def test_slope_holds_without_creep(turn):
    assert abs(on_slope(0.55, 0.55, turn)[0]) < 1e-5


@pytest.mark.parametrize(
    ("ground", "body", "turn"), [(0.45, 0.45, 0), (0.45, 0.45, 30), (0.9, 0.1, 0), (0, 1, 0)]
)
def test_slope_slides_by_coulombs_law(ground, body, turn):
    exact = G * (1 - 2 * np.sqrt(ground * body)) / np.sqrt(5)
    assert on_slope(ground, body, turn)[1] == pytest.approx(exact, rel=TOLERANCE)


@cache
def spin_losses(rate, damping):
    """Over 10 s: the centre's drift in metres, and the change in angular momentum as a share."""
    spinning = simulation(
        box((1, 0.6, 0.4)), WEIGHTLESS, young=1e5, damping=damping, resolution=0.1
    )
    x, masses = spinning.state().positions, spinning.model.masses
    v = np.cross(rate * np.array([0.3, 0.2, 1]), x)
    spinning.restore(pliant.State(1, x, v))
    run(spinning, 240)
    end = spinning.state()
    before, after = masses @ np.cross(x, v), masses @ np.cross(end.positions, end.velocities)
    drift = np.linalg.norm(masses @ end.positions) / masses.sum()
    return drift, np.linalg.norm(after - before) / np.linalg.norm(before)


@pytest.mark.parametrize(("rate", "damping"), [(3, 0), (10, 0), (10, 5), (3, 1e4)])
def test_spin_keeps_its_momentum(rate, damping):
    drift, loss = spin_losses(rate, damping)
    assert drift < 1e-3
    assert loss < 0.01


@pytest.mark.parametrize("poisson", [0, 0.3, 0.45])
@pytest.mark.parametrize("abuse", ["flattened", "scrambled", "shrunk to a speck"])
def test_shape_recovers(abuse, poisson):
    mesh = ball()
    jelly = simulation(mesh, WEIGHTLESS, young=1e5, poisson=poisson, damping=5, resolution=0.1)
    x = jelly.state().positions
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, x.shape)
    x = {"flattened": x * (1, 1, 0), "scrambled": noise}.get(abuse, 1e-3 * noise)
    jelly.restore(pliant.State(1, x, 0 * x))
    end = run(jelly, 120)
    assert np.linalg.norm(end - end.mean(axis=0), axis=1) == pytest.approx(0.5, rel=0.01)
    assert volume_ratio(end, mesh) == pytest.approx(1, abs=0.01)


@pytest.mark.parametrize("poisson", [0.0, 0.25, 0.45])
def test_a_stretched_bar_narrows_by_its_poisson_ratio(poisson):
    mesh = box((0.2, 0.2, 1), (1, 1, 2))
    top, middle = mesh.vertices[:, 2] > 0.1, mesh.vertices[:, 2] == 0
    material = {"young": 1e6, "poisson": poisson, "damping": 30, "resolution": 0.05}
    # Forgetting half the stored pressure leaves a bias that falls as substeps are added.
    for substeps, bias in ((0, 0.03), (160, 0.005)):
        end = run(
            simulation(mesh, {"substeps": substeps}, pins=np.flatnonzero(top), **material), 48
        )
        narrowing = 1 - np.ptp(end[middle, :2], axis=0).mean() / 0.2
        assert narrowing / (1000 * G * 0.5 / 1e6) == pytest.approx(poisson, abs=bias)


@pytest.mark.parametrize("world", [None, GROUND], ids=["hanging", "standing"])
def test_air_drag_changes_no_resting_shape(world):
    def height(**calming):
        pins = () if world else (1, 3, 5, 7)
        cube = simulation(
            box(), world, location=(0, 0, 0.5), pins=pins, young=2e5, resolution=0.25, **calming
        )
        return np.ptp(run(cube, 96)[:, 2]) - 1

    assert height(air_drag=50) == pytest.approx(height(air_drag=5, damping=5), rel=TOLERANCE)


def test_air_drag_gives_a_terminal_speed():
    z = track(simulation(resolution=0.5, air_drag=4), 72)[:, 0, 2]
    assert (z[-2] - z[-1]) * 24 == pytest.approx(G / 4, rel=1e-3)


def test_damping_is_a_rate():
    """Damping c on velocity makes a vibration's energy fall as exp(-c t)."""

    def energy(damping):
        world = {"gravity": (0, 0, 0), "substeps": 100}
        bar = simulation(box((1, 0.2, 0.2)), world, poisson=0, damping=damping, resolution=0.1)
        x = bar.state().positions
        bar.restore(pliant.State(1, x, 0.01 * np.sin(np.pi * x) * (1, 0, 0)))
        length = np.ptp(track(bar, 48)[24:, :, 0], axis=1) - 1
        return np.mean(length**2 * np.exp(damping * np.arange(25, 49) / 24))

    assert energy(2) == pytest.approx(energy(0), rel=TOLERANCE)
