"""Bodies and measures for the tests of joints."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import Body, Constraint
from tests.scenes import box

SOLVERS = pytest.mark.parametrize("solver", ["live", "final"])
Y = (0, 1, 0)


def block(name, size, location=(0, 0, 0), kind="rigid", **settings):
    return Body(name=name, kind=kind, mesh=box(size), location=location, **settings)


def start(solver, bodies, *constraints, warn=True, **world):
    scene = pliant.Scene(bodies=bodies, constraints=constraints, solver=solver, **world)
    return pliant.Simulation(scene, warn=warn)


def arm(solver, world=None, **settings):
    """A level bar of 1 m and 2 kg, hinged at one end. Gravity turns it the positive way."""
    bar = block("arm", (1, 0.04, 0.04), (0.5, 0, 0), mass=2)
    hinge = Constraint(bodies=["arm"], location=(0, 0, 0), axis=Y, **settings)
    return start(solver, [bar], hinge, **world or {})


def follow(simulation, frames, read, inputs=None):
    values = []
    for _ in range(frames):
        simulation.step(inputs)
        values.append(read(simulation))
    return np.array(values)


def value_of(owner):
    return lambda simulation: simulation.joints(owner).positions[0]


def openings(simulation):
    """By hinge or ball between rigid bodies, how far apart its two sides have its location."""

    def moved(name, point):
        body = simulation.model.body(name)
        nodes = np.vstack([simulation.model.positions[body.nodes].T, np.ones(4)])
        return np.linalg.solve(nodes, [*point, 1]) @ simulation.nodes(name)

    gaps = []
    for each in simulation.scene.constraints:
        ends = [*(moved(name, each.location) for name in each.bodies), each.location]
        gaps.append(np.linalg.norm(ends[0] - ends[1]))
    return np.array(gaps)


def articulated(scene, **settings):
    """A scene of a block and a kinematic hand, with motors in the hand's joints instead."""
    hand = scene.bodies[1].robot
    place = {"location": hand.settings.location, "rotation": hand.settings.rotation}
    links, joints = hand.robot.articulated("hand", hand.joints, **place, **settings)
    return replace(scene, bodies=[scene.bodies[0], *links], constraints=joints)
