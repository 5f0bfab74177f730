"""A frame that gains energy or stretches needlessly is done again, and is never shown."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import Recipe
from tests.final_scenes import body, live, run, sheet
from tests.scenes import ball, box
from tests.solvers.live.gpu.scenes import gpu_or_skip


def sabotaged(simulation, speed, below):
    """From now on, a frame of fewer substeps than this starts with its nodes flung apart."""
    backend, step = simulation.solver.backend, simulation.solver.backend.run

    def faulty(group):
        if group.substeps < below:
            motion = group.layout.motion[:, :3]
            motion += speed * np.random.default_rng(0).normal(size=motion.shape) * group.substeps**2
        step(group)

    backend.run = faulty
    return simulation


def falling(kind, **world):
    return live(body(kind, location=(0, 0, 5)), body("collider", name="far"), **world)


@pytest.mark.parametrize("speed", [0.1, np.nan])
@pytest.mark.parametrize("kind", ["cage", "cloth"])
def test_a_blown_frame_is_done_again_more_finely(kind, speed):
    simulation = falling(kind)
    before = run(simulation, 2)
    taken = simulation.solver.effective(pliant.Inputs.at(simulation.scene, 3))[0]["substeps"]
    moved = run(sabotaged(simulation, speed * 400 / taken**2, taken + 1), 1) - before
    assert simulation.solver.redone == 1
    assert np.ptp(moved, axis=0).max() < 1e-5 and -moved[0, 2] == pytest.approx(0.045, abs=0.005)


def test_a_first_frame_that_takes_a_sticky_hold_can_be_done_again():
    ceiling = body("collider", box((1, 1, 0.1)), "ceiling", location=(0, 0, 0.151), sticky=True)
    simulation = live(body("cage"), ceiling)
    end = run(sabotaged(simulation, np.nan, 1 + first_substeps(simulation.scene)), 1)
    assert simulation.solver.redone == 1 and end[:, 2].max() > 0.099


def first_substeps(scene):
    simulation = pliant.Simulation(scene)
    simulation.step()
    return simulation.solver.effective(pliant.Inputs.at(scene, 2))[0]["substeps"]


def test_a_frame_that_no_substeps_mend_is_not_shown():
    simulation = falling("cage")
    before = run(simulation, 2)
    with pytest.raises(pliant.SolveError, match="blew up on frame 4"):
        sabotaged(simulation, np.nan, np.inf).step()
    assert np.array_equal(simulation.positions("it"), before)


def test_a_spring_that_is_let_go_is_believed():
    simulation = live(body("cage", young=1e4, damping=0), gravity=(0, 0, 0))
    state = simulation.state()
    simulation.restore(replace(state, positions=state.positions * (1, 1, 0.4)))
    assert max(np.ptp(run(simulation, 1)[:, 2]) for _ in range(24)) > 0.19
    assert simulation.solver.redone <= 4


def catching(**world):
    cloth = Recipe.named("denim").body(name="it", mesh=sheet((1, 1), (12, 12)), pins=[0, 12])
    thrown = replace(cloth, rotation=(0, 90, 0), velocity=(0, 0, 12), self_contact=False)
    return pliant.Simulation(pliant.Scene(bodies=[thrown], **world), warn=False)


def test_a_sudden_load_is_met_at_once_and_repeats_from_a_state():
    simulation = catching()
    run(simulation, 1)
    state, end = simulation.state(), run(simulation, 5)
    assert simulation.solver.redone and not simulation.messages
    again = catching()
    again.restore(state)
    assert np.array_equal(run(again, 5), end)


def test_a_budget_is_obeyed_and_the_cure_that_is_named_works():
    tight = catching(substep_budget=40)
    run(tight, 4)
    assert tight.solver.effective(pliant.Inputs.at(tight.scene, 5))[0]["substeps"] == 40
    cure = tight.messages[0].split("raise Substep Budget to ")[1].split(", ")[0]
    cured = catching(substep_budget=int(cure.replace(",", "")))
    run(cured, 4)
    assert not cured.messages


@pytest.mark.filterwarnings("ignore:.*which is software")
def test_a_gpu_undoes_a_frame_as_the_cpu_does():
    gpu_or_skip()
    ends = []
    for device in ("cpu", "gpu"):
        simulation = live(body("cage", young=1e4, damping=0), gravity=(0, 0, 0), device=device)
        state = simulation.state()
        simulation.restore(replace(state, positions=state.positions * (1, 1, 0.4)))
        ends.append(run(simulation, 1))
        assert simulation.solver.redone
    assert ends[1] == pytest.approx(ends[0], abs=1e-4)


def test_a_crossing_that_lasts_is_told_of():
    lift = pliant.Keys([(1, (0, 0, -0.3)), (5, (0, 0, 0))])
    pinned = body("cloth", sheet((0.4, 0.4), (8, 8)), pins=range(0, 81, 2))
    simulation = live(pinned, body("collider", ball(0.15, 6), "ball", location=lift))
    with pytest.warns(pliant.PliantWarning) as caught:
        run(simulation, 12)
    assert any("lets it pass through a surface from frame" in str(each.message) for each in caught)
