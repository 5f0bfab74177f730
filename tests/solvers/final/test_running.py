import dataclasses
import pickle

import numpy as np
import pytest

import pliant
from pliant import Hook, InputError, Keys, SolveError
from pliant.solvers.final import time_step
from tests.final_scenes import KINDS, block, body, final, run, sheet, start
from tests.scenes import G, box


def heap(first=1, size=1.0):
    """Every kind of body, touching within a few frames."""

    def keys(*shift):
        return Keys([(first, (0, 0, 0)), (first + 8, size * np.array(shift))])

    def at(height):
        return {"location": (0, 0, size * height), "scale": size}

    young = {"young": 1e6 * size**2}
    hook = Hook(pins=[0, 3], location=keys(0, 0, 0.02))
    return [
        body("collider", box((1, 1, 0.1)), "table", scale=size, location=keys(0.05, 0, 0)),
        body("cloth", None, "cloth", thickness=1e-3 * size, hooks=[hook], **at(0.06), **young),
        body("solid", block((0.2, 0.2, 0.1)), "solid", rotation=(3, 2, 10), **at(0.14), **young),
        body("rod", None, "rod", radius=0.005 * size, **at(0.22), **young),
        body("rigid", box((0.1,) * 3), "it", rigidity=1e9 * size**2, **at(0.29)),
    ]


def nodes_after(simulation, frames):
    run(simulation, frames)
    return np.concatenate([simulation.nodes(each.name) for each in heap()])


@pytest.fixture(scope="module")
def reference():
    return nodes_after(start(*heap()), 8)


def test_the_thread_count_changes_no_bit():
    bodies = (
        body("cloth", sheet((1, 1), (24, 24)), location=(0, 0, 0.21)),
        body("solid", block((0.4, 0.4, 0.2), (6, 6, 5)), "under", location=(0, 0, 0.101)),
    )
    scene = final(*bodies, ground=True)
    one, three = (run(pliant.Simulation(scene, threads=count), 3) for count in (1, 3))
    assert np.array_equal(one, three) and np.ptp(one[:, 2]) > 0.02


def test_a_restored_state_goes_on_bit_for_bit(reference):
    simulation = start(*heap())
    run(simulation, 5)
    state = pickle.loads(pickle.dumps(simulation.state()))
    run(simulation, 2)
    for restored in (simulation, start(*heap())):
        restored.restore(state)
        assert np.array_equal(nodes_after(restored, 3), reference)


@pytest.mark.parametrize("kind", [*KINDS, "collider"])
def test_a_body_100_m_away_changes_no_bit(reference, kind):
    far = body(kind, name="far", location=(100, 0, 0))
    assert np.array_equal(nodes_after(start(far, *heap()), 8), reference)


def test_a_distant_body_changes_no_bit_of_a_balance():
    near, far = (
        body("solid", name=name, location=(x, 0, 0.2)) for name, x in (("it", 0), ("far", 100))
    )
    world = {"quasistatic": True, "ground": True}
    far = dataclasses.replace(far, young=2e4)
    assert np.array_equal(run(start(near, far, **world), 2), run(start(near, **world), 2))


def test_a_shot_that_starts_at_frame_1001_moves_alike(reference):
    simulation = start(*heap(1001), frame_start=1001, frame_end=1010)
    assert np.array_equal(nodes_after(simulation, 8), reference)


def test_a_scene_in_millimetres_takes_as_many_iterations(reference):
    def iterations(size):
        simulation = start(*heap(1, size), gravity=(0, 0, -G * size), contact_distance=1e-3 * size)
        count = 0
        for _ in range(8):
            x = nodes_after(simulation, 1)
            count += sum(record.newton_iterations for record in simulation.solver.records)
        assert x / size == pytest.approx(reference, abs=0.02)
        return count

    # Rounding alone scatters one run's count by a fifth, so several are summed.
    small, large = (sum(iterations(unit * k) for k in (0.9, 1, 1.1)) for unit in (1e-3, 1))
    assert small == pytest.approx(large, rel=0.2)


def landing(**world):
    cube = body("solid", location=(0, 0, 0.2), rotation=(10, 5, 0))
    return final(cube, ground=True, frame_end=8, **world)


