"""Gravity's multiplier and force fields, against known answers and with each of them off."""

import dataclasses

import numpy as np
import pytest

import pliant
from pliant import Field, InputError, Inputs, Keys
from pliant.model import force_fields
from pliant.scene.fingerprint import fingerprint
from tests.final_scenes import KINDS, body, final, sheet, start
from tests.scenes import VACUUM, WEIGHTLESS, G, box, run, track

SOLVERS = pytest.mark.parametrize("solver", ["live", "final"])


def velocity(simulation, name="it"):
    """Of the centre of mass."""
    nodes = simulation.model.body(name).nodes
    return np.average(simulation.state().velocities[nodes], 0, simulation.model.masses[nodes])


def after(frames, *bodies, **world):
    run(simulation := start(*bodies, **world), frames, bodies[0].name)
    return simulation


def row(**settings):
    field = Field(**settings)
    return force_fields.row_of(field, Inputs.at(final(body("rod"), fields=[field]), 1).fields[0], 0)


@SOLVERS
@pytest.mark.parametrize("kind", KINDS)
def test_each_body_has_its_own_gravity(solver, kind):
    scales = {"a": 1, "b": 0, "c": -0.5, "d": Keys([(4, 0), (5, 2)])}
    bodies = [
        body(kind, name=name, location=(3 * n, 0, 0), gravity_scale=scale)
        for n, (name, scale) in enumerate(scales.items())
    ]
    falling = after(6, *bodies, solver=solver, **VACUUM)
    speeds = [velocity(falling, name)[2] for name in scales]
    assert speeds == pytest.approx(-G / 4 * np.array([1, 0, -0.5, 1]), abs=0.005)


@SOLVERS
@pytest.mark.parametrize("kind", KINDS)
def test_a_lighter_body_is_pushed_faster(solver, kind):
    cases = {"water": {}, "light": {"density": 250}, "deaf": {"field_scale": 0}}
    bodies = [
        body(kind, name=name, location=(0, 3 * n, 0), **own)
        for n, (name, own) in enumerate(cases.items())
    ]
    push = Field(kind="force", shape="plane", location=(-9, 0, 0), rotation=(0, 90, 0), strength=2)
    blown = after(6, *bodies, solver=solver, fields=[push], **WEIGHTLESS, **VACUUM)
    found = np.array([velocity(blown, name) for name in cases])
    assert found == pytest.approx(np.outer([0.5, 2, 0], [1, 0, 0]), abs=0.005)


@SOLVERS
@pytest.mark.parametrize("kind", ["cage", "rigid"])
@pytest.mark.parametrize("density", [100, 0.5])
def test_flow_levels_off_at_the_wind_s_speed_however_light_the_body(solver, kind, density):
    winds = [Field(kind="wind", strength=strength) for strength in (2, 4)]
    own = {} if kind == "rigid" else {"young": 10 * density}
    blown = start(body(kind, density=density, **own), solver=solver, fields=winds, **WEIGHTLESS)
    speeds = np.diff(track(blown, 14, "it")[:, :, 2].mean(axis=1)) * 24
    assert speeds[-1] == pytest.approx(3, rel=0.01) and speeds.max() < 3.03


@SOLVERS
def test_a_field_bends_a_beam_as_the_same_gravity_does(solver):
    mesh = box((1, 0.2, 0.2))
    beam = body("cage", mesh, pins=np.flatnonzero(mesh.vertices[:, 0] < 0), young=1e6, damping=30)
    down = Field(kind="wind", strength=-3, flow=0)
    worlds = {"gravity": (0, 0, -3)}, {"fields": [down], **WEIGHTLESS}
    heavy, blown = (after(12, beam, solver=solver, **world).positions("it") for world in worlds)
    assert abs(heavy - mesh.vertices).max() > 0.04
    assert blown == pytest.approx(heavy, abs=5e-4)


@SOLVERS
@pytest.mark.parametrize("kind", ["cage", "rigid"])
def test_a_vortex_spins_a_body_on_its_axis(solver, kind):
    for strength in (2, 0):
        vortex = Field(kind="vortex", shape="point", strength=strength, location=(50, 0, 0))
        it = body(kind, box((0.4, 0.4, 0.004)), location=(50, 0, 0))
        spun = after(3, it, solver=solver, fields=[vortex], **WEIGHTLESS)
        arms, v = spun.nodes("it") - (50, 0, 0), spun.state().velocities
        spin = np.cross(arms, v)[:, 2].sum() / (arms[:, :2] ** 2).sum()
        assert spin == pytest.approx(strength / 8, rel=0.06, abs=1e-4)


