"""Sticky colliders, in both solvers."""

import functools
from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import Body, Keys
from pliant.contact.adhesion.bonds import AdhesiveBonds
from pliant.geometry.rotations import rotation_matrix
from tests import final_scenes
from tests.final_scenes import KINDS, body, crosses, run, sheet, where
from tests.scenes import GROUND, WEIGHTLESS, ball, box

SOLIDS = ("solid", "cage")
HEIGHT = {"cloth": 0.001, "rod": 0.002}


@pytest.fixture(params=["live", "final"])
def solver(request):
    return request.param


@pytest.fixture
def start(solver):
    return functools.partial(final_scenes.start, solver=solver, substep_budget=200)


def plate(*heights, every=6, name="plate", **settings):
    """Its underside passes through these heights."""
    keys = Keys((1 + every * n, (0, 0, z + 0.05)) for n, z in enumerate(heights))
    settings = {"sticky": True, "location": keys, **settings}
    return Body(name=name, kind="collider", mesh=box((1, 1, 0.1)), **settings)


def lying(kind, **settings):
    """On the ground, and the height of its top."""
    height = HEIGHT.get(kind, 0.2)
    return body(kind, location=(0, 0, height / 2 + 0.001), **settings), height + 0.001


def rooted(size=(0.4, 0.4, 0.4), divisions=(4, 4, 4), **settings):
    """A block whose base is pinned at height 0."""
    mesh = box(size, divisions)
    pins = where(mesh, lambda x, y, z: z < 1e-6 - size[2] / 2)
    return body("cage", mesh, pins=pins, location=(0, 0, size[2] / 2), **settings)


def holds(simulation):
    return AdhesiveBonds.recalled(simulation.state().memory, "constraints/bonds/")


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("sticky", [True, False])
def test_a_plate_lifts_a_body_only_if_it_is_sticky(start, solver, kind, sticky):
    it, top = lying(kind)
    top -= 0.001 * (solver == "live")  # There a body rests right on the ground.
    lifter = plate(
        top + 0.05, top + 0.001 - 0.01 * (kind in SOLIDS), top + 0.3, top + 0.3, sticky=sticky
    )
    simulation = start(it, lifter, **GROUND)
    for _ in range(21):
        simulation.step()
        assert not (simulation.scene.exact and crosses(simulation))
    x, skin = simulation.positions("it"), HEIGHT.get(kind, 0) / 2
    assert x[:, 2].max() + skin == pytest.approx(top + 0.299 * sticky, abs=0.006 - 0.005 * sticky)
    assert x[:, 2].min() > 0.28 if sticky else not len(holds(simulation).body)
    assert not simulation.messages


@pytest.mark.parametrize("limit", [0.05, 0.2])
@pytest.mark.parametrize("size", [(0.4, 0.4, 0.4), (1, 0.8, 0.2)])
def test_it_lets_go_at_the_break_distance_but_not_when_squashing(start, limit, size):
    top = size[2]
    lifter = plate(
        top + 0.01,
        0.6 * top,
        top,
        top + 0.12,
        top + 0.24,
        every=12,
        break_distance=limit,
        scale=(2, 2, 1),
    )
    simulation, counts, heights = (
        start(replace(rooted(size), damping=8), lifter, **WEIGHTLESS),
        [],
        [],
    )
    for _ in range(48):
        simulation.step()
        counts.append(len(holds(simulation).body))
        heights.append(simulation.positions("plate")[:, 2].min() - top)
    counts, heights = np.array(counts), np.array(heights)
    assert (np.diff(counts)[heights[1:] < limit - 0.015] >= 0).all() and counts[24] >= 16
    assert not counts[heights > limit + 0.015].any()
    assert run(simulation, 24)[:, 2].max() == pytest.approx(top, abs=0.03)


def test_a_slippery_squash_does_not_break_a_hold(start):
    it = body("cage", box((0.9, 0.9, 0.2), (9, 9, 2)), location=(0, 0, 0.1), friction=0)
    press = plate(0.21, 0.1, 0.1, break_distance=0.02, scale=(3, 3, 1))
    simulation, counts = start(it, press, **GROUND), []
    for _ in range(12):
        simulation.step()
        counts.append(len(holds(simulation).body))
    assert np.ptp(simulation.positions("it")[:, 0]) > 0.9 + 5 * 0.02
    assert counts == sorted(counts) and counts[-1] >= 100


def test_sliding_sideways_draws_a_body_out_too(start):
    path = Keys([(1, (0, 0, 0.451)), (49, (1, 0, 0.451))])
    belt = plate(location=path, scale=(3, 1, 1), break_distance=0.1)
    simulation = start(rooted(), belt, **WEIGHTLESS)
    assert run(simulation, 4)[:, 0].max() == pytest.approx(0.2 + 1 / 12, abs=0.005)
    assert max(run(simulation, 1)[:, 0].max() for _ in range(44)) < 0.6


