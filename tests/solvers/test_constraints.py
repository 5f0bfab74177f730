"""A new kind of constraint is only rows of the table: both solvers obey each of its laws."""

from typing import NamedTuple

import numpy as np
import pytest

import pliant
from pliant.model.constraints.table import Constraints
from pliant.model.model import Model
from tests.final_scenes import body, run
from tests.scenes import G, box

MASS, GAP = 8.0, 0.5


class Rope(NamedTuple):
    """From the middle of a hook to the middle of a rigid block, which starts `GAP` below it."""

    model: Model
    laws: dict

    def rows(self, _inputs, _positions):
        sides = [self.model.bodies[index] for index in (0, 1)]
        nodes = [side.embedding.nodes[0] + side.nodes.start for side in sides]
        first, second = (side.embedding.weights.mean(axis=0) for side in sides)
        weights = np.append(first, -second)[None]
        return Constraints.of(
            np.concatenate(nodes)[None], weights, np.arange(8) >= 4, (0, 1), **self.laws
        )


@pytest.fixture(params=["live", "final"])
def hanging(request, monkeypatch):
    def start(**laws):
        monkeypatch.setattr(Model, "constraints", property(lambda model: [Rope(model, laws)]))
        block = body("rigid", box((0.2, 0.2, 0.2)), location=(0, 0, -GAP))
        hook = body("collider", box((0.1, 0.1, 0.1)), "hook")
        return pliant.Simulation(pliant.Scene(bodies=[block, hook], solver=request.param))

    return start


def depth(simulation, frames):
    return -run(simulation, frames)[:, 2].mean()


def acceleration(simulation):
    speeds = []
    for _ in range(2):
        run(simulation, 1)
        speeds.append(-simulation.state().velocities[:4, 2].mean())
    return 24 * (speeds[1] - speeds[0])


def test_it_is_slack_within_its_length_and_a_spring_beyond(hanging):
    simulation = hanging(max_length=1.0, stiffness=1000.0, damping=150.0)
    assert acceleration(simulation) == pytest.approx(G, rel=0.01)
    assert depth(simulation, 72) == pytest.approx(1 + MASS * G / 1000, abs=1e-3)


def test_it_yields_at_its_force_limit(hanging):
    simulation = hanging(max_length=GAP, stiffness=1e6, force_limit=0.25 * MASS * G)
    run(simulation, 3)
    assert acceleration(simulation) == pytest.approx(0.75 * G, rel=0.02)


@pytest.mark.parametrize(("strength", "breaks"), [(0.5, True), (3, False)])
def test_it_breaks_for_good_at_its_breaking_force(hanging, strength, breaks):
    simulation = hanging(
        max_length=GAP, stiffness=1e5, damping=500.0, break_force=strength * MASS * G
    )
    run(simulation, 6)
    simulation.restore(simulation.state())
    assert acceleration(simulation) == pytest.approx(G * breaks, abs=0.3)