def test_a_bake_records_its_accuracy_and_every_substep(tmp_path):
    counts = []
    for accuracy, tolerance in (("default", 1e-2), ("converged", 1e-4)):
        bake = pliant.bake(landing(accuracy=accuracy, substeps=3), tmp_path / accuracy)
        steps = bake.steps()
        assert bake.manifest["bodies"][0]["effective"]["relative_tolerance"] == tolerance
        assert [step["frame"] for step in steps] == np.repeat(range(2, 9), 3).tolist()
        assert steps[0]["contacts"] == 0 < max(step["contacts"] for step in steps)
        assert all(step["solved"] and step["seconds"]["assembly"] > 0 for step in steps)
        counts.append(sum(step["newton_iterations"] for step in steps))
    assert counts[0] < counts[1]


def test_each_custom_setting_takes_effect(tmp_path):
    def steps(count="newton_iterations", **settings):
        bake = pliant.bake(landing(accuracy="custom", **settings), tmp_path)
        return [step[count] for step in bake.steps()]

    plain = sum(steps())
    assert min(steps(min_iterations=7)) == 7
    assert sum(steps(relative_tolerance=1e-7)) > plain > sum(steps(newton_tolerance=1))
    assert ["early exit"] in steps("limits", early_exit=2)
    linear = [sum(steps("linear_iterations", linear_tolerance=t)) for t in (1e-2, 1e-10)]
    assert linear[0] < linear[1]


@pytest.mark.parametrize(
    ("settings", "problem"),
    [
        ({"min_iterations": 9, "max_iterations": 8}, "min_iterations .9. is above max_iterations"),
        ({"early_exit": 9, "max_iterations": 8}, "early_exit .9. is above max_iterations"),
        ({"relative_tolerance": 0}, "both 0"),
        ({"linear_tolerance": 1}, "linear_tolerance"),
    ],
)
def test_inconsistent_accuracy_is_refused(settings, problem):
    with pytest.raises(InputError, match=problem):
        landing(accuracy="custom", **settings)


def test_custom_settings_under_a_preset_are_not_ignored_silently():
    with pytest.warns(pliant.PliantWarning, match="max_iterations counts only with"):
        pliant.Simulation(landing(max_iterations=3))


def test_a_failed_step_is_rolled_back_and_taken_in_two_halves(monkeypatch):
    solve = time_step.solve_step

    def fussy(potential, record):
        x = solve(potential, record)
        return x if record.length < 1 / 50 else time_step.StepFailure([0], x[0])

    control = run(pliant.Simulation(landing(substeps=4)), 7)
    monkeypatch.setattr(time_step, "solve_step", fussy)
    simulation = pliant.Simulation(landing(substeps=2))
    assert run(simulation, 7) == pytest.approx(control, abs=0.01)
    assert [record.solved for record in simulation.solver.records] == [False, True, True] * 2


def test_a_run_that_cannot_go_on_keeps_its_frames_and_says_where(tmp_path):
    scene = landing(accuracy="custom", max_iterations=1, relative_tolerance=1e-9)
    with pytest.raises(SolveError, match=r'frame 4.*body "it".* near \(.*Frames 1 to 3'):
        pliant.bake(scene, tmp_path)
    bake = pliant.open_bake(tmp_path)
    assert bake.frames == range(1, 4) and np.isfinite(bake.positions("it", 3)).all()
    assert bake.steps()[-1]["limits"] == ["iterations"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    "settings",
    [
        {"velocity": (0, 0, -300)},
        {"young": 1e13, "rigidity": 1e13, "density": 1e-3, "poisson": 0.499},
        {"young": 1e-3, "rigidity": 1, "density": 1e6},
    ],
)
def test_the_ends_of_the_ranges_give_finite_frames_or_a_named_stop(kind, settings):
    simulation = start(
        body(kind, location=(0, 0, 0.15), rotation=(5, 5, 0), **settings), ground=True
    )
    try:
        run(simulation, 4)
    except SolveError as error:
        assert 'body "it"' in str(error)
    x, surface = simulation.positions("it"), simulation.triangles("it")
    assert np.isfinite(x).all() and (x[surface if len(surface) else ..., 2] > 0).all()