def test_without_a_break_distance_it_holds_until_one_is_keyed(start):
    lifter = plate(0.401, 0.8, 0.8, break_distance=Keys([(14, 0), (15, 0.1)]))
    simulation = start(rooted(damping=20), lifter, **WEIGHTLESS)
    x, count = run(simulation, 2), len(holds(simulation).body)
    top = x[:, 2] > x[:, 2].max() - 0.002
    assert run(simulation, 11)[top, 2] == pytest.approx([0.799] * 25, abs=0.002)
    assert len(holds(simulation).body) == count == 25
    assert run(simulation, 20)[:, 2].max() < 0.5


@pytest.mark.parametrize("limit", [0.1, 0])
def test_a_rigid_body_that_is_blocked_is_left_behind(start, limit):
    it, top = lying("rigid")
    pad = plate(top + 0.001, top + 0.25, every=10, scale=(0.1, 0.1, 1), break_distance=limit)
    bars = [
        Body(name=f"{x}", kind="collider", mesh=box((0.1, 1, 0.1)), location=(x, 0, top + 0.1))
        for x in (-0.17, 0.17)
    ]
    simulation = start(it, pad, *bars, **GROUND)
    assert run(simulation, 5)[:, 2].max() == pytest.approx(top + 0.049, abs=0.002)
    x = run(simulation, 10)
    assert x[:, 2].max() == pytest.approx(top if limit else top + 0.049, abs=0.002)
    assert not crosses(simulation) and not simulation.messages


@pytest.mark.parametrize("kind", ["cage", "cloth", "rigid"])
def test_it_carries_a_body_through_a_half_turn(start, kind):
    it, _ = lying(
        kind, collision_offset=0.02, **({} if kind == "rigid" else {"young": 1e7, "damping": 100})
    )
    turn = Keys([(1, (0, 0, 0)), (13, (180, 0, 90))])
    table = plate(location=(0, 0, -0.07), rotation=turn)
    simulation = start(it, table)
    first = simulation.positions("it") - (0, 0, -0.07)
    for frames, angles in ((6, (90, 0, 45)), (18, (180, 0, 90))):
        expected = first @ rotation_matrix(angles).T + (0, 0, -0.07)
        assert run(simulation, frames) == pytest.approx(expected, abs=0.002)
        assert not crosses(simulation)


def test_a_deforming_collider_carries_what_it_holds(start):
    mesh = sheet((1, 1), (4, 4))
    shapes = Keys((1 + n, mesh.vertices @ rotation_matrix((15 * n, 0, 0)).T) for n in range(13))
    floor = Body(name="floor", kind="collider", mesh=mesh, deform=shapes, sticky=True)
    simulation = start(lying("rigid")[0], floor)
    expected = simulation.positions("it") * (1, -1, -1)
    assert run(simulation, 14) == pytest.approx(expected, abs=0.001)


@pytest.mark.parametrize("kind", ["cage", "cloth", "rigid"])
@pytest.mark.parametrize("sticky", [True, False])
def test_a_hold_outranks_the_ground(start, kind, sticky):
    it, _ = lying(kind, young=5e4)
    other = body("rigid", name="other", location=(0.75, 0, 0.101))
    floor = plate(-0.1, -0.1, -0.7, -0.7, -0.1, sticky=sticky)
    simulation = start(it, floor, other, **GROUND)
    assert run(simulation, 18)[:, 2].min() == pytest.approx(-0.6 * sticky, abs=0.002)
    assert simulation.positions("other")[:, 2].min() > -1e-6
    run(simulation, 12 * (not simulation.scene.exact))  # There the floor's return tosses it.
    assert run(simulation, 8)[:, 2].min() == pytest.approx(0, abs=0.002)


def test_a_sticky_press_does_not_push_a_body_through_the_ground():
    it, top = lying("rigid")
    scene = final_scenes.final(it, plate(top + 0.001, 0.1), **GROUND)
    simulation = pliant.Simulation(scene, warn=False)
    assert run(simulation, 6)[:, 2].min() > 0


def test_a_ball_thrown_at_a_still_wall_stays_on_it(start):
    wall = plate(location=(0.5, 0, 0), rotation=(0, 90, 0))
    it = body("cage", ball(0.2, 6), velocity=(5, 0, 1), young=2e5)
    x = run(start(it, wall), 24)
    assert x[:, 0].max() == pytest.approx(0.449, abs=0.001) and x[:, 2].min() > -0.3


def test_a_restored_state_goes_on_bit_for_bit_whatever_is_far_away(start):
    it, top = lying("cage")
    lifter = plate(top + 0.01, top - 0.02, top + 0.2, every=3, break_distance=0.3)
    simulation = start(it, lifter, **GROUND)
    run(simulation, 4)
    state, expected = simulation.state(), run(simulation, 3)
    again = start(it, lifter, **GROUND)
    again.restore(state)
    assert np.array_equal(run(again, 3), expected) and expected[:, 2].min() > 0.1
    far = [
        body("rigid", name="far", location=(50, 0, 1.001)),
        plate(name="b", location=(50, 0, 0.85)),
    ]
    assert np.array_equal(run(start(*far, it, lifter, **GROUND), 7), expected)
