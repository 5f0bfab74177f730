import numpy as np
import pytest

import pliant
from pliant import InputError, Keys
from pliant.materials.wave import Clock, wanted_length, wave_of
from tests.final_scenes import block, where
from tests.flesh_scenes import (
    WEIGHTLESS,
    bar,
    both_solvers,
    flesh,
    repeats_from_a_state,
    spine,
    start,
    track,
    volume,
)
from tests.scenes import obj_text

BAR = bar()
FLEXED = {"fibre_curve": spine(), "wave_speed": 0, "wave_phase": Keys([(1, 0), (7, 0.5)])}
TAIL, HEAD = (where(BAR, lambda x, y, z, end=end: abs(x - end) < 1e-6) for end in (-0.2, 0.2))


def settled(solver, mesh=None, **settings):
    """Its vertices, and its volume over that at rest."""
    simulation = start(solver, flesh(mesh, damping=40, **FLEXED | settings), **WEIGHTLESS)
    rest = volume(simulation)
    return track(simulation, 16)[-1], volume(simulation) / rest


@both_solvers
@pytest.mark.parametrize("mesh", [BAR, block((0.4, 0.1, 0.1), (8, 2, 2))], ids=["cage", "tets"])
def test_a_small_contraction_is_shared_between_fibre_and_flesh(solver, mesh):
    """The fibre pulls against a shear modulus of three `mu`, at any Poisson ratio."""
    points = settled(solver, mesh, contraction=0.01, poisson=0.2)[0]
    tail, head = (points[where(mesh, lambda x, y, z, s=s: s * x > 0.199)] for s in (-1, 1))
    length = np.linalg.norm(head.mean(axis=0) - tail.mean(axis=0))
    assert 1 - length / 0.4 == pytest.approx(0.01 * 1e5 / (1e5 + 3 * 5e4 / 2.4), rel=0.02)


@both_solvers
def test_a_bicep_shortens_and_bulges_and_keeps_its_volume(solver):
    flexed, ratio = settled(solver)
    assert np.ptp(flexed[:, 0]) < 0.83 * 0.4
    assert np.ptp(flexed[:, 1]) > 1.1 * 0.1
    assert ratio == pytest.approx(1, abs=0.005)
    assert settled(solver, fibre_curve=())[0] == pytest.approx(BAR.vertices, abs=1e-6)


@both_solvers
def test_radial_fibres_lengthen_a_rod(solver):
    longer, ratio = settled(solver, fibre_layout="radial")
    assert np.ptp(longer[:, 0]) > 1.12 * 0.4
    assert ratio == pytest.approx(1, abs=0.03)


@both_solvers
def test_helical_fibres_twist_a_rod_against_their_screw(solver):
    def twist(**settings):
        points = settled(solver, **settings)[0] @ [0, 1, 1j] * (BAR.vertices @ [0, 1, -1j])
        return np.angle(points[HEAD].sum()) - np.angle(points[TAIL].sum())

    right, left = (twist(fibre_layout="helical", fibre_pitch=pitch) for pitch in (45, -45))
    assert right < -1.5
    assert left == pytest.approx(-right, rel=0.03)
    assert abs(twist(fibre_layout="helical", fibre_pitch=0)) < 0.01


@both_solvers
def test_bend_curves_a_rod_toward_the_flank_that_contracts(solver):
    def bow(**settings):
        y = settled(solver, **settings)[0][:, 1]
        return (y[HEAD].mean() + y[TAIL].mean()) / 2 - y[BAR.vertices[:, 0] == 0].mean()

    assert bow(wave_phase=0.25, wave_bend=1) > 0.03
    assert bow(wave_phase=0.75, wave_bend=1) < -0.03
    assert abs(bow(wave_phase=0.25)) < 1e-3


def test_the_solvers_agree_on_a_wave_in_motion():
    wave = {"fibre_curve": spine(), "wavelength": 0.4, "wave_bend": 1, "wave_noise": 0.5}
    live, final = (
        track(start(solver, flesh(damping=10, **wave), substeps=substeps, **WEIGHTLESS), 20)[-1]
        for solver, substeps in (("live", 0), ("final", 8))  # With two, Final's motion lags.
    )
    assert abs(live - final).max() < 0.1 * abs(final - BAR.vertices).max()


@both_solvers
def test_a_worm_crawls_with_friction_and_stays_put_without(solver):
    def travel(friction):
        wave = {"fibre_curve": spine(), "wavelength": 0.2, "wave_speed": 2, "contraction": 0.4}
        mesh = bar((0.4, 0.05, 0.05), (16, 2, 2))
        worm = flesh(mesh, location=(0, 0, 0.025), friction=friction, damping=10, **wave)
        simulation = start(solver, worm, ground=True)
        track(simulation, 48)
        return np.average(simulation.nodes("it")[:, 0], weights=simulation.model.masses)

    assert travel(1) < -0.04  # Its thick parts grip, so it moves against its wave.
    assert abs(travel(0)) < 1e-3


