"""Many copies of a scene, stepped together."""

import numpy as np
import pytest

import pliant
from pliant import Inputs
from tests.mechanisms import SOLVERS, arm


def commands(*angles):
    return [Inputs(joints={"arm": {"hinge": angle}}) for angle in angles]


@SOLVERS
def test_copies_move_as_simulations_do_and_reset_one_by_one(solver):
    alone = [arm(solver) for _ in range(3)]
    with pliant.Batch(alone[0].scene, 3, workers=2) as batch:
        batch.step(given := commands(-1, 0.5, None))
        batch.step()
        for simulation, own in zip(alone, given, strict=True):
            simulation.step(own)
            simulation.step()
        batch.reset([0])
        batch.reset(np.array([False, False, True]), alone[1].state())
        batch.step()
        alone = [arm(solver), alone[1], alone[1]]
        for simulation in alone[:2]:
            simulation.step()
        assert batch.frames.tolist() == [2, 4, 4]
        assert np.array_equal(batch.positions("arm"), [each.positions("arm") for each in alone])
        assert batch.velocity("arm").angular.shape == (3, 3)
        assert [own["hinge"].effort != 0 for own in batch.joints("arm")] == [False, True, True]


def test_an_error_names_its_copy_and_the_batch_goes_on():
    batch = pliant.Batch(arm("live").scene, 2, workers=1)
    with pytest.raises(pliant.InputError, match=r'^Copy 1: joint "hinge" of "arm": its command'):
        batch.step(commands(0, "up"))
    assert batch.frames.tolist() == [2, 1]
    for call, message in (
        (lambda: batch.step(commands(0)), "1 inputs for 2 copies"),
        (lambda: batch.reset([2]), "from 0 to 1"),
        (lambda: batch.transform("leg"), 'no body "leg"'),
        (lambda: pliant.Batch(batch.scene, 0), "count is 0"),
    ):
        with pytest.raises(pliant.InputError, match=message):
            call()
    workers = batch._workers
    batch.close()
    assert all(worker.poll() is not None for worker in workers)
    with pytest.raises(pliant.InputError, match="closed"):
        batch.step()
