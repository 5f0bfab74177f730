"""Slow motion, the pre-roll, late starts and keyed weights, in both solvers."""

import dataclasses

import numpy as np
import pytest

import pliant
from pliant import Field, InputError, Inputs, Keys
from tests.final_scenes import KINDS, body, crosses, made_of, run, sheet, where
from tests.garments import BOTH, COTTON, gaps, panel, seam, start, together
from tests.scenes import VACUUM, WEIGHTLESS, G, ball, box

CURTAIN = sheet((0.4, 0.3), (8, 6))
RAIL = where(CURTAIN, lambda x, y, z: y > 0.149)


def painted(vertices, weight=1):
    return [(vertex, weight) for vertex in vertices]


def centre(simulation, name="it"):
    return simulation.positions(name).mean(axis=0)


def path(simulation, frames, name="it"):
    """Rows of the simulated seconds and the centre."""
    rows = [(simulation.seconds, *centre(simulation, name))]
    for _ in range(frames):
        simulation.step()
        rows.append((simulation.seconds, *centre(simulation, name)))
    return np.array(rows)


@BOTH
@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("scale", [0.1, 3])
def test_a_fall_takes_its_simulated_seconds(solver, kind, scale):
    simulation = start(solver, body(kind), time_scale=scale, **VACUUM)
    frames = round(0.5 * 24 / scale)
    assert -run(simulation, frames)[:, 2].mean() == pytest.approx(G / 8, rel=0.02)
    assert simulation.seconds == pytest.approx(0.5)


@BOTH
def test_a_hit_that_is_slowed_to_a_tenth_and_back_moves_as_the_unslowed_one(solver):
    jelly = body("cage", box((0.2,) * 3), young=3e4, resolution=0.05, location=(0, 0, 0.101))
    # The ball buries itself, and a hair's breadth of aim changes the jelly's travel by 3%.
    shots = [
        body("rigid", ball(0.06, 6), "ball", location=(-0.6, 0, z), velocity=(4, 0, 0.5), mass=4)
        for z in (0.1599, 0.16, 0.1601)
    ]
    slowed = Keys([(2, 1), (4, 0.1), (34, 0.1), (38, 1)])
    plain, slow = (
        np.mean(
            [
                path(start(solver, jelly, shot, ground=True, time_scale=scale), frames)
                for shot in shots
            ],
            axis=0,
        )
        for scale, frames in ((1, 11), (slowed, 42))
    )
    assert slow[-1, 0] > plain[-1, 0] and np.diff(slow[:, 0]).min() == pytest.approx(1 / 240)
    travel = plain[-1, 1] - plain[0, 1]
    assert travel > 0.03
    assert np.interp(plain[:, 0], slow[:, 0], slow[:, 1]) == pytest.approx(
        plain[:, 1], abs=0.1 * travel
    )


@BOTH
def test_slowed_cloth_swings_as_it_does_at_full_speed(solver):
    curtain = made_of("cotton", CURTAIN, pins=RAIL)
    plain, slow = (run(start(solver, curtain, time_scale=1 / n), 9 * n) for n in (1, 8))
    assert plain[:, 2].min() < -0.2 and abs(slow - plain).max() < 0.03


@BOTH
@pytest.mark.parametrize("kind", KINDS)
def test_time_stops_and_goes_on_with_the_same_speed(solver, kind):
    stopped = Keys([(5, 1), (6, 0), (15, 0), (16, 1)])
    simulation = start(solver, body(kind), time_scale=stopped, **VACUUM)
    before = run(simulation, 4)
    assert run(simulation, 10) == pytest.approx(before, abs=1e-4)
    assert -run(simulation, 8)[:, 2].mean() == pytest.approx(G / 8, rel=0.03)


@BOTH
def test_a_collider_keeps_to_the_timeline_in_slow_motion(solver):
    rising = Keys([(1, (0, 0, -0.152)), (11, (0, 0, -0.102))])
    lift = body("collider", box((1, 1, 0.1)), "lift", location=rising)
    simulation = start(solver, body("rigid"), lift, time_scale=0.1, **WEIGHTLESS)
    run(simulation, 10)
    assert simulation.state().velocities[:4, 2] == pytest.approx(0.005 * 240, rel=0.1)


@BOTH
def test_gusts_and_a_resumed_run_go_by_the_simulated_clock(solver):
    wind = Field(kind="wind", strength=5, noise=1)
    world = {"fields": [wind], "time_scale": Keys([(1, 1), (6, 0.2)])}
    first, second = (start(solver, made_of("cotton", CURTAIN, pins=RAIL), **world) for _ in "12")
    run(first, 7)
    second.restore(first.state())
    assert second.seconds == first.seconds < 7 / 24 / 2
    assert np.array_equal(run(first, 4), run(second, 4))


