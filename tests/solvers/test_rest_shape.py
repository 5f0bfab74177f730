"""A body need not start in the shape in which it is free of stress."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant.model.discretisation import Discretisation
from tests.final_scenes import body, run


@pytest.mark.parametrize("solver", ["live", "final"])
@pytest.mark.parametrize("kind", ["cloth", "rod"])
def test_it_shrinks_to_a_smaller_rest_shape(monkeypatch, solver, kind):
    usual = Discretisation.rest_shape.fget
    smaller = property(lambda own: replace(usual(own), positions=0.9 * own.positions))
    monkeypatch.setattr(Discretisation, "rest_shape", smaller)
    scene = pliant.Scene(bodies=[body(kind, damping=20)], gravity=(0, 0, 0), solver=solver)
    before, after = scene.bodies[0].mesh.vertices, run(pliant.Simulation(scene), 48)
    span = np.linalg.norm(after[-1] - after[0]) / np.linalg.norm(before[-1] - before[0])
    assert span == pytest.approx(0.9, rel=1e-3)
