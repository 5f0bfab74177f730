"""Drag, lift and gusts."""

import numpy as np
import pytest

import pliant
from pliant.geometry.shapes import chain
from pliant.model.loads import Loads
from tests.garments import BOTH, COTTON, cloth, panel, run, start
from tests.scenes import WEIGHTLESS, G


def speed_after(simulation, frames, name="cloth"):
    before = run(simulation, frames, name).mean(axis=0)
    return 24 * (run(simulation, 1, name).mean(axis=0) - before)


def wind(strength, **settings):
    """Along X."""
    return pliant.Field(kind="wind", rotation=(0, 90, 0), strength=strength, **settings)


@BOTH
@pytest.mark.parametrize(("grams", "air"), [(60, 1.2), (400, 1.2), (400, 20)])
def test_a_flat_sheet_falls_at_the_speed_that_its_drag_gives(solver, grams, air):
    falling = start(solver, cloth(panel()[0], density=grams), air_density=air)
    terminal = np.sqrt(1e-3 * grams * G / air)
    assert speed_after(falling, 20) == pytest.approx([0, 0, -terminal], abs=0.01 * terminal)


@BOTH
def test_a_sheet_falls_edge_on_or_in_a_vacuum_almost_freely(solver):
    free = G * 6.5 / 24
    edge_on = -speed_after(start(solver, cloth(panel(upright=True)[0], **COTTON)), 6)[2]
    assert 0.95 * free < edge_on < 0.995 * free
    flat = start(solver, cloth(panel()[0], **COTTON), air_density=0)
    assert -speed_after(flat, 6)[2] == pytest.approx(free, rel=0.005)


@BOTH
def test_a_level_thread_falls_as_a_cylinder_does(solver):
    line = pliant.Mesh(np.linspace((0, 0, 0), (1, 0, 0), 9), edges=chain(9))
    thread = pliant.Body(name="thread", kind="rod", mesh=line, radius=1e-4)
    terminal = np.sqrt(1000 * np.pi * 1e-8 * G / (0.5 * 1.2 * 1.2 * 2e-4))
    assert -speed_after(start(solver, thread), 20, "thread")[2] == pytest.approx(terminal, rel=0.01)


@BOTH
def test_a_wind_carries_a_sheet_at_its_own_speed_but_not_in_a_vacuum(solver):
    sail, world = cloth(panel()[0], rotation=(0, 90, 0), **COTTON), WEIGHTLESS.copy()
    world["fields"] = [wind(6, flow=2)]
    exact = 3 - 1 / (1 / 3 + 24.5 / 24 * 1.2 / 0.14)
    assert speed_after(start(solver, sail, **world), 24)[0] == pytest.approx(exact, rel=0.01)
    assert speed_after(start(solver, sail, air_density=0, **world), 2) == pytest.approx(0, abs=1e-6)


@BOTH
@pytest.mark.parametrize("strength", [6, 30])
def test_a_flag_flies_and_flutters_in_a_steady_wind(solver, strength):
    mesh, grid = panel((0.9, 0.6), (18, 12), upright=True)
    flying = start(solver, cloth(mesh, pins=grid[0], **COTTON), fields=[wind(strength)])
    run(flying, 48)
    tips = np.array([run(flying, 1)[grid[-1, 6]] for _ in range(36)])
    swings = np.count_nonzero(np.diff(tips[:, 1] > tips[:, 1].mean()))
    assert tips[:, 0].mean() > 0.1 and tips[:, 1].std() > 0.02 and swings >= 5


def test_gusts_change_with_place_and_time_and_repeat_for_any_start_frame():
    def winds(frame, start_frame=1, **settings):
        world = {"frame_start": start_frame, "frame_end": 2000, "fields": [wind(9, **settings)]}
        simulation = start("live", cloth(panel()[0]), **world)
        loads = Loads.of(simulation.model, pliant.Inputs.at(simulation.scene, frame))
        return loads.winds(np.random.default_rng(0).uniform(-9, 9, (4000, 3)))

    assert winds(5) == pytest.approx(np.tile([9, 0, 0], (4000, 1)), abs=0.1)  # It veers.
    gusty = winds(5, noise=1)
    assert gusty.mean(axis=0) == pytest.approx([9, 0, 0], abs=0.2)
    assert np.sqrt(gusty.var(axis=0).mean()) == pytest.approx(3, rel=0.05)
    assert (winds(17, noise=1) - gusty).std() > 2
    assert np.array_equal(winds(1005, 1001, noise=1), gusty)
