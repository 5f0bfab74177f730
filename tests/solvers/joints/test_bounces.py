"""Blows on jointed and driven bodies, against Newton's law of restitution."""

import numpy as np
import pytest

from pliant import Body, Constraint, Keys
from tests.mechanisms import SOLVERS, Y, block, follow, start
from tests.scenes import ball

WEIGHTLESS = {"gravity": (0, 0, 0)}


def marble(name, location, radius=0.05, **settings):
    return Body(name=name, kind="rigid", mesh=ball(radius, 6), location=location, **settings)


def cradle(solver, gap, friction, frames, radius=0.05, length=0.5):
    """By frame and ball, its share of the energy that the first was raised with."""
    names, balls, hinges = [f"ball{k}" for k in range(5)], [], []
    for k, name in enumerate(names):
        x, angle = k * (2 * radius + gap), np.radians(30) * (k == 0)
        place = x - length * np.sin(angle), 0, length * (1 - np.cos(angle))
        balls.append(marble(name, place, radius, mass=1, bounce=1, friction=friction))
        hinges.append(Constraint(bodies=[name], location=(x, 0, length), axis=Y))

    def energies(simulation):
        speeds = np.linalg.norm([simulation.velocity(name).linear for name in names], axis=1)
        heights = np.array([simulation.nodes(name)[:, 2].mean() for name in names])
        return 9.81 * heights + 0.5 * (1 + 0.4 * (radius / length) ** 2) * speeds**2

    raised = 9.81 * length * (1 - np.cos(np.radians(30)))
    return follow(start(solver, balls, *hinges, warn=False), frames, energies) / raised


@SOLVERS
@pytest.mark.parametrize("gap", [0, 0.005])
def test_a_cradle_passes_a_blow_to_its_last_ball(solver, gap):
    shares = cradle(solver, gap, 0, 17)[-1]
    assert shares[-1] > 0.93 and shares[:-1].max() < 0.01


@SOLVERS
def test_a_cradle_for_a_desk_does_so_too(solver):
    shares = cradle(solver, 2e-4, 0, 8, radius=0.0125, length=0.12)[-1]
    assert shares[-1] > 0.9 and shares[:-1].max() < 0.01


@SOLVERS
@pytest.mark.parametrize("gap", [0.005, 0.02])
def test_a_cradle_with_friction_gains_no_energy(solver, gap):
    assert cradle(solver, gap, 0.5, 60).sum(axis=1).max() < 1.01


@SOLVERS
@pytest.mark.parametrize("is_driven", [False, True])
@pytest.mark.parametrize(("mass", "reach"), [(1, 0.8), (5, 0.8), (5, 0.3)])
def test_a_hinged_bat_strikes_with_its_inertia_or_its_motor(solver, is_driven, mass, reach):
    spin, turn, surface = 4.0, 0.3, {"bounce": 0.8, "friction": 0}
    moving = {"velocity": (0, 0, -0.5 * spin), "angular_velocity": (0, np.degrees(spin), 0)}
    bat = block("bat", (1, 0.04, 0.04), (0.5, 0, 0), mass=2, **surface, **moving)
    place = (reach - 0.07j) * np.exp(-1j * turn)
    target = marble("ball", (place.real, 0, place.imag), mass=mass, **surface)
    motor = {"motor": "velocity", "target": np.degrees(spin), "max_effort": 1e7}
    hinge = Constraint(bodies=["bat"], location=(0, 0, 0), axis=Y, **motor if is_driven else {})
    simulation = start(solver, [bat, target], hinge, **WEIGHTLESS)
    speed = follow(simulation, 4, lambda each: np.linalg.norm(each.velocity("ball").linear))[-1]
    recoil = 0 if is_driven else mass * reach**2 / (2 / 3)
    assert speed == pytest.approx(1.8 * spin * reach / (1 + recoil), rel=0.05)


@SOLVERS
def test_a_keyed_bat_strikes_alike_at_any_moment_of_a_frame(solver):
    path = Keys([(1, (0, 0, 0)), (25, (3, 0, 0))])
    bat = block("bat", (0.1, 1, 1), path, "collider", friction=0)
    for x in np.linspace(0.3, 0.38, 9):
        target = marble("ball", (x, 0, 0), bounce=0.8, friction=0)
        simulation = start(solver, [bat, target], **WEIGHTLESS)
        speed = follow(simulation, 5, lambda each: each.velocity("ball").linear[0])[-1]
        assert speed == pytest.approx(1.8 * 3, rel=0.01)


@SOLVERS
@pytest.mark.parametrize("load", [0.1, 10])
def test_a_ball_rebounds_with_what_is_welded_to_it(solver, load):
    foot = marble("foot", (0, 0, 1.05), mass=1, bounce=0.8)
    top = block("top", (0.1, 0.1, 0.1), (0, 0, 1.3), mass=load)
    weld = Constraint(kind="fixed", bodies=["foot", "top"], location=(0, 0, 1.15))
    simulation = start(solver, [foot, top], weld, ground=True)
    heights = follow(simulation, 24, lambda each: each.nodes("foot")[:, 2].mean() - 0.05)
    assert np.sqrt(heights[13:].max()) == pytest.approx(0.8, abs=0.025)


@SOLVERS
@pytest.mark.parametrize(("bounce", "height"), [(0.8, 0.8), (0.8, 0.9), (1, 0.8)])
def test_a_flail_that_grips_the_ground_gains_no_energy(solver, bounce, height):
    """Kane's double pendulum."""
    balls = [marble(f"at {x}", (x, 0, height), 0.1, mass=1, bounce=bounce) for x in (0.5, 0.9)]
    shoulder = Constraint(bodies=["at 0.5"], location=(0, 0, height), axis=Y)
    elbow = Constraint(bodies=["at 0.5", "at 0.9"], location=(0.5, 0, height), axis=Y)
    simulation = start(solver, balls, shoulder, elbow, ground=True, warn=False)
    energies = follow(simulation, 120, lambda each: sum(each.energy()))
    assert (energies - np.minimum.accumulate(energies)).max() < 0.02 * energies[0]
