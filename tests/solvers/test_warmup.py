import numpy as np
import pytest

from pliant.solvers.warmup import Milestone
from pliant.solvers.warmup_forecast import Forecast, usual_seconds

USUAL = usual_seconds([*Milestone])


def after(seconds):
    """A forecast that has had a report at the end of each of these spans."""
    forecast = Forecast([*Milestone], 0)
    for time in np.cumsum(seconds):
        forecast.note(time)
    return forecast


def test_it_counts_down_between_reports_to_nothing():
    assert after([]).seconds_left(0) == USUAL.sum()
    assert after(USUAL[:1]).seconds_left(USUAL[0] + 5) == pytest.approx(USUAL[1:].sum() - 5)
    assert after(USUAL).seconds_left(USUAL.sum()) == 0


@pytest.mark.parametrize("pace", [0.5, 3])
def test_it_learns_the_machines_pace(pace):
    taken = pace * USUAL[:3]
    assert after(taken).seconds_left(taken.sum()) == pytest.approx(pace * USUAL[3:].sum(), rel=0.2)


def test_stages_that_were_compiled_before_say_nothing_of_the_rest():
    assert after([0.01] * 3).seconds_left(0.03) == pytest.approx(USUAL[3:].sum(), rel=0.01)


def test_a_step_that_is_overdue_slows_the_forecast():
    assert after(USUAL[:1]).seconds_left(5 * USUAL[1]) > 2 * USUAL[2:].sum()


def test_the_share_rises_from_nothing_to_all():
    ends = np.cumsum(USUAL)
    shares = [after(USUAL[ends <= now]).share(now) for now in np.linspace(0, ends[-1], 30)]
    assert shares == pytest.approx(np.linspace(0, 1, 30))


def test_shared_kernels_count_once_for_whichever_milestone_comes_first():
    backward = usual_seconds([*Milestone][::-1])
    assert backward.sum() == USUAL.sum() and backward[0] > USUAL[-1] and backward[-1] == 0
    assert usual_seconds([*Milestone][2:]).tolist() == USUAL[2:].tolist()