@SOLVERS
def test_a_strong_field_does_not_blow_a_body_through_a_wall(solver):
    wall = body("collider", box((0.02, 2, 2)), "wall", location=(1.5, 0, 0))
    wind = Field(kind="wind", rotation=(0, 90, 0), strength=200, flow=0)
    blown = start(body("rigid", density=100), wall, solver=solver, fields=[wind], **WEIGHTLESS)
    assert 1.45 < track(blown, 4, "it")[:, :, 0].max() < 1.5


@SOLVERS
def test_a_flag_flies_in_the_wind_and_hangs_without(solver):
    mesh = sheet((0.6, 0.4), (6, 4))
    flag = body("cloth", mesh, pins=np.flatnonzero(mesh.vertices[:, 0] < -0.29), density=100)
    wind = Field(kind="wind", rotation=(0, 90, 0), strength=8, flow=1)
    drops = [
        after(30, dataclasses.replace(flag, air_drag=4), solver=solver, fields=blowing)
        .positions("it")[:, 2]
        .min()
        for blowing in ([wind], [])
    ]
    assert drops[0] > -0.08 and drops[1] < -0.5


@SOLVERS
def test_keys_and_inputs_move_a_field(solver):
    keyed = Field(
        location=Keys([(3, (-1, 0, 0)), (4, (0, -1, 0))]), strength=Keys([(5, 1), (6, 0)])
    )
    small = body("rigid", box((0.02,) * 3))
    by_keys = after(6, small, solver=solver, fields=[keyed], **WEIGHTLESS)
    assert velocity(by_keys) == pytest.approx((1 / 12, 1 / 12, 0), abs=0.002)
    by_inputs = start(small, solver=solver, fields=[Field()], **WEIGHTLESS)
    for frame in range(2, 8):
        values = {"location": keyed.location.at(frame), "strength": keyed.strength.at(frame)}
        by_inputs.step(Inputs({}, [{}], fields=[values]))
    assert np.array_equal(by_inputs.positions("it"), by_keys.positions("it"))
    with pytest.raises(InputError, match="2 fields, but the scene has 1"):
        by_inputs.step(Inputs({}, [{}], fields=[{}, {}]))
    with pytest.raises(InputError, match='field: "seed" cannot be animated'):
        by_inputs.step(Inputs({}, [{}], fields=[{"seed": 1}]))


@pytest.mark.parametrize("falloff", ["sphere", "cone"])
def test_both_solvers_feel_the_same_turbulence(falloff):
    def moved(solver, seed):
        stir = Field(kind="turbulence", strength=5, seed=seed, falloff=falloff, radial_power=0.1)
        it = body("cage", box((0.1,) * 3), location=(0.3, 2, 1))
        return velocity(after(4, it, solver=solver, fields=[stir], **WEIGHTLESS))

    assert moved("live", 1) == pytest.approx(moved("final", 1), abs=0.002)
    assert np.linalg.norm(moved("live", 1) - moved("live", 2)) > 0.03


def test_a_restored_state_repeats_the_motion():
    it = body("cage", location=(1, 0, 0))
    blown = after(2, it, solver="live", fields=[Field(kind="vortex", strength=4)])
    state, expected = blown.state(), run(blown, 3, "it")
    blown.restore(state)
    assert np.array_equal(run(blown, 3, "it"), expected)


def test_a_scene_without_fields_has_no_stage_for_them():
    for blowing in ([], [Field()]):
        stages = start(body("cage"), solver="live", fields=blowing).solver.seconds()
        assert ("add_field_forces" in stages) == bool(blowing)


@pytest.mark.parametrize("power", [0, 0.3, 2, 10])
def test_falloff_follows_its_power(power):
    distances = np.geomspace(1e-3, 1e4, 50)
    pushes = force_fields.push_at(np.outer(distances, [1, 0, 0]), row(falloff_power=power))[0]
    assert pushes[:, 0] == pytest.approx((1 + distances) ** -power, rel=1e-4, abs=1e-10)


