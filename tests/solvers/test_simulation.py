from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import InputError, Inputs, Keys, Simulation, State
from tests.scenes import (
    WEIGHTLESS,
    G,
    ball,
    box,
    drop,
    joined,
    run,
    scene,
    simulation,
    solid,
    track,
)


def test_a_restored_state_repeats_the_motion_bit_for_bit():
    live = Simulation(drop())
    start = live.state()
    first = track(live, 8)
    state = live.state()
    expected = track(live, 8)
    for again in (live, Simulation(drop())):
        again.restore(state)
        assert again.frame == 9
        assert np.array_equal(again.positions("jelly"), first[-1])
        assert np.array_equal(track(again, 8), expected)
        again.restore(start)
        assert np.array_equal(track(again, 8), first)


def test_an_edited_state_takes_effect():
    live = simulation(world=WEIGHTLESS, resolution=0.5)
    state = live.state()
    live.restore(replace(state, velocities=state.velocities + np.array([2, 0, 0])))
    assert run(live, 24).mean(axis=0) == pytest.approx([2, 0, 0], abs=1e-4)
    live.restore(replace(state, positions=(state.positions + 1).tolist()))
    assert run(live, 24).mean(axis=0) == pytest.approx([1, 1, 1], abs=1e-4)


def test_a_state_from_a_body_placed_elsewhere_keeps_its_own_place():
    here, there = (simulation(world=WEIGHTLESS, resolution=0.5, location=(x, 0, 0)) for x in (0, 3))
    here.restore(there.state())
    assert run(here, 2) == pytest.approx(there.positions("jelly"), abs=1e-5)


@pytest.mark.parametrize(
    "change",
    [
        {"positions": np.zeros((5, 3))},
        {"positions": np.full((27, 3), np.nan)},
        {"velocities": np.full((27, 3), 1e60)},
        {"velocities": "fast"},
        {"frame": 1.5},
    ],
)
def test_a_bad_state_is_refused_and_changes_nothing(change):
    live, control = simulation(resolution=0.5), simulation(resolution=0.5)
    with pytest.raises(InputError, match="state"):
        live.restore(replace(live.state(), **change))
    assert np.array_equal(run(live, 2), run(control, 2))


def test_inputs_stand_in_for_settings():
    live, control = Simulation(drop()), Simulation(drop({"gravity": (1, 0, -5)}, young=1e5))
    for _ in range(12):
        live.step(Inputs({"gravity": np.array([1, 0, -5])}, [{"young": 1e5}]))
    assert np.array_equal(live.positions("jelly"), run(control, 12))


@pytest.mark.parametrize(
    ("inputs", "named"),
    [
        (Inputs({}, [{"poisson": 0.5}]), 'body "jelly": poisson is 0.5'),
        (Inputs({}, [{"young": -1}]), "young is -1"),
        (Inputs({}, [{"yung": 1}]), 'Did you mean "young"'),
        (Inputs({}, [{"density": 1}]), '"density" cannot be animated'),
        (Inputs({}, [{"young": Keys([(1, 1)])}]), "one frame's value"),
        (Inputs({"gravity": (0, 0, np.nan)}, [{}]), "gravity is"),
        (Inputs({}, [{}, {}]), "2 bodies"),
    ],
)
def test_bad_inputs_are_refused(inputs, named):
    live = simulation(resolution=0.5)
    with pytest.raises(InputError, match=named):
        live.step(inputs)
    assert live.frame == 1


def test_a_key_lands_on_its_own_frame():
    gravity = Keys([(5, (0, 0, 0)), (6, (0, 0, -G))])
    z = track(simulation(world={"gravity": gravity}, resolution=0.5), 5)[:, :, 2].mean(axis=1)
    assert z[:4] == pytest.approx(0, abs=1e-7)  # Frames 2 to 5.
    assert z[4] < -0.5 * G / 24**2


def test_keyed_stiffness_settles_like_that_stiffness():
    def stretch(young):
        bar = box((0.2, 0.2, 1))
        top = np.flatnonzero(bar.vertices[:, 2] > 0)
        hanging = simulation(bar, young=young, pins=top, damping=30, resolution=0.1)
        return -0.5 - run(hanging, 48)[:, 2].min()

    assert stretch(Keys([(10, 2e6), (12, 5e5)])) == pytest.approx(stretch(5e5), rel=0.01)


