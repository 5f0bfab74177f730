"""Describing constraints and articulated robots."""

from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant import Constraint, Keys
from pliant.formats.scene_file import load_scene_and_robots
from pliant.scene.fingerprint import fingerprint
from pliant.sweeps.targets import Template
from tests.mechanisms import Y, block
from tests.scenes import ROOT

BODIES = [block("door", (1, 0.1, 2)), block("frame", (0.1, 0.1, 2), kind="collider")]


def scene(*constraints):
    return pliant.Scene(bodies=BODIES, constraints=constraints, frame_end=2)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        (
            {"bodies": ["door", "farme"]},
            'constraint "top": no body is named "farme". Did you mean "frame"',
        ),
        ({"axis": None}, 'constraint "top": it has no axis'),
        ({"axis": (0, 0, 0), "kind": "slider"}, 'constraint "top": it has no axis'),
        ({"axis": None, "name": ""}, 'the hinge between "door" and the world: it has no axis'),
        ({"axis": None, "kind": "ball", "swing": 30}, "it has no axis"),
        ({"bodies": ["door", "door"]}, "two different bodies"),
        ({"bodies": []}, 'constraint "top" has bodies'),
        ({"kind": "hnige"}, 'must be "hinge", "ball"'),
        ({"lower": 10, "upper": -10}, "Put the lower first"),
        ({"lower": 10}, "it starts at 0, outside its limits"),
        ({"kind": "ball", "motor": "position"}, "can have a motor"),
        ({"kind": "spring", "upper": 1}, "Give it an other_location"),
        ({"mimic": "top"}, 'it mimics "top", but no hinge or slider that moves by itself'),
    ],
)
def test_a_constraint_that_cannot_work_is_refused_by_name(settings, message):
    with pytest.raises(pliant.InputError, match=message):
        scene(Constraint(**{"name": "top", "bodies": ["door"], "axis": Y} | settings))


def test_constraints_survive_a_scene_file_and_a_bake_knows_what_changed(tmp_path):
    target = Keys((frame, frame) for frame in range(40))
    hinge = Constraint(
        name='a "b"', bodies=["door", "frame"], axis=Y, motor="position", target=target
    )
    spring = Constraint(kind="spring", bodies="door", location=(0, 0, 0), other_location=Y)
    pliant.save_scene(scene(hinge, spring), tmp_path / "door.toml")
    bake = pliant.bake(pliant.load_scene(tmp_path / "door.toml"), tmp_path / "bake")
    assert bake.fingerprint == fingerprint(scene(spring, replace(hinge, name="renamed")))
    assert bake.differences(scene(replace(hinge, friction=2))) == [
        'constraint "a "b"": friction is 2, but was baked as 0',
        'the spring between "door" and the world is gone',
    ]


def test_an_articulated_robot_is_saved_as_bodies_and_constraints(tmp_path):
    own = pliant.load_scene(ROOT / "examples" / "hand" / "articulated.toml")
    pliant.save_scene(own, tmp_path / "hand.toml")
    assert fingerprint(pliant.load_scene(tmp_path / "hand.toml")) == fingerprint(own)


URDF = """<robot name="r"><link name="base"/>
<link name="arm"><collision><geometry><box size="1 .1 .1"/></geometry></collision>
<inertial><origin xyz="1 0 0" rpy="0 0 1.5707963267949"/><mass value="2"/>
<inertia ixx="3" iyy="2" izz="4" ixy="0" ixz="0" iyz="0"/></inertial></link>
<link name="weight"><inertial><mass value="2"/></inertial></link><link name="pointer"/>
<joint name="elbow" type="revolute"><parent link="base"/><child link="arm"/><axis xyz="0 1 0"/>
<limit lower="-1" upper="2" effort="7" velocity="3"/><dynamics damping=".5" friction=".25"/></joint>
<joint name="bolt" type="fixed"><parent link="arm"/><child link="weight"/>
<origin xyz="3 0 0"/></joint>
<joint name="dial" type="continuous"><parent link="weight"/><child link="pointer"/></joint>
</robot>"""


@pytest.fixture
def robot(tmp_path):
    (tmp_path / "r.urdf").write_text(URDF)
    return pliant.load_robot(tmp_path / "r.urdf")


def test_a_urdf_gives_inertia_damping_friction_and_limits(robot):
    (arm, pointer), (elbow, dial) = robot.articulated("r", {"elbow": 0.5})
    assert (arm.mass, arm.centre_of_mass) == (4, (2, 0, 0))
    assert arm.inertia == pytest.approx((2, 3 + 4, 4 + 4, 0, 0, 0))
    assert (elbow.bodies, elbow.max_effort, elbow.damping, elbow.friction) == (
        ("r/arm",),
        7,
        0.5,
        0.25,
    )
    assert np.radians([elbow.start, *elbow.limits, elbow.max_speed]) == pytest.approx(
        [0.5, -1, 2, 3]
    )
    assert dial.bodies == ("r/pointer", "r/arm") and not pointer.collides
    assert dial.location == pytest.approx([3 * np.cos(0.5), 0, -3 * np.sin(0.5)])


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ({"targets": {"elbow": 1}}, 'need motor = "velocity" or "torque"'),
        ({"joints": {"elbow": Keys([(1, 0), (2, 1)])}, "motor": "torque"}, "only gives the start"),
        ({"free_base": True, "location": Keys([(1, (0, 0, 0)), (2, Y)])}, "its base is free"),
    ],
)
def test_settings_that_contradict_each_other_are_refused(robot, given, message):
    with pytest.raises(pliant.InputError, match=f'robot "r": .*{message}'):
        robot.articulated("r", **given)


def test_a_kinematic_robot_refuses_what_only_joints_can_do(robot):
    with pytest.raises(pliant.InputError, match="free_base counts only in an articulated robot"):
        robot.bodies("r", free_base=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"swing": 30}, "swing is ignored, since it applies only to a ball"),
        ({"target": 30}, "it has no motor"),
    ],
)
def test_a_setting_that_would_do_nothing_is_reported(settings, message):
    with pytest.warns(pliant.PliantWarning, match=message):
        pliant.Simulation(scene(Constraint(bodies=["door", "frame"], axis=Y, **settings)))


def test_a_sweep_keeps_a_robot_articulated_and_varies_its_joints():
    file = ROOT / "examples" / "hand" / "articulated.toml"
    template = Template(*load_scene_and_robots(file), file.parent)
    values = {"hand.max_effort": 0.1, "hand.joints.index_bend": 1, "hand/ring_bend.friction": 0.2}
    varied = template.varied({template.find(key): value for key, value in values.items()})
    joints = {each.name: each for each in varied.constraints}
    assert not any(body.driven for body in varied.bodies)
    assert (joints["hand/thumb_bend"].max_effort, joints["hand/ring_bend"].friction) == (0.1, 0.2)
    assert joints["hand/index_bend"].start == pytest.approx(np.degrees(1))
