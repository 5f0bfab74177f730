"""A frame's state as the start of a scene, in both solvers."""

import dataclasses

import numpy as np
import pytest

import pliant
from pliant import InputError, Keys
from pliant.scene.fingerprint import fingerprint
from tests.final_scenes import KINDS, body, crosses, made_of, run, sheet, straight, where
from tests.garments import BOTH, COTTON, cloth, gaps, panel, seam, start
from tests.scenes import VACUUM, WEIGHTLESS, G, ball, box
from tests.solvers.cloth.test_seams import sleeve
from tests.solvers.flesh.test_jiggle import trunk

CURTAIN = sheet((0.4, 0.3), (8, 6))
RAIL = where(CURTAIN, lambda x, y, z: y > 0.149)
SETTLING = {
    "jelly": lambda: [body("solid", young=2e4, damping=20, location=(0, 0, 0.11))],
    "pile": lambda: [
        body(
            "rigid", name=f"b{n}", location=(0.05 * n, 0, 0.12 + 0.24 * n), rotation=(3, 0, 20 * n)
        )
        for n in range(3)
    ],
    "shrunk curtain": lambda: [
        made_of("cotton", CURTAIN, pins=RAIL, air_drag=8, shrink=0.1, location=(0, 0, 1))
    ],
    "rope": lambda: [
        body("rod", straight(0.8, 25), location=(0, 0, 0.22), radius=0.005, air_drag=5),
        body("collider", box((0.2, 0.4, 0.2)), "crate", location=(0, 0, 0.1)),
    ],
}


def everything(simulation):
    return np.concatenate([simulation.positions(each.name) for each in simulation.scene.bodies])


def again(simulation, **changes):
    return pliant.Simulation(dataclasses.replace(simulation.as_start(), **changes), warn=False)


def changed(scene, **settings):
    first, *others = scene.bodies
    return dataclasses.replace(scene, bodies=[dataclasses.replace(first, **settings), *others])


def drift(simulation, settled, frames=6):
    """The furthest that any vertex gets from there, on the start frame or after."""
    most = abs(everything(simulation) - settled).max()
    for _ in range(frames):
        simulation.step()
        most = max(most, np.linalg.norm(everything(simulation) - settled, axis=1).max())
    return most


def advanced(simulation, frames):
    for _ in range(frames):
        simulation.step()
    return simulation


@BOTH
@pytest.mark.parametrize("what", SETTLING)
def test_a_settled_scene_starts_there_and_stays_still(solver, what):
    simulation = start(solver, *SETTLING[what](), ground=True)
    modelled = everything(simulation)
    settled = everything(advanced(simulation, 72))
    restarted = again(simulation)
    assert restarted.frame == 1 and abs(settled - modelled).max() > 0.01
    assert drift(restarted, settled) < 1e-3 and not restarted.messages
    other = again(simulation, solver="live" if solver == "final" else "final")
    assert drift(other, settled) < 6e-3


@BOTH
@pytest.mark.parametrize("kind", KINDS)
def test_a_thrown_body_flies_on_with_its_speed_and_its_spin(solver, kind):
    throw = {"velocity": (1, 0, 2), "angular_velocity": (0, 0, 120), "rotation": (0, 0, 30)}
    simulation = start(solver, body(kind, scale=(1, -2, 1), location=(0, 3, 0), **throw), **VACUUM)
    x = run(restarted := again(advanced(simulation, 6)), 6)
    assert x.mean(axis=0) == pytest.approx((0.5, 3, 1 - G / 8), abs=0.02)
    assert x == pytest.approx(run(simulation, 6), abs=0.005)
    assert restarted.seconds == pytest.approx(0.25)


@BOTH
def test_the_rest_shape_stays_as_modelled(solver):
    mesh = box((0.4, 0.3, 0.2), (4, 3, 2))
    squashed = body("cage", mesh, start_vertices=mesh.vertices * (1, 1, 0.7), damping=20)
    simulation = start(solver, squashed, **WEIGHTLESS)
    assert np.ptp(simulation.positions("it"), axis=0) == pytest.approx((0.4, 0.3, 0.14), abs=2e-3)
    assert np.ptp(run(simulation, 24), axis=0) == pytest.approx((0.4, 0.3, 0.2), abs=2e-3)


@BOTH
def test_a_state_outlasts_a_change_of_resolution_and_moves_with_its_body(solver):
    jelly = body("cage", ball(0.2, 8), young=1e5, velocity=(2, 0, 0), angular_velocity=(0, 90, 0))
    simulation = advanced(start(solver, jelly, **WEIGHTLESS), 12)
    scene = changed(simulation.as_start(), resolution=0.06, location=(0, 5, 0))
    finer = pliant.Simulation(scene)
    assert len(finer.nodes("it")) > 2 * len(simulation.nodes("it"))
    assert run(finer, 4) - (0, 5, 0) == pytest.approx(run(simulation, 4), abs=1e-3)