@BOTH
def test_the_start_frame_shows_the_end_of_the_pre_roll(solver, tmp_path):
    curtain = made_of("cotton", CURTAIN, pins=RAIL)
    rolled = start(solver, curtain, pre_roll=10, frame_start=101, frame_end=104)
    early = start(solver, curtain)
    assert rolled.frame == 101 and np.array_equal(rolled.positions("it"), run(early, 10))
    bake = pliant.bake(rolled.scene, tmp_path / "bake")
    assert bake.frames == range(101, 105)
    assert bake.positions("it", 101) == pytest.approx(rolled.positions("it"), abs=1e-6)
    assert bake.positions("it", 104) == pytest.approx(run(early, 3), abs=1e-6)
    bake.validate(rolled.scene)


@BOTH
def test_a_garment_is_sewn_at_rest_and_rides_its_rig_into_the_first_pose(solver):
    panels = (panel((0.33, 0.3), (8, 6), (0, y, 0), upright=True) for y in (-0.14, 0.14))
    mesh, front, back = together(*panels)
    stitches = np.concatenate([seam(front[0], back[0]), seam(front[-1], back[-1])])
    egg = ball(1, 6)
    egg = pliant.Mesh(egg.vertices * (0.125, 0.125, 0.6) - (0, 0, 0.5), egg.triangles)
    about = egg.vertices * (-1, -1, 1) + (0.4, 0, 0)
    walk = Keys([(1, about), (9, about + np.array([0.1, 0, 0]))])
    sleeve = body("cloth", mesh, seams=stitches, air_drag=4, **COTTON)
    simulation = start(solver, sleeve, body("collider", egg, "form", deform=walk), pre_roll=72)
    x = simulation.positions("it")
    assert simulation.frame == 1 and gaps(stitches, x).max() < 1e-9
    assert simulation.positions("form") == pytest.approx(about, abs=1e-3)
    assert x.mean(axis=0)[:2] == pytest.approx((0.4, 0), abs=0.01)
    assert x[front, 1].mean() > 0.03
    # The sleeve stands on its lower rim, and a flap of the upper one may topple at any time.
    state, nodes = simulation.state(), simulation.model.body("it").nodes
    speeds = abs(state.velocities).max(axis=1)
    assert speeds[state.positions[:, 2] < -0.05].max() < 0.1 and np.median(speeds[nodes]) < 0.02


@BOTH
@pytest.mark.parametrize("kind", KINDS)
def test_a_body_keeps_to_its_animation_and_leaves_it_with_its_speed(solver, kind):
    moves = {"location": Keys([(1, (0, 0, 0)), (25, (2, 0, 0))]), "velocity": (0, 1, 0)}
    simulation = start(solver, body(kind, start_frame=7, **moves), **VACUUM)
    first = simulation.positions("it")
    assert run(simulation, 6) - first == pytest.approx(np.tile((0.5, 0, 0), (len(first), 1)))
    assert (run(simulation, 12) - first).mean(axis=0) == pytest.approx((1.5, 0.5, -G / 8), abs=0.02)


@BOTH
@pytest.mark.parametrize("kind", ["cage", "cloth", "rigid"])
def test_a_body_that_waits_bears_others_and_then_falls_with_them(solver, kind):
    lifted = Keys([(1, (0, 0, 0)), (7, (0, 0, 0.05))])
    shelf = body(kind, name="shelf", start_frame=13, location=lifted)
    top = shelf.mesh.vertices[:, 2].max()
    simulation = start(solver, shelf, body("rigid", box((0.05,) * 3), location=(0, 0, top + 0.04)))
    assert run(simulation, 12)[:, 2].min() == pytest.approx(top + 0.05, abs=0.004)
    assert run(simulation, 12)[:, 2].max() < -0.3
    assert solver == "live" or not crosses(simulation)


@BOTH
def test_a_body_that_waits_on_a_table_stays_on_it_and_others_keep_their_dents(solver):
    table = body("collider", box((2, 2, 0.1)), "table", location=(0, 0, -0.05))
    cup = body("rigid", box((0.1,) * 3), location=(0.5, 0, 0.05), start_frame=20)
    lumps = [
        made_of("clay", box((0.1,) * 3), name, location=(x, 0, 0.06), resolution=0.03, **own)
        for name, x, own in (
            ("dented", 0, {"velocity": (0, 0, -6)}),
            ("late", -0.5, {"start_frame": 20}),
        )
    ]
    simulation = start(solver, table, cup, *lumps)
    height = np.ptp(run(start(solver, table, lumps[0]), 30, "dented")[:, 2])
    assert height < 0.092
    assert np.ptp(run(simulation, 30, "dented")[:, 2]) == pytest.approx(height, abs=0.002)
    assert centre(simulation) == pytest.approx((0.5, 0, 0.05), abs=0.003)


