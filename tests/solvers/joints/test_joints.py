"""Constraints against mechanics."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import Body, Constraint, Inputs, Keys, Mesh
from pliant.geometry import shapes
from tests.mechanisms import SOLVERS, Y, arm, block, follow, openings, start, value_of
from tests.scenes import WEIGHTLESS, G

MOMENT, INERTIA = 2 * G * 0.5, 2 * (1 / 3 + 0.04**2 / 12)  # Of the arm about its hinge.


def period_of(values):
    zeros = np.flatnonzero(values[:-1] * values[1:] < 0)
    return 2 * np.diff(zeros + values[zeros] / (values[zeros] - values[zeros + 1])).mean() / 24


@SOLVERS
def test_a_hinged_bar_has_its_period_and_keeps_its_swing(solver):
    swing = np.radians(10)
    tilted = {"gravity": (G * np.cos(swing), 0, -G * np.sin(swing))}
    angles = follow(arm(solver, tilted), 120, value_of("arm")) - swing
    exact = 2 * np.pi * np.sqrt(INERTIA / MOMENT) * (1 + swing**2 / 16)
    assert period_of(angles) == pytest.approx(exact, rel=0.002)
    assert abs(angles[-40:]).max() == pytest.approx(swing, rel=0.01)


@SOLVERS
@pytest.mark.parametrize("kind", ["hinge", "ball"])
def test_a_light_chain_swings_a_weight_a_hundred_times_its_links_and_stays_shut(solver, kind):
    links = [
        block(f"{k}", (0.1, 0.02, 0.02), (0.05 + 0.1 * k, 0, 0), mass=10 if k == 9 else 0.1)
        for k in range(10)
    ]
    joints = [
        Constraint(
            kind=kind, bodies=[f"{k}", f"{k - 1}"][: 1 + (k > 0)], location=(0.1 * k, 0, 0), axis=Y
        )
        for k in range(10)
    ]
    track = follow(
        start(solver, links, *joints), 36, lambda s: [openings(s).max(), *s.transform("9")[:3, 3]]
    )
    assert track[:, 0].max() < 1e-5
    assert track[:, 3].min() < -0.9 and track[:, 1].min() < -0.9  # It rises on the other side.


@SOLVERS
@pytest.mark.parametrize("share", [0.98, 1, 1.02])
def test_a_torque_of_weight_times_lever_holds_an_arm_level(solver, share):
    angle = follow(arm(solver, motor="torque", target=-share * MOMENT), 12, value_of("arm"))[-1]
    assert angle == pytest.approx(0.5 * (1 - share) * MOMENT / INERTIA * 0.5**2, abs=2e-4)


@SOLVERS
def test_a_motor_reports_what_it_holds_and_the_joint_what_it_bears(solver):
    simulation = arm(solver, motor="position")
    assert abs(follow(simulation, 6, value_of("arm"))).max() < 1e-6
    hinge = simulation.joints("arm")["hinge"]
    assert hinge.effort == pytest.approx(-MOMENT, rel=1e-3)
    assert hinge.force == pytest.approx([0, 0, 2 * G], abs=0.02)
    assert hinge.torque == pytest.approx([0, -MOMENT, 0], abs=0.02)


@SOLVERS
@pytest.mark.parametrize("settings", [{"motor": "position", "max_effort": 6}, {"friction": 6}])
def test_a_weak_motor_or_friction_gives_way_with_just_its_torque(solver, settings):
    angle = follow(arm(solver, **settings), 6, value_of("arm"))[-1]
    assert angle == pytest.approx(0.5 * (MOMENT - 6) / INERTIA * 0.25**2, rel=0.04)


@SOLVERS
def test_enough_friction_holds_without_creep(solver):
    angles = follow(arm(solver, friction=1.02 * MOMENT), 48, value_of("arm"))
    assert abs(angles).max() < 1e-3 and np.ptp(angles[4:]) < 1e-6


@SOLVERS
def test_a_loaded_turntable_that_is_flush_with_the_floor_turns_freely(solver):
    floor = block("floor", (2, 2, 0.1), (0, 0, -0.05), "collider")
    table = block("table", (0.6, 0.6, 0.02), (0, 0, 0.01), mass=2)
    load = block("load", (0.06, 0.06, 0.06), (0.15, 0, 0.05), mass=0.3)
    motor = {"motor": "velocity", "target": np.degrees(1), "max_effort": 0.3}
    hinge = Constraint(bodies=["table"], location=(0, 0, 0), axis=(0, 0, 1), **motor)
    simulation = start(solver, [floor, table, load], hinge, warn=False)
    spins = follow(simulation, 24, lambda s: s.velocity("load").angular[2])
    assert spins[-1] == pytest.approx(1, rel=0.02)


@SOLVERS
def test_an_arm_stops_at_its_limit_and_stays(solver):
    angles = np.degrees(follow(arm(solver, upper=45), 24, value_of("arm")))
    assert angles.max() < 45.001 and angles[9:].min() > 44.99


@SOLVERS
def test_a_motor_follows_its_keys_and_counts_whole_turns(solver):
    keys = Keys([(1, 0), (49, 800)])
    angles = np.degrees(follow(arm(solver, motor="position", target=keys), 54, value_of("arm")))
    assert angles[12:48] == pytest.approx([keys.at(frame) for frame in range(14, 50)], abs=0.05)
    assert angles[-1] == pytest.approx(800, abs=0.1)


@SOLVERS
def test_a_command_is_reached_within_the_speed_limit_and_holds(solver):
    simulation = arm(solver, max_speed=90, max_effort=40)
    simulation.step(Inputs(joints={"arm": {"hinge": -1.0}}))
    angles = follow(simulation, 30, value_of("arm"))
    assert abs(np.diff(angles)).max() * 24 == pytest.approx(np.pi / 2, rel=0.01)
    assert angles.min() > -1.001 and angles[-1] == pytest.approx(-1, abs=1e-4)
    simulation.step(Inputs(joints={"arm": {"hinge": {"velocity": 0.5}}}))
    assert follow(simulation, 4, lambda s: s.joints("arm").velocities[0])[-1] == pytest.approx(
        0.5, rel=0.01
    )
    simulation.step(Inputs(joints={"arm": {"hinge": None}}))
    assert follow(simulation, 4, lambda s: s.joints("arm").efforts[0])[-1] == 0


@SOLVERS
def test_damping_slows_a_wheel_at_its_rate(solver):
    wheel = block("wheel", (1, 0.04, 0.04), mass=12, angular_velocity=(0, 100, 0))
    simulation = start(solver, [wheel], Constraint(bodies=["wheel"], axis=Y, damping=1))
    speeds = follow(simulation, 24, lambda s: s.joints("wheel").velocities[0])
    assert speeds[-1] == pytest.approx(np.radians(100) / np.e, rel=0.02)


@SOLVERS
def test_a_slider_falls_along_its_axis_to_its_end(solver):
    rail = Constraint(
        kind="slider", bodies=["cart"], location=(0, 0.2, 0), axis=(1, 0, -1), upper=2
    )
    simulation = start(solver, [block("cart", (0.1,) * 3)], rail)
    slides = follow(simulation, 24, value_of("cart"))
    assert slides[11] == pytest.approx(0.5 * G / 2**0.5 * 0.25, rel=1e-3)
    assert simulation.transform("cart")[:3] == pytest.approx(
        np.c_[np.eye(3), [2**0.5, 0, -(2**0.5)]], abs=1e-5
    )


@SOLVERS
@pytest.mark.parametrize("end", [None, (0, 0, 1)])
def test_a_spring_has_its_sag_and_its_period_and_keeps_its_energy(solver, end):
    spring = Constraint(kind="spring", bodies=["bob"], location=(0, 0, 0), other_location=end)
    simulation = start(solver, [block("bob", (0.1,) * 3, mass=1)], spring)
    track = follow(simulation, 48, lambda s: [s.transform("bob")[2, 3] + G / 100, s.energy().total])
    assert period_of(track[:, 0]) == pytest.approx(2 * np.pi / 10, rel=0.01)
    assert abs(track[:, 1]).max() < 0.02 * G * G / 200


@SOLVERS
def test_a_spring_with_a_limit_is_a_rope(solver):
    ends = {"location": (0, 0, 0), "other_location": (0, 0, 1)}
    rope = Constraint(kind="spring", bodies=["bob"], stiffness=0, upper=1.5, **ends)
    lengths = follow(start(solver, [block("bob", (0.1,) * 3)], rope), 18, value_of("bob"))
    assert lengths[5] == pytest.approx(1 + G / 32, rel=1e-3)
    assert lengths[8:] == pytest.approx(1.5, abs=1e-4)


@SOLVERS
def test_a_ball_keeps_within_its_cone_and_its_twist(solver):
    top = block(
        "top", (0.05, 0.1, 0.4), (0, 0, 0.2), angular_velocity=(400, 0, 900), velocity=(0, -1.4, 0)
    )
    limits = {"axis": (0, 0, 1), "swing": 40, "lower": -30, "upper": 30}
    simulation = start(
        solver, [top], Constraint(kind="ball", bodies=["top"], location=(0, 0, 0), **limits)
    )
    track = np.degrees(
        follow(
            simulation,
            24,
            lambda s: [np.arccos(s.transform("top")[2, 2]), *s.joints("top").positions],
        )
    )
    assert track[:, 0].max() == pytest.approx(40, abs=0.01)
    assert 25 < abs(track[:, 1]).max() < 30.01


@SOLVERS
def test_a_welded_pair_keeps_its_momentum_and_spin(solver):
    pair = [block("a", (0.2, 0.1, 0.1), velocity=Y), block("b", (0.1,) * 3, (0.15, 0, 0))]
    simulation = start(solver, pair, Constraint(kind="fixed", bodies=["b", "a"]), **WEIGHTLESS)
    follow(simulation, 24, lambda s: 0)
    a, b = simulation.velocity("a"), simulation.velocity("b")
    assert 2 * a.linear + b.linear == pytest.approx([0, 2, 0], abs=1e-4)
    assert b.angular == pytest.approx(a.angular, abs=0.01)
    assert a.angular[2] == pytest.approx(-0.1 / (3 * (0.09 + 0.01) / 12), rel=0.01)


@SOLVERS
@pytest.mark.parametrize(("setting", "load"), [("break_force", 2 * G), ("break_torque", MOMENT)])
@pytest.mark.parametrize("share", [0.97, 1.03])
def test_a_weld_breaks_only_beyond_its_strength(solver, setting, load, share):
    simulation = arm(solver, kind="fixed", **{setting: share * load})
    height = follow(simulation, 12, lambda s: s.transform("arm")[2, 3])[-1]
    assert simulation.joints("arm")["fixed"].is_broken == (share < 1) == (height < -0.5)


@SOLVERS
def test_a_blow_goes_through_what_it_breaks(solver):
    bodies = [
        block("pane", (0.5, 0.05, 0.5), mass=2),
        block("ball", (0.1,) * 3, (0, -0.5, 0), mass=10, velocity=(0, 5, 0)),
    ]
    simulation = start(
        solver, bodies, Constraint(kind="fixed", bodies=["pane"], break_force=300), **WEIGHTLESS
    )
    assert 3.3 < follow(simulation, 6, lambda s: s.velocity("ball").linear[1])[-1] < 50 / 12


def door(**settings):
    return block("door", (0.9, 0.04, 2), (0.45, 0, 1), mass=20, **settings)


PUSHED = {"angular_velocity": (0, 0, 90), "velocity": (0, 0.45 * np.pi / 2, 0)}


@SOLVERS
@pytest.mark.parametrize("floor", ["ground", "collider"])
def test_a_door_that_is_flush_with_the_floor_swings_freely(solver, floor):
    slab = [block("floor", (4, 4, 0.2), (0, 0, -0.1), "collider")] * (floor == "collider")
    hinge = Constraint(bodies=["door"], location=(0, 0, 1), axis=(0, 0, 1))
    simulation = start(solver, [door(**PUSHED), *slab], hinge, ground=not slab, warn=False)
    assert follow(simulation, 24, value_of("door"))[-1] == pytest.approx(np.pi / 2, rel=0.005)


@SOLVERS
def test_two_hinges_that_disagree_by_rounding_bear_only_the_door(solver):
    hinges = [
        Constraint(bodies=["door"], location=(0, 1e-7, z), axis=(1e-7, 0, 1)) for z in (0.3, 1.7)
    ]
    simulation = start(solver, [door(**PUSHED)], *hinges)
    forces = follow(simulation, 24, lambda s: [each.force for each in s.joints("door").values()])
    assert np.linalg.norm(forces[2:], axis=2).max() < 1.05 * 20 * G
    assert simulation.joints("door").positions == pytest.approx(np.pi / 2, rel=0.005)


@SOLVERS
def test_a_four_bar_linkage_stays_a_parallelogram(solver):
    bars = [block(name, (0.02, 0.02, 0.2), (x, 0, -0.1)) for name, x in (("a", 0), ("b", 0.4))]
    simulation = start(
        solver,
        [*bars, block("c", (0.4, 0.02, 0.02), (0.2, 0, -0.2))],
        Constraint(bodies=["a"], location=(0, 0, 0), axis=Y, motor="velocity", target=60),
        Constraint(bodies=["b"], location=(0.4, 0, 0), axis=Y),
        *(
            Constraint(bodies=["c", n], location=(x, 0, -0.2), axis=Y)
            for n, x in (("a", 0), ("b", 0.4))
        ),
    )
    assert follow(simulation, 24, lambda s: openings(s).max()).max() < 1e-5
    assert simulation.joints("b")["hinge"].position == pytest.approx(np.pi / 3, rel=0.005)


@SOLVERS
def test_gears_pass_torque_both_ways(solver):
    wheels = [block(name, (1, 0.04, 0.04), (0, y, 0), mass=12) for name, y in (("a", 0), ("b", 1))]
    driver = Constraint(name="driver", bodies=["a"], axis=Y, motor="torque", target=5)
    simulation = start(
        solver, wheels, driver, Constraint(bodies=["b"], axis=Y, mimic="driver", mimic_ratio=-2)
    )
    angle = follow(simulation, 24, value_of("a"))[-1]
    assert angle == pytest.approx(0.5 * 5 / (1 + 2**2), rel=0.005)
    assert simulation.joints("b").positions == pytest.approx(-2 * angle, abs=1e-5)


@SOLVERS
def test_a_joint_rides_a_keyed_collider(solver):
    place, turn = (
        Keys([(1, (0, 0, 0)), (12, (1, 0, 0))]),
        Keys([(12, (0, 0, 0)), (24, (0, 0, 180))]),
    )
    bodies = [
        block("crane", (0.1,) * 3, place, "collider", rotation=turn),
        block("load", (0.05, 0.05, 0.4), (0, 0.1, -0.2)),
    ]
    simulation = start(
        solver, bodies, Constraint(bodies=["load", "crane"], location=(0, 0.1, 0), axis=Y)
    )
    track = follow(simulation, 24, lambda s: [openings(s)[0], *s.joints("load").positions])
    assert track[:, 0].max() < 2e-5 and track[:6, 1].max() > 0.8


@SOLVERS
def test_a_weight_hangs_from_a_jelly_that_hangs_from_the_world(solver):
    jelly = block(
        "jelly", (0.2,) * 3, (0, 0, -0.1), "solid", young=1e5, resolution=0.05, air_drag=20
    )
    simulation = start(
        solver,
        [jelly, block("weight", (0.1,) * 3, (0, 0, -0.26), mass=2)],
        Constraint(kind="fixed", bodies=["jelly"], location=(0, 0, 0), radius=0.1),
        Constraint(kind="ball", bodies=["weight", "jelly"], location=(0, 0, -0.2)),
    )
    assert -0.27 < follow(simulation, 24, lambda s: s.transform("weight")[2, 3])[-1] < -0.261
    forces = follow(
        simulation, 24, lambda s: [each.force[2] for each in s.joints("jelly").values()]
    )
    assert forces.mean(axis=0) == pytest.approx([10 * G, 2 * G], rel=0.02)


@SOLVERS
def test_a_weight_on_a_rope_swings_as_a_pendulum(solver):
    line = Mesh(np.linspace((0, 0, 0), (1, 0, 0), 21), edges=shapes.chain(21))
    bodies = [
        Body(name="rope", kind="rod", mesh=line, pins=[0], radius=0.005),
        block("bob", (0.1,) * 3, (1.06, 0, 0), mass=1),
    ]
    simulation = start(
        solver, bodies, Constraint(kind="ball", bodies=["bob", "rope"], location=(1, 0, 0))
    )
    track = follow(simulation, 30, lambda s: s.transform("bob")[:3] @ (-0.06, 0, 0, 1))
    assert np.linalg.norm(track, axis=1) == pytest.approx(1, abs=0.015)
    assert track[:, 0].min() < -0.95 and track[:, 2].min() < -0.99


def test_a_quasistatic_arm_sags_to_where_its_spring_balances_it():
    angle = follow(arm("final", {"quasistatic": True}, stiffness=10), 1, value_of("arm"))[0]
    assert 10 * angle == pytest.approx(MOMENT * np.cos(angle), rel=1e-3)


@SOLVERS
@pytest.mark.parametrize(("contact", "least"), [(None, -0.4), (True, -0.011)])
def test_jointed_bodies_collide_only_if_asked(solver, contact, least):
    bodies = [block("lid", (0.1,) * 3), block("base", (1, 1, 0.1), (0, 0, -0.11), "collider")]
    rail = Constraint(
        kind="slider", bodies=["lid", "base"], axis=(0, 0, 1), lower=-0.4, contact=contact
    )
    assert follow(start(solver, bodies, rail), 12, value_of("lid"))[-1] == pytest.approx(
        least, abs=0.003
    )


@SOLVERS
def test_a_restored_state_repeats_the_motion_and_keeps_its_commands(solver):
    simulation = arm(solver, friction=1, upper=20)
    simulation.step(Inputs(joints={"arm": {"hinge": {"torque": -2}}}))
    state = simulation.state()
    first = follow(simulation, 10, lambda s: s.positions("arm"))
    simulation.step(Inputs(joints={"arm": {"hinge": -1}}))
    for again in (simulation, arm(solver, friction=1, upper=20)):
        again.restore(state)
        assert np.array_equal(follow(again, 10, lambda s: s.positions("arm")), first)


@SOLVERS
def test_a_pose_that_opens_a_joint_closes_gently(solver):
    simulation = arm(solver, WEIGHTLESS)
    state = simulation.state()
    simulation.restore(replace(state, positions=state.positions + np.array([0.1, 0, 0])))
    track = follow(simulation, 12, lambda s: [openings(s)[0], s.energy().kinetic])
    assert track[-1, 0] < 1e-5 and track[:, 1].max() < 10


@SOLVERS
def test_a_scene_starts_from_a_frame_of_its_own(solver):
    simulation = arm(solver, upper=120)
    follow(simulation, 6, value_of("arm"))
    again = pliant.Simulation(simulation.as_start())
    assert again.joints("arm").positions == pytest.approx(
        simulation.joints("arm").positions, abs=1e-6
    )
    assert follow(again, 16, value_of("arm")) == pytest.approx(
        follow(simulation, 16, value_of("arm")), abs=0.02
    )


@SOLVERS
def test_a_late_start_holds_a_jointed_body_until_its_frame(solver):
    scene = arm(solver).scene
    simulation = pliant.Simulation(replace(scene, bodies=[replace(scene.bodies[0], start_frame=5)]))
    angles = follow(simulation, 10, value_of("arm"))
    assert not angles[:4].any()
    assert angles[4:] == pytest.approx(follow(arm(solver), 6, value_of("arm")), abs=0.01)


def test_live_says_that_joints_keep_it_on_the_cpu():
    with pytest.warns(pliant.PliantWarning, match="Live runs on the CPU, because joints"):
        assert arm("live", {"device": "gpu"}).device == "cpu"


@SOLVERS
def test_a_level_bridge_of_hinged_planks_sags_a_little_and_gains_nothing(solver):
    planks = [block(f"{k}", (0.26, 0.6, 0.04), (0.3 * k + 0.15, 0, 0), mass=2) for k in range(8)]
    hinges = [
        Constraint(
            bodies=[f"{j}" for j in (k - 1, k) if 0 <= j < 8], location=(0.3 * k, 0, 0), axis=Y
        )
        for k in range(9)
    ]
    track = follow(
        start(solver, planks, *hinges), 24, lambda s: [s.transform("4")[2, 3], s.energy().total]
    )
    assert -0.02 < track[:, 0].min() < -0.003 and track[:, 1].max() < 0.05


@SOLVERS
def test_a_joint_that_a_blow_breaks_adds_no_energy(solver):
    ram = block("ram", (0.2,) * 3, (-0.5, 0, 0), mass=10, velocity=(6, 0, 0))
    weld = Constraint(kind="fixed", bodies=["brick"], break_force=500)
    simulation = start(solver, [block("brick", (0.2,) * 3, mass=3), ram], weld, **WEIGHTLESS)
    assert follow(simulation, 6, lambda s: s.energy().kinetic)[-1] == pytest.approx(
        60**2 / 26, rel=0.1
    )


@SOLVERS
def test_a_ball_holds_the_very_corner_of_a_coarse_cloth(solver):
    sheet = Mesh(*shapes.sheet((0.6, 0.6), (7, 7)))
    tie = Constraint(kind="ball", bodies=["flag"], location=sheet.vertices[0])
    simulation = start(solver, [Body(name="flag", kind="cloth", mesh=sheet)], tie, warn=False)
    assert abs(follow(simulation, 12, lambda s: s.positions("flag")[0]) - tie.location).max() < 1e-3


@SOLVERS
@pytest.mark.parametrize(("force", "speed"), [(50, 0.1), (2000, 0.1), (2000, 1), (20000, 0.5)])
def test_light_jaws_stop_at_a_rigid_block_and_press_with_their_force(solver, force, speed):
    motor = {"kind": "slider", "motor": "velocity", "target": speed, "max_effort": force}
    jaws = [block(f"{x}", (0.01, 0.03, 0.03), (0.035 * x, 0, 0), mass=0.01) for x in (-1, 1)]
    rails = [Constraint(bodies=[f"{x}"], axis=(-x, 0, 0), **motor) for x in (-1, 1)]
    held = block("block", (0.04, 0.04, 0.04), mass=0.05)
    simulation = start(solver, [held, *jaws], *rails, **WEIGHTLESS)
    travels = follow(simulation, 12, lambda own: [value_of(jaw.name)(own) for jaw in jaws])
    assert travels.sum(axis=1).max() < 0.0201 and travels[-1].sum() > 0.018
    assert simulation.contact_force("1")[0] == pytest.approx(force, rel=0.02)
