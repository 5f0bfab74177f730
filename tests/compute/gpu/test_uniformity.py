"""The translator keeps barriers where WGSL allows them, and the check of that can tell."""

from types import SimpleNamespace

import numpy as np
import pytest

from pliant.compute.gpu.heap import stand_in
from pliant.compute.gpu.primitives import barrier
from pliant.compute.gpu.shaders import Shader, source_of
from pliant.compute.gpu.writer import Writer
from pliant.compute.programs import RUNNING
from tests.compute.gpu.test_translation import ROLES, Root
from tests.compute.gpu.uniformity import faults_of

CARD = SimpleNamespace(most_threads=256, is_software=False)


def under_the_gate(root, turn):
    barrier()


def in_a_branch(root, turn):
    if root.whole[0, 0]:
        barrier()


def in_a_range(root, turn):
    for _ in range(turn.task, root.whole[0, 0], turn.tasks):
        in_a_branch(root, turn)


def in_a_while(root, turn):
    while root.whole[0, 0]:
        barrier()


def after_a_return(root, turn):
    if turn.member:
        return
    root.out[0] = 1
    barrier()


def before_a_break(root, turn):
    for _ in range(9):
        barrier()
        if turn.member:
            break


def faults(function):
    root = Root(np.ones(1, np.int64), np.zeros((1, 2), np.int64), np.zeros((1, 4)), np.zeros(1))
    return faults_of(source_of(CARD, Shader(function, 64, RUNNING), stand_in(root, ROLES), {}))


@pytest.mark.parametrize("function", [under_the_gate, in_a_branch, in_a_range, in_a_while])
def test_threads_agree_on_whatever_leads_to_a_barrier(function, monkeypatch):
    assert faults(function) == []
    monkeypatch.setattr(Writer, "agreed", lambda _, *numbers: numbers)
    assert faults(function)


@pytest.mark.parametrize("function", [after_a_return, before_a_break])
def test_the_check_finds_a_thread_that_leaves_early(function):
    assert faults(function)