@BOTH
def test_a_pin_is_let_go_on_its_frame(solver, tmp_path):
    keys = Keys([(9, painted(RAIL)), (10, painted(RAIL[:1]))])
    simulation = start(solver, made_of("cotton", CURTAIN, pin_weights=keys), frame_end=24)
    assert run(simulation, 8)[RAIL] == pytest.approx(CURTAIN.vertices[RAIL], abs=1e-6)
    assert run(simulation, 1)[RAIL[-1], 2] < -0.003
    x = run(simulation, 14)
    assert x[RAIL[0]] == pytest.approx(CURTAIN.vertices[RAIL[0]], abs=1e-6)
    assert x[RAIL[-1], 2] < -0.2
    pliant.save_scene(simulation.scene, tmp_path / "scene.toml")
    bake = pliant.bake(pliant.load_scene(tmp_path / "scene.toml"), tmp_path / "bake")
    assert bake.positions("it", 24) == pytest.approx(x, abs=1e-6)
    bake.validate(simulation.scene)
    later = made_of("cotton", CURTAIN, pin_weights=Keys([(9, painted(RAIL)), (10, [])]))
    with pytest.raises(InputError, match="pin_weights"):
        bake.validate(dataclasses.replace(simulation.scene, bodies=[later]))


@BOTH
def test_a_pin_that_is_painted_later_catches_its_vertex_where_it_is(solver):
    keys = Keys([(5, []), (6, painted(RAIL))])
    simulation = start(solver, made_of("cotton", CURTAIN, pin_weights=keys))
    caught = run(simulation, 4)[RAIL]
    x = run(simulation, 12)
    assert caught[:, 2].max() < -0.05 and x[RAIL] == pytest.approx(caught, abs=1e-6)
    assert x[:, 2].min() < caught[:, 2].min() - 0.2


@BOTH
def test_pins_that_follow_throw_what_they_let_go(solver):
    moves = {"location": Keys([(1, (0, 0, 0)), (25, (2, 0, 0))]), "pins_follow": True}
    every = Keys([(6, painted(range(len(CURTAIN.vertices)))), (7, [])])
    simulation = start(solver, made_of("cotton", CURTAIN, pin_weights=every, **moves), **VACUUM)
    assert run(simulation, 17).mean(axis=0) == pytest.approx((17 / 12, 0, -G / 8), abs=0.03)


@BOTH
@pytest.mark.parametrize("name", ["attach_weights", "stiffness_weights", "shrink_weights"])
def test_keyed_weights_end_as_the_same_painted_ones_do(solver, name):
    every, given = range(len(CURTAIN.vertices)), {"pins": RAIL, "air_drag": 15, "poisson": 0}
    given |= {
        "attach_weights": {"attach_stiffness": 0.6},
        "stiffness_weights": {"young": 2e5, "rotation": (90, 0, 0)},
        "shrink_weights": {"shrink": 0.2, "young": 1e6, "rotation": (90, 0, 0)},
    }[name]
    first, last = painted(every), painted(every, 0.05)
    ends = [
        run(start(solver, body("cloth", CURTAIN, **given, **{name: weights})), 48)
        for weights in (first, last, Keys([(4, first), (7, last)]))
    ]
    assert abs(ends[2] - ends[1]).max() < 0.1 * abs(ends[0] - ends[1]).max()


@BOTH
@pytest.mark.parametrize("frames", [3, 6, 9])
def test_a_run_resumes_bit_for_bit_around_a_cue(solver, frames):
    keys = Keys([(5, painted(RAIL)), (9, painted(RAIL[:2]))])
    bodies = (
        made_of("cotton", CURTAIN, pin_weights=keys, fail_stretch=3),
        body("cage", name="jelly", location=(0, 0, 0.15), start_frame=7, density=5, young=300),
    )
    first, second = (start(solver, *bodies) for _ in "12")
    run(first, frames)
    state, x = first.state(), run(first, 12 - frames)
    for simulation in (first, second):
        simulation.restore(state)
        assert np.array_equal(run(simulation, 12 - frames), x)


def test_weights_can_be_given_frame_by_frame():
    keyed = made_of("cotton", CURTAIN, pin_weights=Keys([(1, painted(RAIL))]))
    simulation = start("live", keyed)
    for _ in range(8):
        simulation.step(Inputs({}, [{}], weights={"it": {"pin_weights": []}}))
    assert simulation.positions("it")[:, 2].max() < -0.1
    with pytest.raises(InputError, match="pin_weights names vertex 999"):
        simulation.step(Inputs({}, [{}], weights={"it": {"pin_weights": [(999, 1)]}}))
    with pytest.raises(InputError, match="Only a table that is keyed"):
        simulation.step(Inputs({}, [{}], weights={"it": {"attach_weights": []}}))


def test_what_cannot_start_late_is_refused_by_name():
    with pytest.raises(InputError, match=r'"it": it has a start_frame, but seams.*pre_roll'):
        start("live", body("cloth", seams=[(0, 9)], start_frame=5))
    with pytest.raises(InputError, match=r'"it": .*would stay behind. Set pins_follow'):
        body("cloth", pins=[0], start_frame=5, location=Keys([(1, (0, 0, 0)), (2, (1, 0, 0))]))
