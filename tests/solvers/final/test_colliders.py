import dataclasses

import numpy as np
import pytest

import pliant
from pliant import Body, InputError, Keys, Mesh, SolveError
from pliant.geometry import shapes
from pliant.solvers.final import time_step
from tests.final_scenes import KINDS, block, body, crosses, final, run, sheet, start
from tests.scenes import VACUUM, WEIGHTLESS, G, ball, box


def collider(mesh=None, name="wall", **settings):
    return Body(name=name, kind="collider", mesh=mesh, **settings)


def pebble(location, size=0.1, **settings):
    return body("rigid", box((size,) * 3), location=location, **settings)


def ramp(first, last, frames=(1, 13)):
    return Keys(zip(frames, (first, last), strict=True))


@pytest.mark.parametrize(
    ("settings", "top"),
    [
        ({"shape": "sphere", "scale": 0.5}, 0.5),
        ({"shape": "box", "scale": (1, 1, 0.2), "location": (0, 0, 1)}, 1.2),
        ({"shape": "capsule", "scale": 0.5}, 1.0),
        ({"shape": "capsule", "scale": 0.5, "rotation": (90, 0, 0)}, 0.5),
        ({"mesh": sheet((1, 1), (1, 1)), "scale": (-1, 1, 1)}, 0.0),
    ],
)
def test_a_body_rests_on_top_of_each_shape(settings, top):
    x = run(start(pebble((0, 0, top + 0.07)), collider(**settings)), 8)
    assert x[:, 2].min() == pytest.approx(top, abs=0.003)


def test_a_bowl_holds_a_body_below_its_rim():
    vertices, triangles = shapes.ball(0.5, 6)
    bowl = Mesh(vertices, triangles[vertices[triangles, 2].max(axis=1) < 1e-9])
    simulation = start(pebble((0.1, 0, 0.1)), collider(bowl))
    x = run(simulation, 24)
    assert -0.5 < x[:, 2].min() < -0.45 and not crosses(simulation)


@pytest.mark.parametrize(("size", "through"), [(0.1, True), (0.6, False)])
def test_only_what_fits_falls_through_a_torus(size, through):
    torus = collider(Mesh(*shapes.torus(0.3, 0.1, 6)))
    height = run(start(pebble((0, 0, 0.45), size), torus), 12)[:, 2].mean()
    assert height == pytest.approx(0.45 - G / 2 * 0.5**2 if through else 0.387, abs=0.003)


@pytest.mark.parametrize(
    "motion",
    [
        {"location": ramp((0, 0, 0), (0, 0, 0.5)), "scale": (1, 1, 0.5)},
        {"scale": ramp((1, 1, 0.5), (1, 1, 1))},
    ],
)
@pytest.mark.parametrize("kind", KINDS)
def test_a_rising_collider_lifts_every_kind_of_body(kind, motion):
    height = 0.503 if kind in ("cloth", "rod") else 0.602
    load = body(kind, location=(0, 0, height), young=1e6)
    simulation = start(load, collider(shape="box", **motion))
    assert run(simulation, 12)[:, 2].min() == pytest.approx(1.001, abs=0.002)
    assert simulation.positions("wall")[:, 2].max() == pytest.approx(1, abs=1e-4)


@pytest.mark.parametrize(("friction", "angle"), [(1, 29.53), (0, 0)])
def test_a_turntable_carries_by_friction(friction, angle):
    """It slips by 0.47 degrees while it gathers speed, as measured with very short steps."""
    table = collider(shape="box", rotation=ramp((0, 0, 0), (0, 0, 30), (1, 25)), friction=friction)
    x, y, _ = run(start(pebble((0.3, 0, 1.051)), table), 24).mean(axis=0)
    assert np.degrees(np.arctan2(y, x)) == pytest.approx(angle, abs=0.15)


@pytest.mark.parametrize("deforming", [False, True])
@pytest.mark.parametrize("friction", [0, 0.1, 0.5])
def test_a_belt_speeds_a_body_up_at_the_rate_of_its_friction(friction, deforming):
    mesh = sheet((4, 1), (2, 1))
    moved = {"deform": ramp(mesh, mesh.vertices + np.array([0.5, 0, 0]))}
    motion = moved if deforming else {"location": ramp((0, 0, 0), (0.5, 0, 0))}
    belt = collider(mesh, friction=friction, **motion)
    simulation = start(body("rigid", location=(0, 0, 0.101), friction=friction), belt)
    run(simulation, 12)
    speed = simulation.state().velocities[:4, 0].mean()
    assert speed == pytest.approx(min(1, friction * G / 2), rel=0.02, abs=1e-3)


@pytest.mark.parametrize("kind", KINDS)
def test_a_deforming_collider_that_would_pass_a_body_in_one_substep_bats_it(kind):
    mesh = sheet((2, 2), (2, 2))
    swung = mesh.vertices + np.outer(2 + 0.1 * mesh.vertices[:, 0] ** 2, [0, 0, 1])
    bat = collider(mesh, deform=ramp(mesh, swung, (1, 2)))
    simulation = start(body(kind, location=(0, 0, 0.3), young=1e7), bat, **WEIGHTLESS, **VACUUM)
    assert run(simulation, 1)[:, 2].min() > 2 and not crosses(simulation)
    assert simulation.positions("wall") == pytest.approx(swung, abs=1e-3)
    assert run(simulation, 1)[:, 2].mean() > 3.5


