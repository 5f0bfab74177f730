"""A dropped simulation gives its memory back at once. The collector cannot see how much it is."""

import gc
import weakref

import pytest

from tests.final_scenes import KINDS, body
from tests.garments import BOTH, start


@pytest.fixture
def no_collector():
    gc.collect()
    gc.disable()
    yield
    gc.enable()


@BOTH
@pytest.mark.parametrize("kind", KINDS)
def test_its_model_goes_with_it(solver, kind, no_collector):
    def used():
        bodies = body(kind, location=(0, 0, 0.3)), body("rigid", name="top", location=(0, 0, 1))
        simulation = start(solver, *bodies, ground=True)
        touches = 0
        for _ in range(12):
            simulation.step()
            touches += len(simulation.contacts().forces)
        assert touches
        return weakref.ref(simulation), weakref.ref(simulation.model.bodies[0].discrete)

    used()  # Loading a kernel keeps its callers' frames.
    assert [each() for each in used()] == [None, None]
