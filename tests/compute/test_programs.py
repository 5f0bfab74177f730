"""Stages are called by address, so a program must guard their types and report their faults."""

from typing import NamedTuple

import numpy as np
import pytest
from numba import typeof

from pliant.arrays import Int32, Int64
from pliant.compute.declared import State
from pliant.compute.programs import Program, portion, stage
from tests.crews import crew_of
from tests.integer_widths import misdeclared


class Inner(NamedTuple):
    values: State[Int64]


class Outer(NamedTuple):
    inner: Inner
    amount: int


class Nothing(NamedTuple):
    nothing: int = 0


@stage(both=False)
def raise_all(outer, _nothing, turn):
    for index in range(*portion(turn, len(outer.inner.values))):
        outer.inner.values[index] += outer.amount


@stage(alone=True, both=False)
def check(outer, _nothing, _turn):
    if outer.inner.values[0] > 100:
        raise ValueError


def run(values, amount=2, threads=2):
    program = Program([raise_all, check], Outer(Inner(np.zeros(1, np.int64)), 0), Nothing())
    given = Outer(Inner(values), amount)
    program.run(crew_of(threads), threads, np.ones(1, np.int64), given, Nothing(), range(3))
    return values


@pytest.mark.parametrize("threads", [1, 2])
def test_each_round_runs_each_stage(threads):
    assert run(np.zeros(20, np.int64), threads=threads).tolist() == [6] * 20


@pytest.mark.parametrize(
    "values",
    [np.zeros(8, np.int32), np.zeros(8), np.zeros((4, 2), np.int64), np.zeros(16, np.int64)[::2]],
    ids=["narrow", "real", "table", "strided"],
)
def test_an_array_of_another_type_is_refused_by_name_and_left_alone(values):
    with pytest.raises(TypeError, match=r"first\.inner\.values is array.*linked for array\(int64"):
        run(values)
    assert not values.any()


def test_a_gate_says_how_many_laps_a_stage_runs():
    @stage(alone=True, gate=1, both=False)
    def count_laps(outer, _nothing, turn):
        outer.inner.values[turn.repeat] += 1

    given = Outer(Inner(np.zeros(7, np.int64)), 0)
    program = Program([count_laps, count_laps], given, Nothing())
    for laps in (0, 3):
        program.run(crew_of(), 1, np.array([1, laps], np.int64), given, Nothing(), range(2))
    assert given.inner.values.tolist() == [2] * 6 + [0]


def test_an_exception_in_a_stage_is_raised():
    with pytest.raises(RuntimeError, match="the stage check raised"):
        run(np.zeros(8, np.int64), amount=50)


def test_the_check_of_integer_widths_sees_both_kinds_of_fault():
    def kernel(outer: Outer, narrow: Int32): ...

    wide, narrow = np.zeros(1, np.int64), np.zeros(1, np.int32)
    assert misdeclared(kernel, (typeof(Outer(Inner(wide), 0)), typeof(narrow))) == []
    assert misdeclared(kernel, (typeof(Outer(Inner(narrow), 0)), typeof(wide))) == [
        "outer.inner.values as int32",
        "narrow as int64",
    ]