def test_a_change_of_topology_or_a_scale_through_zero_is_refused_by_name():
    with pytest.raises(InputError, match=r'"wall".*frame 13.*topology changes'):
        collider(box(), deform=ramp(box(), ball()))
    with pytest.raises(InputError, match=r'"wall".*through zero'):
        collider(box(), scale=ramp(1, (1, -1, 1)))


@pytest.mark.parametrize(
    ("change", "problem"),
    [
        (lambda pose: {"vertices": pose.vertices[:-1]}, "changes its topology"),
        (lambda pose: {"vertices": pose.vertices * np.nan}, "not a number"),
        (lambda pose: {"transforms": -pose.transforms}, "scaled through zero"),
    ],
)
def test_a_pose_that_cannot_be_followed_stops_the_run_by_name(change, problem):
    simulation = start(pebble((0, 0, 1)), collider(box(), deform=ramp(box(), box((2, 1, 1)))))
    inputs = pliant.Inputs.at(simulation.scene, 2)
    pose = dataclasses.replace(inputs.poses["wall"], **change(inputs.poses["wall"]))
    with pytest.raises(SolveError, match=f'frame 2, body "wall".*{problem}'):
        simulation.step(dataclasses.replace(inputs, poses={"wall": pose}))
    assert simulation.frame == 1


def test_colliders_alone_follow_their_keys_through_each_other_and_the_ground():
    mover = collider(box(), "it", location=ramp((0, 0, 2), (0, 0, -2), (1, 5)))
    x = run(start(mover, collider(box()), ground=True), 4)
    assert x == pytest.approx(box().vertices - [0, 0, 2])


def vice(gap, closed, frames=(1, 7)):
    """Two jaws, the upper of which comes down from one gap to another."""
    size = (0.3, 0.3, 0.05)
    motion = ramp((0, 0, 0.05 + gap), (0, 0, 0.05 + closed), frames)
    return (
        collider(name="anvil", shape="box", scale=size, location=(0, 0, -0.05)),
        collider(name="hammer", shape="box", scale=size, location=motion),
    )


@pytest.mark.parametrize(
    ("kind", "mesh", "gap"),
    [("cloth", None, 0.02), ("solid", block((0.2,) * 3), 0.22), ("rigid", None, 0.22)],
)
def test_colliders_that_close_on_a_body_yield_and_say_so(kind, mesh, gap):
    scene = final(body(kind, mesh, location=(0, 0, gap / 2)), *vice(gap, -0.02))
    simulation = pliant.Simulation(scene, warn=False)
    x = run(simulation, 7)
    assert 0 < x[:, 2].min() <= x[:, 2].max() < simulation.positions("hammer")[:, 2].mean()
    assert any("hammer fell behind" in message for message in simulation.messages)


def test_a_collider_that_yields_keeps_its_shape():
    scene = final(body("cloth", location=(0, 0, 0.01)), *vice(0.02, -0.02))
    x = run(pliant.Simulation(scene, warn=False), 7, "hammer")
    assert np.linalg.norm(x - x.mean(axis=0), axis=1) == pytest.approx(np.sqrt(0.1825), rel=1e-3)


@pytest.mark.parametrize("closed", [0.15, -0.02])
def test_a_collider_yields_to_a_rigid_body(closed):
    scene = final(body("rigid", location=(0, 0, 0.11)), *vice(0.22, closed))
    x = run(pliant.Simulation(scene, warn=False), 10)
    assert np.ptp(x[:, 2]) == pytest.approx(0.2, rel=0.02)


def test_a_collider_yields_to_a_pin():
    sphere = collider(shape="sphere", scale=0.05, location=ramp((-0.2, 0, -0.1), (-0.2, 0, 0.3)))
    simulation = pliant.Simulation(final(body("cloth", pins=[0, 1, 2, 3]), sphere), warn=False)
    run(simulation, 8)
    assert any("wall fell behind" in message for message in simulation.messages)


def test_a_body_that_is_hooked_whole_is_still_stopped_by_the_ground():
    hook = pliant.Hook(pins=range(9), location=ramp((0, 0, 0), (0, 0, -0.3)))
    scene = final(body("rod", location=(0, 0, 0.1), hooks=[hook]), ground=True)
    simulation = pliant.Simulation(scene, warn=False)
    assert 0.001 < run(simulation, 14)[:, 2].min() < 0.003
    assert any("it fell behind" in message for message in simulation.messages)


def test_a_stop_names_the_collider_that_was_pressing(monkeypatch):
    simulation = start(pebble((0, 0, 1.051)), collider(shape="box", scale=ramp(1, 2)))
    simulation.step()
    monkeypatch.setattr(time_step, "solve_step", lambda *_: time_step.StepFailure([0], np.zeros(3)))
    with pytest.raises(SolveError, match=r'frame 3.*body "it" and body "wall"'):
        simulation.step()


def test_pinched_cloth_does_not_creep_in_ten_seconds():
    cloth = body("cloth", sheet((0.8, 0.2), (8, 2)), location=(0.45, 0, 0.002), young=1e6)
    scene = final(cloth, *vice(0.004, 0.002, (1, 2)), gravity=(G, 0, 0), substeps=1)
    simulation = pliant.Simulation(scene, warn=False)
    held = run(simulation, 12)[:3]
    assert run(simulation, 240)[:3] == pytest.approx(held, abs=1e-4)
    assert held[:, 0] == pytest.approx(0.05, abs=0.005)
