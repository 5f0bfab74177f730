"""Painted stiffness and failure."""

import numpy as np
import pytest

import pliant
from pliant import InputError
from pliant.geometry.rotations import rotation_matrix
from pliant.materials.failure import Failure, Tears
from pliant.model.model import build_model
from tests.final_scenes import block, body, sheet, straight, where
from tests.flesh_scenes import (
    WEIGHTLESS,
    bar,
    both_solvers,
    flesh,
    painted,
    repeats_from_a_state,
    spine,
    start,
    track,
    volume,
)
from tests.scenes import G

HANGING = {
    "cage": bar((1, 0.1, 0.1), (20, 2, 2)),
    "solid": block((1, 0.1, 0.1), (20, 2, 2)),
    "cloth": sheet((1, 0.1), (20, 2)),
    "rod": straight(1, 21),
}


@both_solvers
@pytest.mark.parametrize("kind", HANGING)
def test_a_bar_painted_soft_below_stretches_by_the_known_amount(solver, kind):
    mesh = HANGING[kind]

    def stretch(weights):
        hung = body(
            kind, mesh, young=1e6, poisson=0, resolution=0.05, air_drag=30, softest=0.25,
            pins=where(mesh, lambda x, y, z: x < -0.499), stiffness_weights=weights,
        )  # fmt: skip
        simulation = start(solver, hung, gravity=(G, 0, 0), substeps=64 * (solver == "live"))
        return track(simulation, 24)[-1, where(mesh, lambda x, y, z: x > 0.499), 0].mean() - 0.5

    uniform = 1000 * G / 2e6
    assert stretch([(0, 0)]) == pytest.approx(uniform, rel=0.03)
    # The lower half takes a quarter of the stretch, and is now four times as soft.
    halved = stretch(painted(mesh, lambda x, y, z: np.clip(0.5 - 20 * x, 0, 1)))
    assert halved == pytest.approx(1.75 * uniform, rel=0.08)


BAR = bar((0.1, 0.1, 0.5), (6, 6, 30))


def overloaded(solver, **settings):
    pins = where(BAR, lambda x, y, z: z > 0.249)
    hung = flesh(BAR, resolution=0.1 / 6, young=2e4, pins=pins, **settings)
    return start(solver, hung, gravity=(0, 0, -20))


@both_solvers
def test_an_overloaded_bar_gives_way_without_spikes_or_gaining_volume(solver):
    holding, failing = overloaded(solver), overloaded(solver, fail_stretch=1.5)
    rest, torn = volume(failing), []
    assert track(holding, 9)[:, :, 2].min() > -0.6
    for _ in range(9):
        points = track(failing, 1)[-1]
        torn.append(failing.torn("it"))
        assert volume(failing) < 1.05 * rest  # Stretched elastically, the control reaches 1.041.
        assert abs(points[:, :2]).max() < 0.06
    assert points[:, 2].min() < -1
    assert not holding.torn("it").any() and not torn[0].any()
    assert torn[-1][BAR.vertices[:, 2] > 0.15].mean() > 0.8
    assert not torn[-1][BAR.vertices[:, 2] < -0.05].any()
    assert np.array_equal(torn, failing.torn_frames("it") <= np.arange(2, 11)[:, None])

    form, intact = (
        failing.model.bodies[0].discrete,
        failing.solver.material_state.tears[0].frames == np.inf,
    )
    assert len(np.unique(form.tets[intact])) == len(form.positions)


@pytest.mark.parametrize(
    ("F", "fails"),
    [
        (np.diag([1.49, 1, 0.4]), False),
        (np.diag([1.51, 1, 1]), True),
        (1.51 * np.eye(3), True),
        (np.array([[1, 0.82, 0], [0, 1, 0], [0, 0, 1]]), False),
        (np.array([[1, 0.84, 0], [0, 1, 0], [0, 0, 1]]), True),
    ],
)
def test_failure_goes_by_the_largest_principal_stretch_in_any_direction(F, fails):
    form = build_model(pliant.Scene(bodies=[flesh()])).bodies[0].discrete
    for degrees in np.random.default_rng(0).uniform(0, 360, (8, 2, 3)):
        x = form.positions @ rotation_matrix(degrees[0]) @ F @ rotation_matrix(degrees[1])
        tears = Failure(form.rest_shape, form.embedding, 1.5).after(
            Tears.none(len(form.tets)), x, 7
        )
        assert ((tears.frames == 7).mean() > 0.7) if fails else (tears.frames == np.inf).all()


@both_solvers
def test_torn_muscle_does_not_pull(solver):
    def length(torn):
        muscle = flesh(
            fibre_curve=spine(), wave_speed=0, wave_phase=0.5, fail_stretch=3, damping=30
        )
        simulation = start(solver, muscle, **WEIGHTLESS)
        state = simulation.state()
        state.memory["tissue/0/tears"][0, 4::5] = 1 if torn else np.inf  # One tet of each cell.
        simulation.restore(state)
        return np.ptp(track(simulation, 8)[-1, :, 0])

    assert length(torn=True) == pytest.approx(0.4, abs=1e-5)
    assert length(torn=False) < 0.34


@both_solvers
def test_failure_repeats_from_a_state_and_heals_on_going_back(solver):
    simulation = overloaded(solver, fail_stretch=1.5)
    whole = simulation.state()
    assert repeats_from_a_state(simulation, before=4, after=2)
    assert simulation.torn("it").any()
    simulation.restore(whole)
    assert not simulation.torn("it").any()


def test_a_stretch_that_would_fail_at_rest_is_refused():
    with pytest.raises(InputError, match=r"fail_stretch is 0\.5, so it would fail at rest"):
        flesh(fail_stretch=0.5)
