"""Wheels roll as round ones and keep their spin. The knocks of a prism's facets never drive it."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import Body, Constraint, Mesh
from pliant.geometry import shapes
from pliant.solvers.final import time_step
from tests.mechanisms import SOLVERS, Y, block, follow, start
from tests.scenes import G

RADIUS, MASS, SECONDS = 0.1, 7, 1.5
HUBS = [(x, y, RADIUS) for x in (-0.2, 0.2) for y in (-0.15, 0.15)]
FRAMES = round(24 * SECONDS)
FLOORS = pytest.mark.parametrize("floor", ["ground", "slab", "grid"])


def wheel(name, location, sides, speed, width=0.04):
    rim = np.array([(0, -1), (1, -1), (1, 1), (0, 1)]) * (RADIUS, width / 2)
    pose = {"location": location, "rotation": (90, 0, 0), "velocity": (speed, 0, 0)}
    spin = (0, np.degrees(speed / RADIUS), 0)
    mesh = Mesh(*shapes.lathe(rim, sides))
    return Body(name=name, kind="rigid", mesh=mesh, mass=0.5, angular_velocity=spin, **pose)


def cart(solver, sides, speed=0, **motor):
    deck = block("deck", (0.5, 0.2, 0.05), (0, 0, RADIUS), mass=5, velocity=(speed, 0, 0))
    wheels = [wheel(str(k), hub, sides, speed) for k, hub in enumerate(HUBS)]
    axles = [
        Constraint(name=f"axle {k}", bodies=[str(k), "deck"], location=hub, axis=Y, **motor)
        for k, hub in enumerate(HUBS)
    ]
    return start(solver, [deck, *wheels], *axles, ground=True)


def on(floor, solver, bodies, *constraints, **world):
    floors = {
        "ground": [],
        "slab": [block("floor", (30, 3, 0.2), (10, 0, -0.1), "collider")],
        "grid": [Body(name="floor", kind="collider", mesh=Mesh(*shapes.sheet((14, 3), (105, 23))))],
    }[floor]
    return start(solver, [*bodies, *floors], *constraints, warn=False, ground=not floors, **world)


def roller(sides, speed=0):
    """It starts on a facet, within the contact distance."""
    it = wheel("it", (0, 0, RADIUS + 3e-4), sides, speed, 0.2)
    return replace(it, rotation=(90, 180 / sides, 0))


def sloping(degrees):
    return {"gravity": (G * np.sin(np.radians(degrees)), 0, -G * np.cos(np.radians(degrees)))}


@SOLVERS
@FLOORS
@pytest.mark.parametrize(("sides", "speed"), [(16, 3), (32, 1)])
def test_a_coarse_wheel_rolls_on_level(solver, floor, sides, speed):
    simulation = on(floor, solver, [roller(sides, speed)])
    heights = follow(simulation, FRAMES, lambda s: s.transform("it")[2, 3])
    assert 0.98 * speed < np.linalg.norm(simulation.velocity("it").linear) < 1.01 * speed
    assert abs(heights - RADIUS).max() < 2e-3


@SOLVERS
@pytest.mark.parametrize(("sides", "degrees", "share"), [(16, 1, 1), (32, 15, 1), (12, 1, 0)])
def test_a_wheel_rolls_down_a_slope_on_which_a_prism_stays(solver, sides, degrees, share):
    simulation = on("ground", solver, [roller(sides)], **sloping(degrees))
    places = follow(simulation, 2 * FRAMES, lambda s: s.transform("it")[0, 3])
    exact = G * np.sin(np.radians(degrees)) / 3 * (2 * SECONDS) ** 2
    assert places[-1] / exact == pytest.approx(share, abs=0.08)


@SOLVERS
def test_a_skidding_wheel_rolls_on_at_two_thirds_of_its_speed(solver):
    simulation = on("ground", solver, [replace(roller(24, 3), angular_velocity=(0, 0, 0))])
    assert follow(simulation, 24, lambda s: s.velocity("it").linear[0])[-1] == pytest.approx(
        2, 0.03
    )


@SOLVERS
@pytest.mark.parametrize(("speed", "side"), [(0.4, -1), (1.5, 1)])
def test_a_wheel_climbs_a_kerb_if_it_has_the_speed(solver, speed, side):
    kerb = block("kerb", (4, 2, 0.03), (2.3, 0, 0.015), "collider")
    simulation = on("ground", solver, [roller(24, speed), kerb])
    before = simulation.energy().total
    assert follow(simulation, FRAMES, lambda s: s.energy().total).max() < 1.01 * before
    assert np.sign(simulation.transform("it")[0, 3] - 0.3) == side


@SOLVERS
@pytest.mark.parametrize("sides", [16, 32])
def test_a_plank_glides_on_rollers_at_twice_their_speed(solver, sides):
    rollers = [
        replace(wheel(str(k), (x, 0, RADIUS + 1e-3), sides, 0.5, 0.4), rotation=(90, 5 * k, 0))
        for k, x in enumerate((-0.2, 0.4, 1))
    ]
    place = (0, 0, 2 * RADIUS + 0.022)
    plank = block("plank", (3, 0.3, 0.04), place, mass=5, velocity=(1, 0, 0))
    simulation = on("ground", solver, [plank, *rollers])
    heights = follow(simulation, FRAMES, lambda s: s.transform("plank")[2, 3])
    assert np.ptp(heights[12:]) < 1e-4
    speeds = [simulation.velocity(name).linear[0] for name in ("plank", "1")]
    assert speeds == pytest.approx([1, 0.5], rel=0.02)


@SOLVERS
def test_a_stack_of_logs_stands(solver):
    places = [(-1, 0), (0, 0), (1, 0), (-0.5, 1), (0.5, 1), (0, 2)]
    logs = [
        replace(
            wheel(str(k), (0.203 * x, 0, 0.101 + 0.177 * z), 24, 0, 0.6), rotation=(90, 7 * k, 0)
        )
        for k, (x, z) in enumerate(places)
    ]
    stops = [block(f"{x}", (0.1, 1, 0.15), (0.355 * x, 0, 0.075), "collider") for x in (-1.0, 1.0)]
    simulation = on("ground", solver, [*logs, *stops])
    track = follow(simulation, FRAMES, lambda s: s.transform("5")[:3, 3])
    assert abs(track - (0, 0, 0.45)).max() < 0.01


@pytest.mark.parametrize("shape", [{}, {"mesh": Mesh(*shapes.ball(RADIUS, 8))}])
def test_live_does_not_kick_a_round_body_that_starts_rolling_within_its_gap(shape):
    simulation = on("slab", "live", [replace(roller(24, 6), **shape)])
    assert follow(simulation, 8, lambda s: s.transform("it")[2, 3]).max() < RADIUS + 2e-3


@SOLVERS
@pytest.mark.parametrize(("sides", "speed"), [(12, 2), (48, 1), (24, 2), (48, 4)])
def test_a_coasting_cart_gains_no_energy_and_stays_on_the_ground(solver, sides, speed):
    simulation = cart(solver, sides, speed)
    before = simulation.energy().total
    track = follow(simulation, FRAMES, lambda s: [s.energy().total, *s.transform("deck")[:3, 3]])
    assert track[:, 0].max() < 1.01 * before
    assert track[:, 3].max() < RADIUS + 0.015
    assert track[-1, 1] > 0.5 * speed * SECONDS


@SOLVERS
@FLOORS
@pytest.mark.parametrize(("sides", "torque"), [(24, 0.05), (24, 0.2), (192, 0.2)])
def test_a_driven_cart_speeds_up_as_its_torques_say(solver, floor, sides, torque):
    """One wheel is modelled touching the floor, and the others on a facet, just clear of it."""
    scene = cart(solver, sides, motor="torque", target=torque).scene
    deck, *wheels = scene.bodies
    wheels = [replace(each, rotation=(90, 2 * k, 0)) for k, each in enumerate(wheels)]
    simulation = on(floor, solver, [deck, *wheels], *scene.constraints)
    heights = follow(simulation, FRAMES, lambda s: s.transform("deck")[2, 3])
    assert np.ptp(heights[12:]) < 1e-4
    moved = MASS + 4 * 0.5 / 2  # With the inertia of its wheels.
    exact = 4 * torque / RADIUS / moved * SECONDS
    assert 0.95 * exact < simulation.velocity("deck").linear[0] < 1.02 * exact


@SOLVERS
@pytest.mark.parametrize(("speed", "torque"), [(1, 0), (0, 0.1)])
def test_a_cart_on_coarse_balls_rolls_as_on_spheres(solver, speed, torque):
    scene = cart(solver, 24, speed, motor="torque", target=torque).scene
    deck, *wheels = scene.bodies
    mesh = Mesh(*shapes.ball(RADIUS, 4))
    balls = [replace(each, mesh=mesh, rotation=(0, 5 * k, 0)) for k, each in enumerate(wheels)]
    simulation = on("ground", solver, [deck, *balls], *scene.constraints)
    heights = follow(simulation, FRAMES, lambda s: s.transform("deck")[2, 3])
    assert np.ptp(heights[12:]) < 1e-4
    exact = speed + 4 * torque / RADIUS / (MASS + 4 * 0.5 * 0.4) * SECONDS
    assert simulation.velocity("deck").linear[0] == pytest.approx(exact, rel=0.03)


def uv_sphere(radius, sides=16):
    angles = np.linspace(0, np.pi, sides // 2 + 1)
    profile = radius * np.column_stack([np.sin(angles).round(12), -np.cos(angles)])
    return Mesh(*shapes.lathe(profile, sides))


def marble(name, radius, speed, x=0, y=0):
    spin = (0, np.degrees(speed / radius), 0)
    pose = {"location": (x, y, radius + 5e-4), "velocity": (speed, 0, 0), "angular_velocity": spin}
    return Body(name=name, kind="rigid", mesh=uv_sphere(radius), **pose)


@SOLVERS
@FLOORS
@pytest.mark.parametrize(("radius", "speed"), [(0.03, 0.3), (0.03, 2), (0.1, 1), (0.5, 1)])
def test_a_coarse_ball_rolls_on_however_slowly_it_turns(solver, floor, radius, speed):
    simulation = on(floor, solver, [marble("it", radius, speed)])
    speeds = follow(simulation, 48, lambda s: s.velocity("it").linear)
    assert speeds[-1] == pytest.approx((speed, 0, 0), abs=0.02 * speed)


@SOLVERS
def test_a_ball_that_lies_on_a_facet_is_not_kicked_off_a_moving_floor(solver):
    it = replace(marble("it", 0.5, 0), rotation=(0, 11, 11))
    sunk = start(solver, [it]).positions("it")[:, 2].min() - 1e-3
    assert sunk > 0.008
    path = pliant.Keys([(1, (0, 0, sunk - 0.1)), (25, (1, 0, sunk - 0.1))])
    simulation = start(solver, [it, block("belt", (6, 3, 0.2), path, "collider")], warn=False)
    heights = follow(simulation, 24, lambda s: s.transform("it")[2, 3])
    assert heights.max() < 0.505 + sunk


@SOLVERS
def test_a_plank_glides_on_loose_balls(solver):
    balls = [marble(f"{x} {y}", 0.05, 0.2, x, y) for x in (-0.2, 0.6) for y in (-0.15, 0.15)]
    plank = block("plank", (2, 0.5, 0.04), (0, 0, 0.121), mass=10, velocity=(0.4, 0, 0))
    speeds = follow(on("ground", solver, [plank, *balls]), 48, lambda s: s.velocity("plank").linear)
    assert speeds[-1] == pytest.approx((0.4, 0, 0), abs=0.02)


@SOLVERS
def test_a_ball_rolls_on_past_a_hinged_door(solver):
    ball = replace(roller(24, 1), mesh=Mesh(*shapes.ball(RADIUS, 8)))
    door = block("door", (3, 0.04, 0.5), (1.5, 0.2, 0.3))
    hinge = Constraint(bodies=["door"], location=(0, 0.2, 0.3), axis=(0, 0, 1))
    speeds = follow(
        on("ground", solver, [ball, door], hinge), 48, lambda s: s.velocity("it").linear
    )
    assert speeds[-1] == pytest.approx((1, 0, 0), abs=0.02)


@SOLVERS
def test_a_cart_holds_the_speed_of_its_motors_and_its_course(solver):
    simulation = cart(solver, 24, motor="velocity", target=np.degrees(1 / RADIUS))
    speeds = follow(simulation, FRAMES, lambda s: s.velocity("deck").linear)
    assert abs(speeds[12:] - (1, 0, 0)).max() < 0.02


@SOLVERS
@pytest.mark.parametrize("sides", [24, 96])
def test_a_steady_carts_motors_only_make_up_for_its_damping(solver, sides):
    simulation = cart(solver, sides, motor="velocity", target=np.degrees(10), damping=0.002)
    efforts = follow(simulation, 48, lambda s: sum(s.joints(str(k)).efforts[0] for k in range(4)))
    rolling_resistance = (efforts[24:].mean() - 4 * 0.002 * 10) / (MASS * G * RADIUS)
    assert -0.001 < rolling_resistance < 0.006


@SOLVERS
def test_motors_that_are_keyed_to_speed_a_cart_up_report_the_torque_for_that(solver):
    ramp = pliant.Keys([(1, 0), (25, np.degrees(1 / RADIUS))])
    simulation = cart(solver, 24, motor="velocity", target=ramp)
    efforts = follow(simulation, 24, lambda s: sum(s.joints(str(k)).efforts[0] for k in range(4)))
    exact = (MASS + 4 * 0.5 / 2) * RADIUS
    assert efforts[1:].mean() == pytest.approx(exact, rel=0.06)
    assert efforts[1:] == pytest.approx(exact, rel=0.25)
    assert simulation.joints("0").positions[0] == pytest.approx(0.5 / RADIUS, rel=0.005)


@SOLVERS
@pytest.mark.parametrize("speed", [1, 2])
@pytest.mark.parametrize(
    "half", [[(1, 0.05)], [(0.9, 0.2), (0.98, 0.1), (1, 0.001)]], ids=["coin", "crowned tyre"]
)
def test_a_narrow_wheel_holds_its_course(solver, speed, half):
    side = np.array([(0, half[0][1]), *half])
    mesh = Mesh(*shapes.lathe(RADIUS * np.concatenate([side * (1, -1), side[::-1]]), 32))
    lone = replace(wheel("it", (0, 0, RADIUS + 1e-3), 32, speed), mesh=mesh)
    along, aside, up = follow(
        on("ground", solver, [lone]), 48, lambda s: s.transform("it")[:3, 3]
    ).T
    assert along[-1] == pytest.approx(2 * speed, rel=0.02)
    assert abs(aside).max() < 0.02 * along[-1]
    assert up.min() > 0.98 * RADIUS


@SOLVERS
@pytest.mark.parametrize(("clearance", "drops"), [(1.5e-3, True), (0.5e-3, False)])
def test_a_round_peg_drops_through_a_hole_that_clears_it_by_the_gap(solver, clearance, drops):
    walls = [
        block(f"wall {k}", (0.1, 0.1, 0.1), (RADIUS + clearance + 0.05) * np.array(way), "collider")
        for k, way in enumerate([(1, 0, 0), (-1, 0, 0), (0, 1, 0), (0, -1, 0)])
    ]
    peg = replace(wheel("peg", (0, 0, 0.2), 24, 0, 0.2), rotation=(0, 0, 0))
    simulation = start(solver, [peg, *walls], contact_distance=1e-3)
    assert (follow(simulation, 12, lambda s: s.transform("peg")[2, 3])[-1] < -0.5) == drops


@SOLVERS
@pytest.mark.parametrize(("motor", "target"), [("torque", 0.2), ("velocity", 300)])
def test_the_forces_on_a_carts_wheels_add_up_to_its_momentum(solver, motor, target):
    simulation = cart(solver, 48, motor=motor, target=target)
    forces = follow(simulation, FRAMES, lambda s: sum(s.contact_force(str(k)) for k in range(4)))
    along, _, up = forces.mean(axis=0)
    assert along * SECONDS == pytest.approx(MASS * simulation.velocity("deck").linear[0], rel=0.05)
    assert up == pytest.approx(MASS * G, rel=0.02)


def test_a_cart_that_crosses_rough_ground_in_a_faint_breeze_gains_no_energy():
    points, triangles = shapes.sheet((8, 3), (80, 30))
    x, y, _ = points.T
    bumps = np.column_stack([x + 3, y, 0.03 * (np.sin(3 * x) * np.cos(2 * y) - 1) - 0.002])
    floor = Body(name="floor", kind="collider", mesh=Mesh(bumps, triangles))
    scene, breeze = (
        cart("final", 32, 1.5).scene,
        pliant.Field(strength=1e-3, flow=1e-3, kind="wind"),
    )
    simulation = start("final", [*scene.bodies, floor], *scene.constraints, fields=[breeze])
    before = simulation.energy()
    energies = follow(simulation, 2 * FRAMES, lambda s: s.energy().total)
    assert energies.max() - before.total < 0.01 * before.kinetic


@pytest.mark.parametrize(("sides", "speed"), [(12, 1), (16, 0.5), (32, 1), (96, 3)])
def test_a_wheel_does_not_speed_up_where_no_energy_can_be_taken_back(monkeypatch, sides, speed):
    monkeypatch.setattr(time_step, "guarded", lambda _p, outcome, _s: (outcome.history, 0.0))
    simulation = start("final", [wheel("it", (0, 0, RADIUS), sides, speed)], ground=True)
    speeds = follow(simulation, 2 * FRAMES, lambda s: s.velocity("it").linear[0])
    assert speeds.max() < 1.15 * speed


@SOLVERS
@pytest.mark.parametrize("torque", [0.2, 1, 3])
def test_a_flywheel_gains_all_the_spin_that_its_torque_gives(solver, torque):
    axle = Constraint(bodies=["it"], location=(0, 0, 0), axis=Y, motor="torque", target=torque)
    simulation = start(solver, [block("it", (0.2, 0.2, 0.2), mass=2)], axle)
    spin = follow(simulation, FRAMES, lambda s: s.velocity("it").angular[1])[-1]
    assert spin == pytest.approx(torque * SECONDS / (2 * 0.2**2 / 6), rel=0.01)