@both_solvers
def test_thrust_levels_off_at_its_top_speed_and_never_brakes(solver):
    def velocities(**settings):
        fish = flesh(fibre_curve=spine(), contraction=0, rotation=(0, 0, 90), **settings)
        return 24 * np.diff(track(start(solver, fish, **WEIGHTLESS), 24).mean(axis=1), axis=0)

    limited = velocities(thrust=10, top_speed=1)
    assert limited[-1] == pytest.approx((0, 1, 0), abs=2e-3)
    assert limited[:, 1].max() <= 1.0001
    for damping in (0, 100):
        assert velocities(thrust=10, damping=damping)[-1, 1] == pytest.approx(10, rel=0.03)
    assert velocities(thrust=10, top_speed=1, velocity=(0, 3, 0))[-1, 1] == pytest.approx(
        3, rel=1e-4
    )
    assert abs(velocities()).max() < 1e-5


@both_solvers
def test_thrust_follows_the_body_as_it_turns(solver):
    simulation = start(solver, flesh(fibre_curve=spine(), contraction=0, thrust=2), **WEIGHTLESS)
    state = simulation.state()
    simulation.restore(pliant.State(1, state.positions[:, [1, 2, 0]], state.velocities))
    assert track(simulation, 24)[-1].mean(axis=0) == pytest.approx((0, 0, 1), abs=0.03)


@both_solvers
def test_a_keyed_setting_lands_on_its_own_frame(solver):
    kick = Keys([(5, 0.0), (6, 0.3)])
    muscle = flesh(**FLEXED | {"wave_phase": 0.5, "contraction": kick})
    lengths = np.ptp(track(start(solver, muscle, **WEIGHTLESS), 5)[:, :, 0], axis=1)
    assert lengths[:5] == pytest.approx(0.4, abs=1e-6)
    assert lengths[5] < 0.37


@both_solvers
def test_a_muscle_repeats_from_a_state(solver):
    wave = {"wavelength": 0.3, "wave_speed": Keys([(1, 1), (5, 3)]), "wave_noise": 1, "thrust": 1}
    simulation = start(solver, flesh(fibre_curve=spine(), **wave))
    assert repeats_from_a_state(simulation)
    state, memory = simulation.state(), simulation.solver.material_state.memory()
    simulation.restore(pliant.State(state.frame, state.positions, state.velocities))
    assert simulation.solver.material_state.memory()["tissue/0/wave"] == pytest.approx(
        memory["tissue/0/wave"]
    )


def wave_lengths(seconds, **settings):
    """By frame, and by millimetre along two metres."""
    values = vars(flesh(**{"wavelength": 0.5, **settings}))
    clock, rows = Clock(), []
    for _ in range(24 * seconds):
        clock = clock.after(values, 1 / 24)
        rows.append(wanted_length(wave_of(values, clock), np.arange(2000) / 1000, 0.0))
    return np.array(rows)


def test_with_no_noise_the_wave_is_the_clean_cosine_or_a_square():
    phases = np.arange(1, 49)[:, None] / 24 - np.arange(2000) / 500
    clean = 1 - 0.3 * (1 - np.cos(2 * np.pi * phases)) / 2
    assert wave_lengths(2) == pytest.approx(clean, abs=1e-7)
    square, clear = wave_lengths(2, wave_squareness=1), abs(clean - 0.85) > 1e-3
    assert square[clear] == pytest.approx(np.where(clean < 0.85, 0.7, 1)[clear])


def test_noise_varies_every_stroke_but_keeps_the_mean_rate_and_folds_no_crest():
    lengths = wave_lengths(60, wave_noise=1)
    here = lengths[:, 700]
    crests = np.flatnonzero((here[1:-1] < here[:-2]) & (here[1:-1] < here[2:])) + 1
    assert len(crests) == pytest.approx(60, abs=2)
    assert np.ptp(np.diff(crests)) > 12 and np.ptp(here[crests]) > 0.1
    assert lengths.min() >= 1 - 0.3 * 1.35 and lengths.max() <= 1
    turning = np.diff(np.sign(np.diff(lengths, axis=1)), axis=1) > 0
    assert 3 <= turning.sum(axis=1).min() <= turning.sum(axis=1).max() <= 5


@pytest.mark.parametrize(
    "curve", [[(0, 0, 0)], [(1, 1, 1)] * 2, [(0, 0), (1, 1)], "spine", [(0, 0, np.nan)] * 2]
)
def test_a_curve_that_is_no_curve_is_refused(curve):
    with pytest.raises(InputError, match=r'body "it": fibre_curve .* two or more different'):
        flesh(fibre_curve=curve)


def test_a_scene_file_reads_a_curve_from_a_line_in_a_file(tmp_path):
    (tmp_path / "bar.obj").write_text(obj_text(BAR))
    (tmp_path / "spine.obj").write_text("v 1 0 0\nv 0 0 0\nv 2 1 0\nl 2 1 3\n")
    text = '[[body]]\nname = "it"\nkind = "solid"\nmesh = "bar.obj"\nfibre_curve = "{}.obj"'
    (path := tmp_path / "a.toml").write_text(text.format("spine"))
    assert pliant.load_scene(path).bodies[0].fibre_curve[:, 0].tolist() == [0, 1, 2]
    path.write_text(text.format("bar"))
    with pytest.raises(InputError, match=r'body "it": fibre_curve must be a file of one line'):
        pliant.load_scene(path)
