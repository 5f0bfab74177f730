import itertools
import threading
import time

import numpy as np
import pytest

from pliant.compute import board, team
from pliant.compute import crew as crews
from pliant.compute.crew import Crew, parallel
from pliant.compute.team import Team
from tests.baking import until
from tests.crews import crew_of


@parallel(100)
def _visit(chunk, values, visits, members):
    total = 0.0
    for k in range(chunk.first, chunk.last):
        total += np.sin(values[k]) * values[k]
        visits[k] += 1
        members[k] = chunk.member
    return total


@parallel(10)
def _fail(chunk, at):
    if chunk.first <= at < chunk.last:
        raise ValueError


def visit(crew, values):
    visits, members = np.zeros((2, len(values)), np.int64)
    return _visit(crew.ready, len(values), values, visits, members), visits, members


@pytest.mark.smoke
@pytest.mark.parametrize("count", [0, 1, 100, 101, 777, 100_003])
def test_each_item_is_visited_once_and_the_sum_is_the_same_on_any_threads(count):
    values, totals = np.random.default_rng(0).normal(size=count) * 1e3, set()
    for crew in map(crew_of, (1, 2, 3, 8)):
        for _ in range(20):
            total, visits, _ = visit(crew, values)
            assert (visits == 1).all()
            totals.add(total)
    assert list(totals) == [pytest.approx((np.sin(values) * values).sum())]


def test_other_threads_take_part_and_again_after_they_have_slept():
    crew, values = crew_of(2), np.ones(1_000_000)
    for _ in range(2):
        until(lambda: visit(crew, values)[2].any())
        time.sleep(0.05)


def test_a_crew_that_has_no_work_for_them_starts_no_threads():
    before = set(threading.enumerate())
    assert not visit(Crew(Team(37)), np.ones(100_000))[2].any()
    assert set(threading.enumerate()) <= before


def test_an_exception_in_a_chunk_reaches_the_caller_and_the_crew_goes_on():
    crew = crew_of(3)
    with pytest.raises(RuntimeError, match="shared loop"):
        _fail(crew.ready, 1000, 995)
    assert _fail(crew.ready, 1000, -1) == 0


def test_the_effort_counts_only_loops_that_can_be_shared(monkeypatch):
    monkeypatch.setattr(Crew, "is_timed", True)
    crew = crew_of(1)
    visit(crew, np.ones(100))
    assert crew.effort == (0, 0, 0)
    visit(crew, np.ones(100_000))
    work, span, loops = crew.effort
    assert 0 < span < work and loops == 1


def test_a_crowded_crew_halves_and_then_grows_again(monkeypatch):
    now, sizes = [0.0], []
    monkeypatch.setattr(crews.time, "perf_counter", lambda: now[0])
    monkeypatch.setattr(team.Team, "start", lambda *_: None)
    eight = crew_of(8)
    for share in [1] * 3 + [0] * 25:
        own = eight.ready[crews._BOARD :]
        sizes.append(own[board._MEMBERS])
        own[board._WAITED] += 1.1e8 * share
        now[0] += 0.11
    assert [size for size, _ in itertools.groupby(sizes)] == [8, 4, 2, 4, 8]
