"""Each feature gives on a GPU what it gives on the CPU."""

import numpy as np
import pytest

from pliant.compute.gpu.device import open_gpu
from pliant.solvers.live.gpu import buffers
from tests.solvers.live.gpu.scenes import APART, CASES, HEAVY, gpu_or_skip


def check(name):
    case = (CASES | HEAVY)[name]
    cpu, control = case.end("cpu"), case.without().end("cpu")
    effect = abs(cpu[: len(control)] - control).max()
    assert effect > 0.02, "the scene does not show its feature"
    end = case.step(simulation := case.start("gpu"), case.frames)
    assert simulation.device == "gpu", simulation.messages
    assert abs(end - cpu).max() < (1e-5 if name in APART else min(3e-3, effect / 50))
    return simulation


@pytest.mark.parametrize("name", CASES)
def test_a_feature_agrees_with_the_cpu(name):
    gpu_or_skip()
    check(name)


@pytest.fixture(scope="module")
def wide_workgroups():
    """A software driver is otherwise given narrower ones than a card."""
    gpu_or_skip()
    open_gpu.cache_clear()
    open_gpu().most_threads = 256
    yield
    open_gpu.cache_clear()


@pytest.mark.slow
@pytest.mark.parametrize("name", CASES | HEAVY)
def test_it_agrees_with_the_workgroups_of_a_real_card(name, wide_workgroups):
    check(name)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["cloth on a crate", "two drums"])
def test_so_do_its_tiles_and_they_repeat_their_result(name, wide_workgroups, monkeypatch):
    monkeypatch.setattr(buffers, "FEW_ROWS", 128)
    assert np.array_equal(check(name).solver.positions(), check(name).solver.positions())


@pytest.mark.slow
@pytest.mark.parametrize("name", ["ground", "self-contact", "two solids", "sticky"])
def test_wide_workgroups_repeat_their_result(name, wide_workgroups):
    assert np.array_equal(CASES[name].end("gpu"), CASES[name].end("gpu"))
