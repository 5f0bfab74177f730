"""Final's hardest scenes, and Final's answers, in Live."""

import dataclasses

import numpy as np
import pytest

import pliant
from benchmarks import agreement, scenes
from tests.final_scenes import body, crosses, final
from tests.scenes import data_file
from tests.solvers.final import hard_scenes


def frames(scene):
    simulation = pliant.Simulation(dataclasses.replace(scene, solver="live"), warn=False)
    for _ in scene.frames[1:]:
        simulation.step()
        yield simulation


@pytest.mark.parametrize(
    "case", ["spikes", "spike in a crack", "cube on the cliff", "cube on a cube"]
)
def test_erleben_landings_do_not_cross(case):
    assert not any(map(crosses, frames(hard_scenes.erleben(case))))


@pytest.mark.parametrize(
    ("case", "axis", "speed", "count"),
    [("spike along a crack", 1, -2, 24), ("cube off the cliff", 0, 1, 10)],
)
def test_erleben_slides_do_not_snag(case, axis, speed, count):
    speeds = []
    for simulation in frames(hard_scenes.erleben(case)):
        masses = simulation.model.masses
        speeds.append(masses @ simulation.state().velocities[:, axis] / masses.sum())
        assert not crosses(simulation)
    assert speeds[:count] == pytest.approx([speed] * count, rel=0.08)


def test_a_knot_pulled_tight_stays_tied():
    *_, simulation = frames(hard_scenes.knot())
    x = simulation.positions("it")
    far_along = np.linalg.norm(x[:, None] - x, axis=2)[np.triu_indices(len(x), 15)]
    assert 0.007 < far_along.min() < 0.011  # It touches itself, and is 8 mm thick.


@pytest.mark.parametrize("name", ["chair_model.obj", "featuretype.STL"])
def test_a_cloth_full_of_slivers_calms_down(name):
    mesh = pliant.load_mesh(data_file(f"meshes/{name}"))
    cloth = body("cloth", mesh, scale=1 / np.ptp(mesh.vertices), young=1e6, self_contact=False)
    *_, simulation = frames(final(cloth, ground=True, frame_end=37))
    masses, speeds = simulation.model.masses, simulation.state().velocities
    assert masses @ (speeds**2).sum(axis=1) / masses.sum() < 0.3**2


def test_a_hundred_cubes_come_to_rest_in_a_bowl():
    *_, simulation = frames(hard_scenes.cubes_in_a_bowl())
    assert not crosses(simulation)
    assert np.median(abs(simulation.state().velocities)) < 2e-3
    assert simulation.state().positions[:400, 2].min() > -0.6


def test_the_drape_neither_stretches_nor_stays_crossed():
    seen = [(scenes.stretch(s, "cloth"), crosses(s)) for s in frames(scenes.live_drape())]
    assert max(stretch for stretch, _ in seen) < 0.1
    assert sum(crossed for _, crossed in seen) <= 4


@pytest.mark.slow
@pytest.mark.parametrize("build", agreement.SCENES)
def test_live_and_final_settle_alike(build):
    apart, moved = agreement.distance(build())
    assert moved > 0.05 and apart < 0.1 * moved
