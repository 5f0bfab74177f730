"""A frame reaches the card in short submissions."""

import dataclasses

import numpy as np
import pytest

from pliant.compute.gpu import submissions
from pliant.solvers.live.gpu import buffers
from tests.solvers.live.gpu.scenes import CASES, gpu_or_skip, overheard

gpu = pytest.fixture(autouse=True)(gpu_or_skip)


def submitted(exchanges):
    """The calls of each submission."""
    return [each[2] for commands in exchanges for each in commands if each[0] == "run"]


def test_more_substeps_make_more_submissions_and_no_longer_ones(gpu, monkeypatch):
    exchanges, counts, case = overheard(gpu, monkeypatch), [], CASES["cloth"]
    for substeps in (12, 240):
        own = case._replace(scene=dataclasses.replace(case.scene, substeps=substeps))
        own.step(own.start("gpu"))
        counts.append([len(calls) for calls in submitted(exchanges)])
        exchanges.clear()
    (few,), many = counts
    assert sum(many) > 10 * few and max(many) < 2 * few


@pytest.mark.parametrize("name", ["deforming collider", "sticky"])
def test_the_cuts_change_nothing(name, gpu, monkeypatch):
    whole = CASES[name].end("gpu")
    monkeypatch.setattr(submissions, "MOST_WORK", 1)
    exchanges = overheard(gpu, monkeypatch)
    assert np.array_equal(CASES[name].end("gpu"), whole)
    assert {len(calls) for calls in submitted(exchanges)} == {1}


def test_a_search_in_several_batches_finds_the_same(monkeypatch):
    whole = (case := CASES["cloth on a ball"]).end("gpu")
    monkeypatch.setattr(buffers, "_MOST_SEARCHERS", 64)
    simulation = case.start("gpu")
    assert np.array_equal(case.step(simulation, case.frames), whole)
    assert len(simulation.solver.backend._buffers.sorting.places) > 2 * 64
