"""How a collider is cut into triangles must not change how things slide, roll or strike."""

import numpy as np
import pytest

from pliant import Keys
from pliant.solvers.final import time_step
from tests.final_scenes import body, run, sheet, start
from tests.scenes import G, ball


@pytest.mark.parametrize("kind", ["cloth", "solid", "cage", "rigid"])
@pytest.mark.parametrize(
    ("divisions", "friction"), [((96, 16), 0.2), ((90, 13), 0.2), ((40, 9), 0.4), ((200, 30), 0.3)]
)
def test_a_fast_slide_slows_by_its_friction_alone(kind, divisions, friction):
    mesh, height = sheet((6, 1), divisions), 0.0015 if kind == "cloth" else 0.101
    floor = body("collider", mesh, "floor", friction=friction, deform=Keys([(1, mesh.vertices)]))
    it = body(kind, location=(-2.5, 0, height), velocity=(4, 0, 0), friction=friction, young=1e6)
    simulation = start(it, floor, air_density=0)
    before, after = (run(simulation, frames)[:, 0].mean() for frames in (11, 1))
    assert 4 - 24 * (after - before) == pytest.approx(friction * G * 11.5 / 24, rel=0.08)


@pytest.mark.parametrize("deforms", [False, True])
def test_a_ball_rolls_down_a_finely_cut_slope_without_hopping(deforms):
    mesh, angle = sheet((2, 0.3), (100, 25)), np.radians(20)
    moved = {"deform": Keys([(1, mesh.vertices)])} if deforms else {}
    it = body("rigid", ball(0.06, 6), location=(-0.9, 0.003, 0.061))
    gravity = G * np.sin(angle), 0, -G * np.cos(angle)
    simulation = start(it, body("collider", mesh, "slope", friction=0.5, **moved), gravity=gravity)
    x = np.array([run(simulation, 1).mean(axis=0) for _ in range(24)])[3:]
    assert 24**2 * np.diff(x[:, 0], 2).mean() == pytest.approx(5 / 7 * gravity[0], rel=0.03)
    assert np.ptp(x[:, 2]) < 0.002


@pytest.mark.parametrize("lead", [1.2, 1.4, 1.6, 1.8])
@pytest.mark.parametrize("speed", [20, 40])
def test_a_fast_ball_stops_at_a_finely_cut_sphere_and_a_bystander_flies_on(speed, lead):
    it = body("rigid", ball(0.03, 4), location=(0, -speed / 24 * lead, 0), velocity=(0, speed, 0))
    other = body("rigid", name="other", location=(0, 0, 1.2), velocity=(0.5, 0, 0))
    simulation = start(it, other, body("collider", ball(0.08, 16), "sphere"), gravity=(0, 0, 0))
    run(simulation, 2)
    assert any({"it", "other"} <= set(record.bodies) for record in simulation.solver.records)
    before, after = (run(simulation, 1).mean(axis=0) for _ in range(2))
    assert 24 * np.linalg.norm(after - before) < 0.25 * speed
    velocities = simulation.state().velocities[simulation.model.body("other").nodes]
    assert velocities.mean(axis=0) == pytest.approx((0.5, 0, 0), abs=1e-3)


def test_energy_is_taken_back_from_what_is_pushed_and_not_from_a_bystander(monkeypatch):
    guarded = time_step.guarded
    monkeypatch.setattr(time_step, "guarded", lambda *given: guarded(*given[:2], 1e6))
    it = body("rigid", location=(0, 0, 0.101), velocity=(2, 0, 0))
    other = body("rigid", name="other", location=(0, 0, 0.35), velocity=(1, 0, 0))
    simulation = start(it, other, ground=True)
    run(simulation, 1)
    assert all(len(record.bodies) == 2 for record in simulation.solver.records)
    speeds = [simulation.state().velocities[b.nodes, 0].mean() for b in simulation.model.bodies]
    assert speeds == pytest.approx([0, 1], abs=0.01)
