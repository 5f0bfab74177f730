"""Driven rigid bodies, in both solvers."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import Body, Keys, Mesh, Scene, Simulation
from pliant.geometry.rotations import axis_rotation, rotation_matrix, shortest_turn
from pliant.geometry.shapes import ball, box

both = pytest.mark.parametrize("solver", ["live", "final"])
SIDE = 0.04
FORCE = 1e4 * 1.5 * SIDE**2  # Of a cube's drive, by default.


def link(name="link", size=(SIDE,) * 3, **settings):
    return Body(name=name, kind="rigid", mesh=Mesh(*box(size)), driven=True, **settings)


def block(kind, size=(SIDE,) * 3, **settings):
    return Body(name="block", kind=kind, mesh=Mesh(*box(size)), **settings)


def simulate(solver, bodies, frames=0, **settings):
    scene = Scene(bodies=bodies, solver=solver, **{"ground": False, **settings})
    simulation = Simulation(scene, warn=False)
    for _ in range(frames):
        simulation.step()
    return simulation


def centre(simulation, name="link"):
    return simulation.positions(name).mean(axis=0)


def lag(simulation, body):
    wanted = pliant.Pose.at(body, simulation.frame).place(body.mesh.vertices)
    return np.linalg.norm(simulation.positions(body.name) - wanted, axis=1).max()


def fingers(depth=0.005, rise=0.1, **settings):
    """Two cubes that close on a third by frame 5, and rise from frame 8 to frame 16."""
    wide, shut = SIDE + 0.004, SIDE - depth
    path = [(1, wide, 0), (5, shut, 0), (8, shut, 0), (16, shut, rise)]
    return [
        link(name, location=Keys((frame, (side * x, 0, z)) for frame, x, z in path), **settings)
        for name, side in (("left", -1), ("right", 1))
    ]


@both
@pytest.mark.parametrize(("size", "density"), [(0.002, 1.0), (0.05, 1000.0), (1.0, 8000.0)])
def test_an_unobstructed_body_keeps_to_jerky_keys_whatever_its_size(solver, size, density):
    body = link(
        size=(size, 0.3 * size, 0.5 * size),
        density=density,
        location=Keys([(2, (0, 0, 0)), (6, (0.3, 0, 0.1)), (9, (0, 0.2, 0))]),
        rotation=Keys([(1, (10, 0, 0)), (5, (40, 60, 0)), (10, (-30, 100, 80))]),
    )
    simulation = simulate(solver, [body])
    for _ in range(13):
        simulation.step()
        assert lag(simulation, body) < min(5e-4, 0.02 * size)


@both
def test_other_angles_for_the_same_poses_change_nothing(solver):
    """The bar would strike the block if it took the long way, or turned about another axis."""
    ends = []
    for angles in [(0, 0, 10), (0, 0, -350), (180, 180, 190)]:
        bar = link(size=(0.2, 0.02, 0.02), rotation=Keys([(1, (0, 0, 0)), (2, angles)]))
        near = block("rigid", location=(0, 0.07, 0), gravity_scale=0)
        simulation = simulate(solver, [bar, near], 2, fps=24)
        assert centre(simulation, "block") == pytest.approx((0, 0.07, 0), abs=1e-9)
        ends.append(simulation.positions("link"))
    assert np.ptp(ends, axis=0).max() < 1e-7


def test_the_shortest_turn_is_found_up_to_a_half_turn():
    random = np.random.default_rng(1)
    for angle in (0, 1e-9, 1, 3, np.pi - 1e-7):
        axis, start = random.normal(size=3), rotation_matrix(random.uniform(-180, 180, 3))
        axis /= np.linalg.norm(axis)
        found, radians = shortest_turn(start, axis_rotation(axis, angle) @ start)
        assert radians * found == pytest.approx(angle * axis, abs=1e-12)


@pytest.mark.parametrize(
    ("solver", "substeps"), [("final", 1), ("final", 4), ("live", 30), ("live", 120)]
)
@pytest.mark.parametrize("weight", [0.9, 1.1])
def test_it_lifts_what_weighs_less_than_its_force_and_no_more(solver, substeps, weight):
    lifter = link(location=Keys([(1, (0, 0, 0)), (20, (0, 0, 1))]), turn_strength=1e5)
    load = block(
        "rigid",
        (0.03,) * 3,
        location=(0, 0, 0.036),
        density=weight * FORCE / 9.81 / 0.03**3,
    )
    simulation = simulate(solver, [lifter, load], 4, substeps=substeps)
    heights = []
    for _ in range(3):
        simulation.step()
        heights.append(centre(simulation, "block")[2])
    mass = weight * FORCE / 9.81 + (1000 * SIDE**3 if solver == "final" else FORCE / 50)
    acceleration = np.diff(heights, 2)[0] * simulation.scene.fps**2
    assert acceleration == pytest.approx((1 - weight) * FORCE / mass, rel=0.15)


@pytest.mark.parametrize(
    ("solver", "substeps"), [("final", 1), ("final", 4), ("live", 0), ("live", 150)]
)
def test_it_squeezes_a_soft_block_by_its_force_however_deep_it_is_sent(solver, substeps):
    soft = block("solid", young=1e5, poisson=0, resolution=0.01, gravity_scale=0, damping=20)
    pads = [replace(b, scale=(1, 1.2, 1.2)) for b in fingers(0.03, 0, drive_strength=5e3)]
    simulation = simulate(solver, [*pads, soft], 24, substeps=substeps)
    force = 5e3 * SIDE**2 * (1.44 + 2.4) / 2
    squeezed = SIDE - np.ptp(simulation.positions("block")[:, 0])
    assert squeezed == pytest.approx(force / (1e5 * SIDE), rel=0.02 if solver == "final" else 0.1)
    assert abs(centre(simulation, "block")[1:]).max() < 1e-3


@both
@pytest.mark.parametrize(("friction", "height"), [(0.8, 0.1), (0.0, 0.0)])
def test_two_fingers_lift_a_block_by_friction_alone(solver, friction, height):
    pads = [replace(b, scale=(1, 0.8, 0.8)) for b in fingers(friction=friction)]
    settings = {"ground": True, "ground_height": -SIDE / 2 - 0.001}
    simulation = simulate(solver, [*pads, block("rigid")], 24, **settings)
    assert centre(simulation, "block")[2] == pytest.approx(height, abs=2e-3)


@both
def test_a_pinch_does_not_shoot_out_a_block_far_lighter_than_its_force(solver):
    foam = block("rigid", (SIDE, 0.02, 0.02), density=20, gravity_scale=Keys([(4, 0), (5, 1)]))
    simulation = simulate(solver, [*fingers(), foam], 20)
    assert centre(simulation, "block")[1:] == pytest.approx((0, 0.1), abs=1e-3)


@both
def test_without_strength_it_falls_or_spins_and_with_it_glides_back(solver):
    limp = link(drive_strength=Keys([(3, 0), (4, 1e4)]))
    simulation = simulate(solver, [limp], 2)
    assert centre(simulation)[2] < -0.03
    for _ in range(14):
        simulation.step()
        assert centre(simulation)[2] < 1e-5
    assert lag(simulation, limp) < 5e-4

    free = link(turn_strength=0, rotation=Keys([(1, (0, 0, 0)), (3, (0, 0, 40))]))
    simulation = simulate(solver, [free], 3)
    assert simulation.positions("link") == pytest.approx(free.mesh.vertices, abs=1e-7)


@both
@pytest.mark.parametrize("group", ["hand", ""])
def test_bodies_of_one_group_pass_through_each_other(solver, group):
    path = Keys([(1, (-0.06, 0, 0)), (6, (0.06, 0, 0))])
    other = block("rigid", (0.03,) * 3, contact_group=group, gravity_scale=0)
    simulation = simulate(solver, [link(location=path, contact_group=group), other], 5)
    assert (centre(simulation, "block")[0] > 0.09) == (group == "")
    assert group == "" or not centre(simulation, "block").round(9).any()


@both
def test_a_grasp_goes_on_bit_for_bit_from_its_state(solver):
    bodies = [*fingers(), block("rigid", (SIDE, 0.03, 0.03), gravity_scale=Keys([(4, 0), (5, 1)]))]
    first, second = simulate(solver, bodies, 9), simulate(solver, bodies)
    second.restore(first.state())
    for _ in range(3):
        first.step(), second.step()
    assert np.array_equal(first.state().positions, second.state().positions)


@both
def test_inputs_move_the_target_of_a_body_without_keys(solver):
    simulation = simulate(solver, [link(scale=2)])
    pose = pliant.Pose(np.array([[(0.1, 0, 0), (0, 0, 20), (2, 2, 2)]], float))
    simulation.step(pliant.Inputs({}, [{}], {"link": pose}))
    assert simulation.positions("link") == pytest.approx(pose.place(box((SIDE,) * 3)[0]), abs=5e-4)


def test_dense_links_are_solved_apart_and_still_stop_at_things():
    path = Keys([(1, (0, 0, 0.2)), (4, (0, 0, 0.2)), (14, (0, 0, 0))])
    dense = replace(link(location=path, contact_group="arm"), mesh=Mesh(*ball(0.02, 14)))
    twin = replace(dense, name="twin", location=(0, 0, 0.21))
    simulation = simulate("final", [dense, twin], 17, ground=True, contact_distance=0.001)
    assert {tuple(record.bodies) for record in simulation.solver.records} == {("link",), ("twin",)}
    assert simulation.positions("link")[:, 2].min() == pytest.approx(0.001, abs=3e-4)

    simulation = simulate(
        "final", [dense, twin, block("rigid", fixed=True)], 17, contact_distance=0.001
    )
    assert centre(simulation)[2] == pytest.approx(0.041, abs=3e-4)


def test_it_holds_a_load_without_inertia():
    load = block("rigid", (0.03,) * 3, location=(0, 0, 0.036))
    lifter = link(location=Keys([(1, (0, 0, 0)), (3, (0, 0, 0.02))]))
    simulation = simulate("final", [lifter, load], 2, quasistatic=True, contact_distance=0.001)
    assert centre(simulation, "block")[2] == pytest.approx(0.056, abs=5e-4)


def test_only_a_driven_bodys_place_can_be_keyed():
    path = Keys([(1, (1, 1, 1)), (2, (2, 2, 2))])
    with pytest.raises(pliant.InputError, match="Set driven = true"):
        block("rigid", location=path)
    with pytest.raises(pliant.InputError, match="only its location and rotation"):
        link(scale=path)