def test_a_keyed_stiffness_that_outgrows_the_substeps_warns_once():
    young = Keys([(3, 1e4), (9, 1e9)])
    live = simulation(world={"substeps": 2}, young=young, resolution=0.5)
    with pytest.warns(pliant.PliantWarning, match="softer") as caught:
        run(live, 12)
    assert len(caught) == len(live.messages) == 1


def test_any_start_frame_gives_the_same_motion():
    late = Simulation(drop({"frame_start": 1001, "frame_end": 1012}))
    assert np.array_equal(track(late, 12), track(Simulation(drop()), 12))
    assert late.frame == 1013


@pytest.mark.parametrize("fps", [23.976, 60])
def test_any_frame_rate_gives_the_same_motion_in_seconds(fps):
    def heights(rate):
        bar = box((0.4, 0.4, 1))
        top = np.flatnonzero(bar.vertices[:, 2] > 0)
        hanging = simulation(bar, {"fps": rate}, young=1e5, pins=top, resolution=0.05)
        return np.arange(1, int(rate) + 1) / rate, track(hanging, int(rate))[:, 0, 2]

    (times, z), fine = heights(fps), heights(240)
    assert abs(z - np.interp(times, *fine)).max() < 0.08 * np.ptp(z)
    assert np.diff(z).all()


def test_a_distant_body_changes_nothing():
    alone = drop()
    other = solid(ball(), "other", location=(100, 0, 1), young=1e6, resolution=0.2)
    together = Simulation(replace(alone, bodies=[other, *alone.bodies]))
    assert np.array_equal(track(together, 12), track(Simulation(alone), 12))


def test_a_scene_in_millimetres_moves_like_its_scale_model():
    """Lengths and gravity over 1,000 and stiffness over a million keep every ratio."""
    world, body = {"gravity": (0, 0, -G / 1000)}, {"scale": 1e-3, "young": 0.2}
    small = Simulation(drop(world, location=(0, 0, 8e-4), resolution=2.5e-4, **body))
    assert 1000 * run(small, 8) == pytest.approx(run(Simulation(drop()), 8), abs=2e-3)


def test_loose_parts_of_one_mesh_are_damped_apart():
    mesh = joined((box(), 0), (box(), (3, 0, 0)))
    live = simulation(mesh, {"substeps": 10}, pins=range(8), damping=1e4, resolution=0.5)
    moved = run(live, 24) - mesh.vertices
    assert moved[:8] == pytest.approx(0, abs=1e-6)
    assert moved[8:, 2] == pytest.approx(-G * 241 / 480, rel=1e-3)


def test_a_blow_up_names_the_body_and_keeps_the_last_frame():
    live = simulation(resolution=0.5)
    start = live.state()
    x = start.positions
    live.restore(State(7, x, 9e14 * np.random.default_rng(0).uniform(-1, 1, x.shape)))
    with pytest.raises(pliant.SolveError, match='body "jelly" blew up on frame 8'):
        live.step()
    assert live.frame == 7
    assert np.array_equal(live.nodes("jelly"), x)
    live.restore(start)
    assert np.array_equal(run(live, 2), run(simulation(resolution=0.5), 2))


def test_results_do_not_alias_the_solver():
    live = Simulation(drop())
    nodes, before = live.nodes("jelly"), live.nodes("jelly").copy()
    live.step()
    assert np.array_equal(nodes, before)
    assert not nodes.flags.writeable


def test_mistakes_in_calls_are_named():
    with pytest.raises(InputError, match='Did you mean "jelly"'):
        simulation(resolution=0.5).positions("Jely")
    for start in (Simulation, pliant.estimate):
        with pytest.raises(InputError, match="load_scene"):
            start("scene.toml")
    for threads in (-1, 2.5, "2"):
        with pytest.raises(InputError, match="threads"):
            Simulation(scene(resolution=0.5), threads=threads)
