"""Wheels keep their spin, and the knocks of their facets on the ground never drive them."""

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


def wheel(name, location, sides, speed):
    rim = np.array([(0, -0.02), (RADIUS, -0.02), (RADIUS, 0.02), (0, 0.02)])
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


@SOLVERS
@pytest.mark.parametrize(("sides", "speed"), [(48, 1), (24, 2), (48, 4)])
def test_a_coasting_cart_gains_no_energy_and_stays_on_the_ground(solver, sides, speed):
    simulation = cart(solver, sides, speed)
    before = simulation.energy().total
    track = follow(simulation, FRAMES, lambda s: [s.energy().total, *s.transform("deck")[:3, 3]])
    assert track[:, 0].max() < 1.01 * before
    assert track[:, 3].max() < RADIUS + 0.015
    assert track[-1, 1] > 0.5 * speed * SECONDS


@SOLVERS
def test_a_driven_cart_speeds_up_as_its_torques_say(solver):
    simulation = cart(solver, 192, motor="torque", target=0.2)
    follow(simulation, FRAMES, lambda _: 0)
    moved = MASS + 4 * 0.5 / 2  # With the inertia of its wheels.
    exact = 4 * 0.2 / RADIUS / moved * SECONDS
    assert 0.85 * exact < simulation.velocity("deck").linear[0] < 1.02 * exact  # Facets take some.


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


@pytest.mark.parametrize(("sides", "speed"), [(16, 0.5), (32, 1), (96, 3)])
def test_a_wheel_does_not_speed_up_where_no_energy_can_be_taken_back(monkeypatch, sides, speed):
    """As beside a rig or a muscle."""
    monkeypatch.setattr(time_step, "guarded", lambda _p, _d, outcome, _s: (outcome.history, 0.0))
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
