import math
from dataclasses import replace

import numpy as np
import pytest

import pliant
from pliant.geometry.rotations import rotation_matrix
from pliant.scene.fingerprint import fingerprint
from pliant.scene.keys import value_at
from tests.robots import ARM, joint, link, urdf, written

SWING = pliant.Keys([(1, 0), (25, 1.5)])
HEAD = '[[robot]]\nname = "arm"\nurdf = "arm.urdf"\n'


@pytest.fixture
def arm(tmp_path):
    return pliant.load_robot(written(tmp_path))


@pytest.fixture
def load(tmp_path):
    written(tmp_path)
    return lambda text: pliant.load_scene(written(tmp_path, text, "scene.toml"))


def by_link(bodies):
    return {body.name.partition("/")[2]: body for body in bodies}


def test_a_tip_is_where_geometry_puts_it(arm):
    poses = arm.link_poses({"swing.0": math.pi / 2, "reach": 0.25})
    assert poses["tip"][:3, 3] == pytest.approx((0, 1, 0.5))
    assert arm.joint_values({"swing.0": 0.5})["follow"] == pytest.approx(-0.9)


def test_a_joint_rests_within_its_limits_and_mimics_chain(tmp_path):
    text = urdf(
        *map(link, "abcd"),
        joint("third", "prismatic", "c", "d", '<mimic joint="second" multiplier="3" offset="1"/>'),
        joint("second", "prismatic", "b", "c", '<mimic joint="first" multiplier="2" offset="5"/>'),
        joint("first", "prismatic", "a", "b", '<axis xyz="2 0 0"/><limit lower="1" upper="2"/>'),
    )
    robot = pliant.load_robot(written(tmp_path, text))
    assert robot.joint_values() == {"first": 1, "second": 7, "third": 22}
    assert robot.link_poses()["d"][0, 3] == 30
    with pytest.raises(pliant.InputError, match='robot "r": no link has a <collision>'):
        robot.bodies("r")
    with pytest.raises(pliant.InputError, match="finite number"):
        robot.link_poses({"first": math.nan})


def test_links_are_driven_bodies_of_one_group(arm):
    bodies = by_link(arm.bodies("arm"))
    assert list(bodies) == ["base", "upper", "slide", "tip", "wheel", "flap"]
    assert {(b.kind, b.driven, b.contact_group, b.friction) for b in bodies.values()} == {
        ("rigid", True, "arm", 0.8)
    }
    assert (bodies["base"].density, bodies["tip"].density) == pytest.approx((500, 1000))
    assert {body.density for body in arm.bodies("arm", density=70)} == {70}


def test_keys_on_joints_and_the_root_pose_every_link_on_every_frame(arm):
    joints = {"swing.0": SWING, "spin": pliant.Keys([(9.5, 0), (14, 9), (40, 9), (44, 0)])}
    location = pliant.Keys([(20, (0, 0, 0)), (30, (1, 2, 3))])
    rotation = pliant.Keys([(-3, (0, 0, 0)), (6, (20, 180, 400))])
    bodies = by_link(arm.bodies("arm", joints, location=location, rotation=rotation))
    for frame in range(-6, 48):
        poses = arm.link_poses({name: keys.at(frame) for name, keys in joints.items()})
        turn = rotation_matrix(rotation.at(frame))
        for name, body in bodies.items():
            place = turn @ poses[name][:3, 3] + location.at(frame)
            assert value_at(body.location, frame) == pytest.approx(place, abs=1e-9)
            found = rotation_matrix(value_at(body.rotation, frame))
            assert found == pytest.approx(turn @ poses[name][:3, :3], abs=1e-9)


def test_what_stands_still_gets_no_keys(arm):
    held = pliant.Keys([(1, 0), (3, 0.1), (1e8, 0.1), (1e8 + 2, 0)])
    bodies = by_link(arm.bodies("arm", {"reach": held}))
    assert bodies["upper"].location == (0, 0, 0.5) and bodies["tip"].rotation == (0, 0, 0)
    assert len(bodies["tip"].location.keys) == 6


@pytest.mark.parametrize(
    "joints",
    [
        'joints = { "swing.0" = { keys = [[1, 0.0], [25, 1.5]] } }',
        "[robot.joints]\nswing.0.keys = [[1, 0], [25, 1.5]]",
    ],
    ids=["quoted", "bare"],
)
def test_a_scene_file_gives_the_same_bodies_as_code(arm, load, joints):
    scene = load(f"{HEAD}location = [0, 0, 1]\nfriction = 1.5\n{joints}")
    bodies = arm.bodies("arm", {"swing.0": SWING}, location=(0, 0, 1), friction=1.5)
    assert [body.name for body in scene.bodies][:2] == ["arm/base", "arm/upper"]
    assert fingerprint(scene) == fingerprint(pliant.Scene(bodies=bodies))


def test_the_fingerprint_follows_the_joints_and_not_the_last_frame(load, tmp_path):
    text = HEAD + "joints = { spin = { keys = [[1, 0], [60, 7]] } }\n[scene]\nframe_end = 10"
    scene = load(text)
    assert fingerprint(load(text.replace("= 10", "= 90"))) == fingerprint(scene)
    assert fingerprint(load(text.replace('"arm"', '"renamed"'))) == fingerprint(scene)
    assert fingerprint(load(text.replace("60, 7", "60, 7.001"))) != fingerprint(scene)
    pliant.save_scene(scene, tmp_path / "saved" / "scene.toml")
    assert fingerprint(pliant.load_scene(tmp_path / "saved" / "scene.toml")) == fingerprint(scene)


