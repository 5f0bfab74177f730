"""The Articulated switch, against what the library makes of the same file."""

import dataclasses
import math

import numpy as np
import pytest

from tests.blender import figures
from tests.blender.figures import both_solvers, gap
from tests.blender.robots.arms import ARM, BOX, Imported, urdf

INERTIAL = (
    '<inertial><origin xyz="0.04 0 0.01"/><mass value="0.3"/>'
    '<inertia ixx="1e-4" iyy="3e-4" izz="3e-4" ixy="1e-5" ixz="0" iyz="0"/></inertial>'
)
# Its upper link has an inertia and no shape, and its joints resist.
HEAVY = (
    ARM.replace(f'<link name="upper">{BOX}', f'<link name="upper">{INERTIAL}')
    .replace('<link name="palm">', f'<link name="palm">{INERTIAL}')
    .replace("<limit ", '<dynamics damping="0.02" friction="0.01"/><limit ')
)
POSE = {"shoulder": 0.3, "wrist": -0.5, "slide": 0.02}


def near(value, slack):
    numbers = isinstance(value, float) or (isinstance(value, tuple) and isinstance(value[0], float))
    return pytest.approx(value, rel=1e-4, abs=slack) if numbers else value


@pytest.mark.parametrize("metres", [1, 0.01])
@pytest.mark.parametrize(
    "settings",
    [{}, {"free_base": True, "self_contact": True, "max_effort": 0.5, "joint_damping": 2}],
)
def test_it_is_the_mechanism_that_the_library_makes(studio, tmp_path, metres, settings):
    studio.scene.unit_settings.scale_length = metres
    arm = Imported(studio, urdf(tmp_path, HEAVY))
    arm.slide(metres, **POSE)
    for name, value in {"articulated": True, **settings}.items():
        setattr(arm.kept, name, value)
    described, expected = studio.described, arm.library.articulated("arm", POSE, **settings)

    bodies = {body.name: body for body in described.bodies}
    assert bodies.keys() == {body.name for body in expected.bodies}
    for body in expected.bodies:
        own = bodies[body.name]
        for name in ("kind", "collides", "contact_group", "driven"):
            assert getattr(own, name) == getattr(body, name), (body.name, name)
        for name in ("location", "rotation", "mass", "centre_of_mass", "inertia"):
            assert getattr(own, name) == near(getattr(body, name), 1e-7), (body.name, name)

    joints = {each.name: each for each in described.constraints}
    assert joints.keys() == {each.name for each in expected.constraints}
    for joint in expected.constraints:
        for name in (field.name for field in dataclasses.fields(joint)):
            wanted = near(getattr(joint, name), 1e-5)
            assert getattr(joints[joint.name], name) == wanted, (joint.name, name)


def test_turning_it_off_gives_back_the_robot_as_imported(studio, tmp_path):
    arm = Imported(studio, urdf(tmp_path, HEAVY))
    fingerprint = studio.pliant.scene.fingerprint.fingerprint
    before = fingerprint(studio.described), studio.census()
    arm.kept.articulated = arm.kept.self_contact = True
    assert fingerprint(studio.described) != before[0] and not arm.links["base"].modifiers
    arm.kept.articulated = False
    assert (fingerprint(studio.described), studio.census()) == before


@both_solvers
def test_keyed_sliders_and_a_keyed_root_are_followed(arm, studio, solver, tmp_path):
    studio.scene.frame_end, studio.scene.pliant.solver = 16, solver
    arm.kept.articulated = True
    arm.key(1)
    arm.key(12, **POSE)
    studio.key(arm.root, "location", {1: (0, 0, 0), 12: (0, 0, 0.05)})
    if solver == "FINAL":
        blend = studio.save(tmp_path / "shot.blend")
        studio.bake()
        arm.root.name = "Renamed"
        studio.open(studio.save(blend))
        assert not studio.stale and arm.ops.validate() == {"FINISHED"}
    studio.replay(16)
    for name, link in arm.links.items():
        assert gap(studio.shown(link), arm.aimed(POSE, name) + np.array([0, 0, 0.05])) < 2e-3, name
    arm.kept.joint_friction = 1
    assert solver == "LIVE" or "its set of constraints has changed" in studio.stale


def parted(arm, studio):
    """How far the wrist has come from the link that carries it."""
    places = []
    for name in ("upper", "palm"):
        rest = np.column_stack([arm.aimed({}, name), np.ones(8)])
        moved = np.linalg.lstsq(rest, studio.shown(arm.links[name]), rcond=None)[0]
        places.append(arm.library.link_poses()["palm"][:, 3] @ moved)
    return np.linalg.norm(places[0] - places[1])


def lowest(arm, values):
    return min(arm.aimed(values, name)[:, 2].min() for name in arm.links)


def test_a_blocked_arm_stays_in_one_piece(arm, studio):
    studio.scene.frame_end = 20
    studio.scene.pliant.ground, studio.scene.pliant.ground_height = (
        True,
        (floor := lowest(arm, {}) - 0.01),
    )
    arm.key(1)
    arm.key(16, shoulder=0.6)
    assert lowest(arm, {"shoulder": 0.6}) < floor - 0.015
    studio.replay(20)
    assert parted(arm, studio) > 5e-3
    arm.kept.articulated = True
    studio.replay(20)
    assert parted(arm, studio) < 2e-4 and arm.error({}) > 0.01
    assert min(studio.shown(link)[:, 2].min() for link in arm.links.values()) > floor - 2e-3


def test_a_free_base_falls_and_a_motor_can_keep_a_speed(arm, studio):
    arm.kept.articulated, arm.kept.motor = True, "VELOCITY"
    arm["shoulder"].stored.target = 60
    assert "target" in arm.panel[0]
    studio.replay(9)
    expected = arm.aimed({"shoulder": math.radians(20)}, "upper")
    assert gap(studio.shown(arm.links["upper"]), expected) < 3e-3
    arm.kept.free_base = True
    studio.replay(9)
    assert studio.shown(arm.links["base"])[:, 2].mean() < -0.4


def test_a_mirrored_and_scaled_robot_still_follows_its_sliders(arm, studio):
    arm.kept.articulated, arm.root.scale = True, (-1.5, 1.5, 1.5)
    studio.scene.use_gravity = False
    arm.key(1)
    arm.key(12, **POSE)
    studio.replay(16)
    for name, link in arm.links.items():
        assert gap(studio.shown(link), arm.aimed(POSE, name) * arm.root.scale[:]) < 3e-3, name


@pytest.mark.parametrize("frame", [5, 9])
def test_it_holds_its_pose_under_drag_from_any_played_frame(arm, studio, frame):
    arm.kept.articulated = True
    arm.key(1)
    arm.key(9, shoulder=0.3)
    studio.replay(9)
    studio.scene.frame_set(frame)
    dragging = studio.adapter("live.drag_session")
    session, errors = dragging.start(studio.scene), []
    for _ in range(6):
        session.advance(1 / 24)
        errors.append(arm.error({"shoulder": arm["shoulder"].value}))
    assert dragging.is_armed() and max(errors) < 5e-3
    dragging.stop()


def test_a_deleted_link_is_named_and_can_be_stood_in_for(arm, studio):
    arm.kept.articulated = True
    studio.bpy.data.objects.remove(arm.links["upper"])
    assert 'constraint "arm/shoulder": a link that it joins is missing' in arm.panel[1]
    arm.kept.articulated = False
    arm.kept.articulated = True
    assert len(studio.described.constraints) == 4
    assert "missing" not in figures.drawn(studio, arm.root, "robots.panels")[1]
