import numpy as np
import pytest

from pliant.model.constraints.pins import feather_rates
from tests.scenes import GROUND, G, box, run, simulation, track

BAR = box((1, 0.3, 0.3), (4, 1, 1))
ROOT = np.flatnonzero(BAR.vertices[:, 0] == -0.5)


def test_pinned_vertices_hold_exactly_while_the_rest_moves():
    live = simulation(BAR, pins=ROOT, velocity=(0, 1, 0), rotation=(10, 20, 30), resolution=0.1)
    start = live.positions("jelly")
    moved = np.linalg.norm(track(live, 24) - start, axis=2).max(axis=0)
    assert moved[ROOT].max() < 1e-6
    assert np.delete(moved, ROOT).min() > 0.01


def test_the_highest_weight_wins_and_holds_from_the_threshold_up():
    painted = [(vertex, weight) for vertex in ROOT for weight in (0.1, 0.7, 0.2)]
    live = simulation(BAR, pin_weights=painted, pin_threshold=0.7, resolution=0.1)
    assert np.array_equal(run(live, 12), run(simulation(BAR, pins=ROOT, resolution=0.1), 12))


@pytest.mark.parametrize("substeps", [4, 40])
@pytest.mark.parametrize("share", [0.4, 0.8])
def test_a_weight_below_the_threshold_is_a_spring(share, substeps):
    painted = [(vertex, 0.5 * share) for vertex in range(8)]
    live = simulation(box(), {"substeps": substeps}, pin_weights=painted, air_drag=20, resolution=1)
    sag = -run(live, 72)[:, 2].mean()
    assert sag == pytest.approx(G / feather_rates(np.array(share)), rel=0.01)


def test_a_fixed_body_never_moves_even_below_the_ground():
    live = simulation(BAR, GROUND, fixed=True, velocity=(1, 0, 0), resolution=0.1)
    assert run(live, 3) == pytest.approx(BAR.vertices)


def test_damping_does_not_slow_a_swing_about_a_hinge():
    edge = np.flatnonzero((BAR.vertices[:, 0] == -0.5) & (BAR.vertices[:, 2] > 0))

    def tip(damping):
        live = simulation(
            BAR, {"substeps": 80}, pins=edge, young=2e7, damping=damping, resolution=0.1
        )
        return run(live, 8)[-1]

    assert tip(0)[2] < -0.3
    assert tip(100) == pytest.approx(tip(0), abs=0.02)