def test_the_fingerprint_tells_two_robots_from_one(arm):
    two = [*arm.bodies("a"), *arm.bodies("b")]
    one = [replace(body, contact_group="a") for body in two]
    assert fingerprint(pliant.Scene(bodies=one)) != fingerprint(pliant.Scene(bodies=two))


def test_a_scene_file_warns_of_what_the_urdf_lacks(load, tmp_path):
    written(tmp_path, ARM.replace('lower="-2" upper="2"', ""))
    with pytest.warns(pliant.PliantWarning, match=r'robot "arm": joint "swing\.0" .* unlimited'):
        load(HEAD)


def test_a_scene_file_names_a_package_from_its_own_folder(load, tmp_path):
    written(
        tmp_path,
        "v 0 0 0\nv 1 0 0\nv 0 1 0\nv 0 0 1\nf 1 3 2\nf 1 2 4\nf 2 3 4\nf 1 4 3",
        "x/a.obj",
    )
    written(tmp_path, urdf(link("a", '<mesh filename="package://parts/a.obj"/>')))
    assert len(load(HEAD + 'packages = { parts = "x" }').bodies[0].mesh.triangles) == 4


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("joints = { raech = 0 }", 'no joint "raech". Did you mean "reach"'),
        ("joints = { reach = 0.5 }", 'joint "reach" is 0.5, outside its limits. .* 0 to 0.4 .m.'),
        ('joints."swing.0".keys = [[1, 0], [9, 90]]', "is 90 at frame 9.*degrees, write 1.571"),
        ("joints = { follow = 0 }", 'joint "follow" mimics "swing.0"'),
        ("joints = { end = 0 }", 'joint "end" is fixed'),
        ('joints = { spin = "1" }', "joint \"spin\" is '1', but must be a number"),
        ("joints = { spin = { keys = [[2, 0], [1, 1]] } }", "rising frames"),
        ("joints = { spin = { keys = [[1, 0], [1e8, 1]] } }", "100,000,000 frames"),
        ("joints = [0, 1]", "joints must be given by name"),
        ("packages = 3", "packages must be given by name"),
        ("fricton = 1", 'Did you mean "friction"'),
        ("friction = -1", "friction is -1"),
    ],
)
def test_a_scene_files_faults_are_refused_by_name(load, text, message):
    with pytest.raises(pliant.InputError, match=rf'scene\.toml: robot "arm": .*{message}'):
        load(HEAD + text)


def test_a_robot_needs_its_own_name_and_a_urdf(load, tmp_path):
    for text, message in (
        (HEAD * 2, '2 robots are named "arm"'),
        ('[[robot]]\nname = "arm"', "urdf is required"),
        (HEAD.replace("arm.urdf", "leg.urdf"), "leg.urdf: no such file"),
    ):
        with pytest.raises(pliant.InputError, match=message):
            load(text)
    with pytest.raises(pliant.InputError, match="it is a robot"):
        pliant.load_scene(tmp_path / "arm.urdf")


def test_a_review_finds_a_sine_waves_peaks(arm):
    seconds = np.linspace(0, 1, 2001)
    wave = 2.5 * np.sin(2 * np.pi * 0.4 * seconds)
    (review,) = pliant.review_joints(arm.joints, {"swing.0": wave}, seconds)
    assert (review.lowest, review.highest) == pytest.approx((0, 2.5))
    assert review.speed == pytest.approx(2.5 * 0.8 * np.pi, rel=1e-5)
    assert review.acceleration == pytest.approx(2.5 * (0.8 * np.pi) ** 2, rel=1e-5)
    expected = {"position": 0.625, "speed": 0, "acceleration": 0.625}
    assert review.faults == pytest.approx(expected, abs=1e-3)
    assert not pliant.review_joints(arm.joints, {"swing.0": wave / 3}, 1 / 2000)[0].faults


def test_a_joints_own_speed_limit_wins_over_the_threshold(arm):
    samples = {"swing.0": [0, 2], "reach": [0, 0.4], "spin": [0, 2]}

    def flagged(seconds, **thresholds):
        reviews = pliant.review_joints(arm.joints, samples, seconds, **thresholds)
        return [review.name for review in reviews if review.faults]

    assert flagged(1) == []
    assert flagged(1, speed=1) == ["spin"]
    assert flagged(0.75) == ["reach"]
    assert flagged(0.1, speed=0) == ["swing.0", "reach"]
    for bad in ({"seconds": 0}, {"seconds": [0, 1, 2]}, {"seconds": 1, "speed": -1}):
        with pytest.raises(pliant.InputError):
            flagged(**bad)


def test_keys_are_reviewed_at_substep_times_with_their_mimics(arm):
    scene = pliant.Scene(bodies=arm.bodies("arm"), substeps=5)
    swing, *_, follow = pliant.review_keys(arm, {"swing.0": SWING}, scene)
    assert (swing.speed, swing.acceleration) == pytest.approx((1.5, 1.5 * 24 * 5))
    assert swing.faults == pytest.approx({"acceleration": 1})
    assert follow.lowest == pytest.approx(-2.9) and "position" in follow.faults
    early = pliant.review_keys(arm, {"swing.0": SWING}, replace(scene, frame_end=5))
    assert not any(review.faults for review in early)