@pytest.mark.parametrize("kind", ["force", "wind", "vortex", "turbulence"])
@pytest.mark.parametrize("shape", ["point", "line", "plane"])
def test_a_push_is_finite_and_within_its_bound(kind, shape):
    points = np.random.default_rng(0).uniform(-0.5, 0.5, (200, 3))
    points[:2] = (0, 0, 0), (0, 0, 0.3)
    for more in ({}, {"inverse_square": True}, {"falloff": "tube"}):
        terms = row(kind=kind, shape=shape, strength=-3, falloff_power=2, **more)
        for centre in np.array([(0, 0, 0), (2, 1, 3)]):
            most = np.linalg.norm(force_fields.push_at(points + centre, terms)[0], axis=1).max()
            assert (
                0 < most <= 1.001 * force_fields.most_push(terms, centre[None], np.array([0.87]))[0]
            )


def test_a_grabbed_body_is_held_whatever_its_gravity():
    for scale in (0, 3):
        held = start(body("rigid", gravity_scale=scale), solver="live")
        target = held.positions("it").mean(axis=0)
        for _ in range(24):
            grab = pliant.Grab("it", list(range(8)), target.tolist(), [1 / 8] * 8)
            held.step(Inputs({}, [{}], grab=grab))
        assert held.positions("it").mean(axis=0) == pytest.approx(target, abs=0.002)


def test_a_balance_of_forces_needs_something_to_hold_against_each_load():
    still = {"quasistatic": True, "ground": True}
    it, wind = body("solid", location=(0, 0, 0.5), gravity_scale=0), Field(kind="wind")
    assert after(1, it, quasistatic=True).positions("it")[:, 2].min() == pytest.approx(0.4)
    with pytest.raises(InputError, match="nothing holds it against gravity"):
        start(dataclasses.replace(it, gravity_scale=-1), **still)
    with pytest.raises(InputError, match="nothing holds it against the force fields"):
        start(it, fields=[wind], **still)
    pinned = dataclasses.replace(it, pins=np.flatnonzero(it.mesh.vertices[:, 0] < -0.1))
    blown = after(1, pinned, fields=[wind], quasistatic=True).positions("it")
    lifted = after(1, dataclasses.replace(pinned, gravity_scale=-1 / G), quasistatic=True)
    assert blown == pytest.approx(lifted.positions("it"), abs=1e-5) and blown[:, 2].max() > 0.603


def test_fields_are_saved_fingerprinted_and_compared(tmp_path):
    gust = Field(name='g"ust', kind="wind", strength=Keys((n, n % 3) for n in range(40)), flow=0)
    plain = final(body("rigid"), solver="live", frame_end=3)
    made = dataclasses.replace(plain, fields=[gust, Field()])
    pliant.save_scene(made, tmp_path / "scene.toml")
    loaded = pliant.load_scene(tmp_path / "scene.toml")
    assert fingerprint(loaded) == fingerprint(made) != fingerprint(plain)
    assert fingerprint(dataclasses.replace(made, fields=made.fields[::-1])) == fingerprint(made)
    pliant.bake(made, tmp_path / "bake")
    (bake := pliant.open_bake(tmp_path / "bake")).validate(loaded)
    with pytest.raises(InputError, match="number of fields is 0, but was baked as 2"):
        bake.validate(plain)
    with pytest.raises(InputError, match="field: strength is 2, but was baked as 1"):
        bake.validate(dataclasses.replace(made, fields=[gust, Field(strength=2)]))
    assert bake.differences(dataclasses.replace(made, fields=[Field(strength=2), gust])) == [
        "field: strength is 2, but was baked as 1"
    ]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[[field]]\nkind = "magnet"', 'field: kind is .* "vortex" or "turbulence"'),
        ("[[field]]\nstrenght = 2", 'Did you mean "strength"'),
        ('[[field]]\nname = "fan"\nflow = -1', 'field "fan": flow is -1'),
        ("[field]\nstrength = 2", "double brackets"),
    ],
)
def test_a_bad_field_is_named(tmp_path, text, cause):
    pliant.save_scene(final(body("rigid")), path := tmp_path / "scene.toml")
    path.write_text(path.read_text() + text)
    with pytest.raises(InputError, match=cause):
        pliant.load_scene(path)
