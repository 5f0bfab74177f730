"""A bake keeps the frame on which each vertex's material failed."""

from dataclasses import replace

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import pliant
from pliant import Hook, Keys
from pliant.bakes.resuming import finished_frames
from tests.baking import interrupt, outcome
from tests.scenes import WEIGHTLESS, box, solid


def rack(solver="live"):
    """Two bars that are drawn out alike. Only the first can fail."""
    mesh = box((2, 0.4, 0.4), (10, 1, 1))
    x = mesh.vertices[:, 0]
    pull = Hook(pins=np.flatnonzero(x > 0.99), location=Keys([(1, (0, 0, 0)), (16, (2, 0, 0))]))
    bar = solid(mesh, "bar", resolution=0.2, pins=np.flatnonzero(x < -0.99), hooks=[pull])
    bodies = [replace(bar, fail_stretch=1.5), replace(bar, name="tough", location=(0, 3, 0))]
    return pliant.Scene(bodies=bodies, frame_end=16, solver=solver, **WEIGHTLESS)


@pytest.mark.parametrize("solver", ["live", "final"])
def test_it_is_the_simulations_through_a_cancel_and_a_resume(solver, tmp_path):
    scene = rack(solver)
    whole, simulation = pliant.bake(scene, tmp_path / "whole"), pliant.Simulation(scene)
    for frame in scene.frames[1:]:
        simulation.step()
        assert_array_equal(whole.torn("bar", frame), simulation.torn("bar"))
    failed = whole.torn_frames("bar")
    assert_array_equal(failed, simulation.torn_frames("bar"))
    first = int(failed.min())
    assert 2 < first < 16
    assert whole.can_fail("bar") and not whole.can_fail("tough")
    assert_array_equal(whole.torn_frames("tough"), np.full(len(failed), np.inf))
    for stop in (first - 1, first):
        interrupt(scene, folder := tmp_path / str(stop), stop)
        part = finished_frames(folder)
        assert_array_equal(part.torn_frames("bar"), np.where(failed <= stop, failed, np.inf))
        with pytest.raises(pliant.InputError, match=f"not {stop + 1}"):
            part.torn("bar", stop + 1)
        pliant.bake(scene, folder, resume=True)
        assert outcome(folder) == outcome(whole.folder)


def test_damage_to_it_is_found(tmp_path):
    bake = pliant.bake(rack(), tmp_path / "bake")
    (path,) = bake.folder.glob("torn-*.npy")
    path.write_bytes(path.read_bytes()[:-1] + b"\1")
    for read in (bake.validate, lambda: bake.torn_frames("bar")):
        with pytest.raises(pliant.InputError, match=r'torn-.* is damaged .*body "bar"'):
            read()