@BOTH
def test_a_sewn_garment_starts_sewn_and_on_its_form(solver):
    mesh, stitches, form = sleeve()
    simulation = start(solver, cloth(mesh, seams=stitches, air_drag=4, **COTTON), form)
    settled = everything(advanced(simulation, 80))
    restarted = again(simulation)
    assert not restarted.solver.solver.model.seams
    assert drift(restarted, settled, 3) < 2.5e-3
    assert gaps(stitches, restarted.positions("cloth")).max() < 1e-9


@BOTH
def test_a_seam_between_two_cloths_starts_shut_and_holds(solver):
    (front, a), (back, b) = (panel((0.33, 0.4), (8, 10), (0, y, 0), True) for y in (-0.14, 0.14))
    stitches = np.concatenate([seam(a[0], b[0]), seam(a[-1], b[-1])])
    bodies = [cloth(m, n, air_drag=4, **COTTON) for m, n in ((front, "cloth"), (back, "back"))]
    sewn = [pliant.Seam(bodies=("cloth", "back"), stitches=stitches)]
    simulation = advanced(start(solver, *bodies, sleeve()[2], seams=sewn), 120)
    restarted = again(simulation)
    assert drift(restarted, everything(simulation)) < 0.01
    assert gaps(stitches, restarted.positions("cloth"), restarted.positions("back")).max() < 1e-3
    shown = changed(simulation.as_start(), start_vertices=simulation.positions("cloth"))
    from_shown = advanced(pliant.Simulation(shown), 6)
    assert gaps(stitches, from_shown.positions("cloth"), from_shown.positions("back")).max() < 1e-3


@BOTH
def test_a_state_stands_in_for_the_pre_roll_and_keeps_the_rest_pose(solver):
    stretched = Keys([(1, CURTAIN.vertices * (0.6, 1, 1))])
    curtain = made_of("cotton", CURTAIN, pins=RAIL, pins_follow=True, deform=stretched, air_drag=8)
    simulation = start(solver, curtain, pre_roll=72)
    restarted = again(simulation)
    assert restarted.frame == 1 and restarted.seconds == pytest.approx(0)
    assert restarted.simulation_mesh("it").rest == pytest.approx(CURTAIN.vertices)
    assert drift(restarted, everything(simulation)) < 1.5e-3
    more = again(simulation, bodies=[*restarted.scene.bodies, body("rigid", name="new")])
    assert any(text.startswith("new starts as modelled") for text in more.messages)


@BOTH
def test_glue_holds_where_it_was_modelled(solver):
    base = body("rigid", name="base", location=(0, 0, 0.3), velocity=(1, 0, 0))
    tail = body("cloth", location=(0.3, 0, 0.42), glue_to="base", glue_weights=[(0, 1), (1, 1)])
    simulation = advanced(start(solver, base, tail, ground=True), 10)
    assert run(again(simulation), 2)[:2] == pytest.approx(run(simulation, 2)[:2], abs=2e-3)


@BOTH
def test_sagging_flesh_starts_sagged(solver):
    simulation = start(solver, trunk(damping=20, air_drag=10))
    modelled, settled = everything(simulation), everything(advanced(simulation, 30))
    assert drift(again(simulation), settled) < 0.1 * abs(settled - modelled).max()


def test_a_body_that_was_let_go_no_longer_waits_but_one_that_waits_still_does():
    early, late = (body("rigid", name=f"{n}", start_frame=n, location=(n, 0, 0)) for n in (3, 20))
    simulation = advanced(start("live", early, late, **VACUUM), 8)
    restarted = advanced(again(simulation), 6)
    assert restarted.positions("3")[:, 2].mean() == pytest.approx(-G / 8, rel=0.03)
    assert restarted.positions("20")[:, 2].mean() == pytest.approx(0, abs=1e-6)


@BOTH
def test_a_new_pin_holds_where_the_state_has_it_and_animated_ones_are_named(solver):
    simulation = advanced(start(solver, made_of("cotton", CURTAIN, pins=RAIL)), 8)
    low = simulation.positions("it")[:, 2].argmin()
    pinned = pliant.Simulation(changed(simulation.as_start(), pins=[*RAIL, low]))
    assert run(pinned, 4)[low] == pytest.approx(simulation.positions("it")[low], abs=1e-5)
    hook = pliant.Hook(pins=RAIL, location=Keys([(1, (0, 0, 0)), (9, (0.2, 0, 0))]))
    hooked = advanced(start(solver, made_of("cotton", CURTAIN, hooks=[hook])), 8)
    assert any("pins of it start up to 0.2 m" in text for text in again(hooked).messages)


