import numpy as np
import pytest

from pliant.solvers import warmup

USUAL = np.array(warmup._SECONDS, float)


def after(seconds):
    """A forecast that has had a report at the end of each of these spans."""
    forecast = warmup.Forecast(0)
    for time in np.cumsum(seconds):
        forecast.note(time)
    return forecast


def test_it_counts_down_between_reports_to_nothing():
    assert after([]).seconds_left(0) == USUAL.sum()
    assert after(USUAL[:1]).seconds_left(USUAL[0] + 5) == pytest.approx(USUAL[1:].sum() - 5)
    assert after(USUAL).seconds_left(USUAL.sum()) == 0


@pytest.mark.parametrize("pace", [0.5, 3])
def test_it_learns_the_machines_pace(pace):
    taken = pace * USUAL[:6]
    assert after(taken).seconds_left(taken.sum()) == pytest.approx(pace * USUAL[6:].sum(), rel=0.2)


def test_stages_that_were_compiled_before_say_nothing_of_the_rest():
    assert after([0.01] * 6).seconds_left(0.06) == pytest.approx(USUAL[6:].sum(), rel=0.01)


def test_a_step_that_is_overdue_slows_the_forecast():
    assert after(USUAL[:1]).seconds_left(5 * USUAL[1]) > 2 * USUAL[2:].sum()
