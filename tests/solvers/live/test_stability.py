import numpy as np
import pytest

import pliant
from pliant.compute import team
from pliant.solvers.live.substep_demand import useful_threads
from tests.scenes import GROUND, ball, data_file, run, scene, simulation, track, volume_ratio


def test_the_thread_count_changes_no_bit(monkeypatch):
    monkeypatch.setattr(team, "_CROWDED_SHARE", np.inf)  # A busy machine must not go solo.
    impact = scene(ball(), GROUND, location=(0, 0, 0.5), velocity=(1, 0, -1), resolution=0.04)
    ends = []
    for threads in (1, 2, 3, 5):
        live = pliant.Simulation(impact, threads=threads)
        assert useful_threads(len(live.model.bodies[0].cage.cells)) >= threads
        ends.append(run(live, 3).tobytes())
    assert len(set(ends)) == 1


@pytest.mark.parametrize("poisson", [0, 0.45, 0.499])
def test_a_thousand_times_too_stiff_warns_and_stays_sane(poisson):
    mesh, world = ball(), {"ground": True, "substeps": 10}
    stiffest = 2 * (1 + poisson) * 1000 * (0.5 * 0.1 * 240) ** 2
    material = {"young": 1000 * stiffest, "poisson": poisson, "damping": 5, "resolution": 0.1}
    with pytest.warns(pliant.PliantWarning, match="jelly 1,000x softer.* Substeps to 317"):
        live = simulation(mesh, world, location=(0, 0, 1), **material)
    frames = track(live, 300)
    assert frames[:, :, 2].max() < 1.5
    assert abs(frames[-1] - frames[-2]).max() * 24 < 0.3  # It landed at 3 m/s.
    assert volume_ratio(frames[-1], mesh) == pytest.approx(1, abs=0.03)


def test_the_substeps_that_the_warning_asks_for_end_it():
    stiff = {"young": 1e7, "resolution": 0.25}
    with pytest.warns(pliant.PliantWarning, match="raise Substep Budget to 20,"):
        simulation(world={"substep_budget": 18}, **stiff)
    assert simulation(world={"substep_budget": 20}, **stiff).messages == []


@pytest.mark.parametrize("poisson", [0, 0.3, 0.499])
@pytest.mark.parametrize("speed", [10, 50, 150])
def test_a_violent_impact_is_survived(speed, poisson):
    mesh = ball()
    material = {"young": 1e5, "poisson": poisson, "damping": 3, "resolution": 0.1}
    material["air_drag"] = pliant.Keys([(48, 0), (49, 3)])  # Ends the bouncing, which is chaotic.
    live = simulation(mesh, GROUND, location=(0, 0, 1), velocity=(0, 0, -speed), **material)
    frames = track(live, 200)
    assert frames[:, :, 2].mean(axis=1).min() > -0.05  # Pancaked, but never a cell deep.
    assert frames[-1, :, 2].min() > -0.01
    assert np.ptp(frames[-1], axis=0) == pytest.approx(1, abs=0.2)
    assert volume_ratio(frames[-1], mesh) == pytest.approx(1, abs=0.1)


@pytest.mark.parametrize(
    ("name", "closed"),
    [
        ("spot", True),
        ("scorpion", True),
        ("suzanne", False),
        ("teapot", False),
        ("stanford_bunny_scan", False),
    ],
)
@pytest.mark.parametrize("as_modelled", [False, pytest.param(True, marks=pytest.mark.slow)])
def test_a_real_mesh_lands_on_its_surface_and_settles(name, closed, as_modelled):
    mesh = pliant.load_mesh(data_file(f"meshes/{name}.obj"))
    size = np.ptp(mesh.vertices, axis=0).max()
    scale = 1 if as_modelled else 1 / size  # They are modelled from 0.16 to 7.8 m long.
    height = scale * (0.3 * size - mesh.vertices[:, 1].min())
    live = simulation(mesh, GROUND, scale=scale, rotation=(90, 0, 0), location=(0, 0, height))
    masses, lowest, speeds = live.model.masses, [], []
    for _ in range(360):
        lowest.append(run(live, 1)[:, 2].min() / (scale * size))
        speeds.append(np.sqrt(masses @ (live.state().velocities ** 2).sum(axis=1) / masses.sum()))
    assert min(lowest) > -0.01  # The cage hangs up to 0.04 lower.
    assert abs(lowest[-1]) < 0.001
    assert np.mean(speeds[-24:]) < 0.05 * max(speeds)
    if closed:
        ratio = volume_ratio(live.positions("jelly") / scale, mesh)
        assert ratio == pytest.approx(1, abs=0.05)