def _sheets(depth):
    """Two layers of one cloth, of which the upper one starts with a dimple through the lower."""
    layer = sheet((0.2, 0.2), (10, 10))
    x, count = layer.vertices, len(layer.vertices)
    both = pliant.Mesh(
        np.vstack([x, x + np.array([0.003, 0.004, 0.1])]),
        np.vstack([layer.triangles, layer.triangles + count]),
    )
    given = both.vertices.copy()
    given[count:, 2] = 0.002 - (0.002 + depth) * np.exp(-(x**2).sum(axis=1) / 0.03**2)
    return made_of("cotton", both, start_vertices=given)


def test_final_undoes_a_shallow_crossing_that_live_left():
    assert crosses(live := start("live", _sheets(0.001), **WEIGHTLESS))
    simulation = start("final", _sheets(0.001), **WEIGHTLESS)
    assert abs(everything(simulation) - everything(live)).max() < 0.004
    for _ in range(4):
        assert not crosses(simulation)
        simulation.step()


def test_final_parts_bodies_that_sank_into_each_other_and_into_the_ground():
    mesh = box((0.2,) * 3)
    bricks = [
        body("rigid", mesh, f"{n}", location=(0, 0, n), start_vertices=mesh.vertices - (0, 0, z))
        for n, z in ((1, 0.902), (2, 1.705))
    ]
    simulation = start("final", *bricks, ground=True)
    assert not crosses(simulation) and not crosses(advanced(simulation, 3))
    assert simulation.positions("2")[:, 2].mean() == pytest.approx(0.3, abs=0.003)


def test_final_refuses_a_state_that_stays_crossed():
    crate = body("collider", box((0.2,) * 3), "crate", location=(0, 0, -1))
    mesh = box((0.2,) * 3)
    sunk = body("rigid", mesh, start_vertices=mesh.vertices - (0.1, 0.1, 0.9))
    with pytest.raises(InputError, match='"it": in its start state it crosses body "crate" near'):
        start("final", crate, sunk)
    assert start("live", crate, sunk).overlaps[0].bodies == ("crate", "it")


@BOTH
def test_a_bake_gives_a_start_and_starts_from_one(solver, tmp_path):
    thrown = body("cage", velocity=(1, 0, 0))
    slowed = Keys([(1, 1), (9, 0.5)])
    scene = start(solver, thrown, frame_end=9, time_scale=slowed, **VACUUM).scene
    bake = pliant.bake(scene, tmp_path / "first")
    for frame in (5, 9):
        seconds = sum(slowed.at(each) for each in range(2, frame + 1)) / 24
        speeds = bake.as_start(scene, frame).bodies[0].start_velocities
        assert speeds.mean(axis=0) == pytest.approx((1, 0, -G * seconds), abs=0.06)
    pliant.save_scene(bake.as_start(scene, 5), tmp_path / "later.toml")
    later = pliant.load_scene(tmp_path / "later.toml")
    assert fingerprint(later) == fingerprint(bake.as_start(scene, 5))
    second = pliant.bake(later, tmp_path / "second")
    assert second.positions("it", 1) == pytest.approx(bake.positions("it", 5), abs=1e-5)
    assert 'body "it": start_vertices has changed' in bake.differences(later)


def test_a_state_that_does_not_fit_is_refused_by_name():
    with pytest.raises(InputError, match='"it": start_vertices has 63 rows, but the mesh has 8 '):
        body("rigid", start_vertices=CURTAIN.vertices)
    with pytest.raises(InputError, match="start_velocities, but no start_vertices"):
        body("rigid", start_velocities=np.ones((8, 3)))
    with pytest.raises(InputError, match="must be a list of rows of 3 numbers"):
        body("rigid", start_velocities=[(1, 2, np.nan)] * 8)
    hook = pliant.Hook(pins=RAIL, location=Keys([(1, (0, 0, 0)), (9, (0, 0.6, 0))]))
    hem = where(CURTAIN, lambda x, y, z: y < -0.149)
    simulation = start("live", body("cloth", CURTAIN, pins=hem, hooks=[hook], fail_stretch=1.3))
    assert len(simulation.as_start().bodies[0].start_vertices) == len(CURTAIN.vertices)
    with pytest.raises(InputError, match='"it": it has torn'):
        advanced(simulation, 9).as_start()


@BOTH
def test_a_run_from_a_tight_start_state_resumes_bit_for_bit(solver):
    first, second = (start(solver, _sheets(0.001)) for _ in "12")
    second.restore(advanced(first, 2).state())
    assert np.array_equal(run(first, 3), run(second, 3))


def test_a_body_that_was_modelled_tangled_may_start_so_in_final():
    bricks = [
        body("rigid", name=f"{n}", location=(0.1 * n,) * 3, rotation=(0, 0, n)) for n in (0, 1)
    ]
    simulation = again(advanced(start("final", *bricks), 3))
    assert simulation.overlaps[0].bodies == ("0", "1")
    assert run(simulation, 3, "0")[:, 2].mean() == pytest.approx(-G / 32, abs=0.01)
