"""Import URDF, joint controls and the trajectory review."""

import math
import os
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.blender.figures import drawn, gap

HERE = Path(__file__).parent
DATA = Path(os.environ.get("PLIANT_TEST_DATA") or HERE.parents[2] / "shared" / "data")
PUBLIC = ["allegro_hand_fsr", "allegro_hand_right", "cartpole", "finger_edu", "panda", "quadruped",
          "robotiq_2f_c2"]  # fmt: skip
SHAPE = '<box size="0.08 0.02 0.03"/>'
BOX = f'<collision><origin xyz="0.05 0 0"/><geometry>{SHAPE}</geometry></collision>'


def _joint(name, kind, parent, child, more=""):
    return (
        f'<link name="{child}">{BOX * (kind != "fixed")}</link><joint name="{name}" type="{kind}">'
        f'<parent link="{parent}"/><child link="{child}"/>'
        f'<origin xyz="0.1 0.02 0" rpy="0.1 0.2 0.3"/>{more}</joint>'
    )


def _limit(lower, upper, velocity=0):
    return f'<limit lower="{lower}" upper="{upper}" velocity="{velocity}" effort="1"/>'


ARM = "".join(
    [
        f'<robot name="arm"><link name="base">{BOX}</link>',
        _joint("shoulder", "revolute", "base", "upper", '<axis xyz="0 1 1"/>' + _limit(-1, 1.5, 2)),
        _joint("mount", "fixed", "upper", "flange"),
        _joint("wrist", "continuous", "flange", "palm", '<axis xyz="-1 0 0"/>'),
        _joint("slide", "prismatic", "palm", "jaw", '<axis xyz="0 1 0"/>' + _limit(0.01, 0.04)),
        _joint(
            "lever", "revolute", "palm", "thumb",
            _limit(-2, 2) + '<mimic joint="slide" multiplier="-10" offset="0.2"/>',
        ),
        "</robot>",
    ]
)  # fmt: skip


class Imported:
    """The active robot, found afresh each time, since undo and reopening replace the objects."""

    def __init__(self, studio, path):
        self.studio, self.ops, self.parts = (
            studio,
            studio.bpy.ops.pliant,
            studio.adapter("robots.parts"),
        )
        studio.scene.pliant.ground = False
        assert self.ops.import_urdf(filepath=str(path)) == {"FINISHED"}
        self.library = studio.pliant.load_robot(path)

    @property
    def root(self):
        return self.parts.current(self.studio.bpy.context)

    @property
    def kept(self):
        return self.root.pliant_robot

    @property
    def links(self):
        return {link.pliant_link: link for link in self.parts.links(self.root)}

    def __getitem__(self, name):
        return self.parts.checked_joints(self.root)[name]

    def slide(self, metres=1, **values):
        for name, value in values.items():
            joint = self[name]
            setattr(
                joint.stored, *(("position", value / metres) if joint.slides else ("angle", value))
            )

    def key(self, frame, **values):
        self.studio.scene.frame_set(frame)
        self.slide(**values)
        self.ops.key_joints()

    def aimed(self, values, name):
        """Where the library has a link's vertices."""
        pose = self.library.link_poses(values)[name]
        mesh = next(link.mesh for link in self.library.links if link.name == name)
        return mesh.vertices @ pose[:3, :3].T + pose[:3, 3]

    def error(self, values, metres=1):
        links = self.links.items()
        return max(gap(metres * self.studio.shown(o), self.aimed(values, n)) for n, o in links)

    @property
    def findings(self):
        return {(each.name, each.quantity): each for each in self.kept.findings}

    @property
    def panel(self):
        return drawn(self.studio, self.root, "robots.panels")


def _file(tmp_path, text=ARM):
    (path := tmp_path / "arm.urdf").write_text(text)
    return path


@pytest.fixture
def arm(studio, tmp_path):
    studio.scene.frame_end = 9
    imported = Imported(studio, path := _file(tmp_path))
    path.unlink()
    return imported


@pytest.mark.parametrize("name", PUBLIC)
def test_the_controllers_of_each_public_robot_match_the_library(studio, name):
    if not (files := sorted((DATA / "robots" / name).rglob("*.urdf"))):
        pytest.skip(f"needs robots/{name}; set PLIANT_TEST_DATA to the folder that holds it")
    robot, random = Imported(studio, files[0]), np.random.default_rng(0)
    assert robot.links.keys() == {link.name for link in robot.library.links if link.mesh}
    assert robot.error({}) < 2e-6 * max(1, robot.root.empty_display_size * 4)
    for _ in range(3):
        free = (joint for joint in robot.library.joints if joint.is_free)
        values = {j.name: random.uniform(max(j.lower, -4), min(j.upper, 4)) for j in free}
        robot.slide(**values)
        studio.bpy.context.view_layer.update()
        poses = robot.library.link_poses(values)
        for link, obj in robot.links.items():
            assert_allclose(obj.matrix_world, poses[link], rtol=0, atol=2e-6)
    studio.replay(3)
    assert len(studio.run.bodies) == len(robot.links) and studio.run.simulation.frame == 3
    assert robot.error(values) < 5e-4


@pytest.mark.parametrize("metres", [1, 0.01])
def test_sliders_pose_the_links_at_once_and_stop_at_the_limits(studio, tmp_path, metres):
    studio.scene.unit_settings.scale_length = metres
    arm = Imported(studio, _file(tmp_path))
    assert [*studio.scene.collection.children.keys()] == ["arm"] and arm.root == studio["arm"]
    assert len(studio.scene.objects) == 1 + 5 + 5 and arm.error({}, metres) < 1e-6
    arm.slide(metres, shoulder=9, wrist=7, slide=0.03, lever=1)
    assert arm.error({"shoulder": 1.5, "wrist": 7, "slide": 0.03}, metres) < 1e-6
    arm.slide(metres, shoulder=-9, slide=-1)
    assert arm.error({"shoulder": -1, "wrist": 7, "slide": 0.01}, metres) < 1e-6
    assert arm["lever"].driver.driver.is_simple_expression
    for body, own in zip(studio.described.bodies, sorted(arm.links), strict=True):
        assert body.is_link and (body.friction, body.contact_group) == (0.8, "arm")
        assert body.density == pytest.approx(arm.library.link_settings(own)["density"])


def test_a_joint_can_mimic_one_that_it_carries_or_one_that_mimics(studio, tmp_path):
    text = ARM.replace('<axis xyz="0 1 1"/>', '<mimic joint="lever" multiplier="2"/>')
    arm = Imported(studio, _file(tmp_path, text))
    arm.slide(slide=0.04)
    assert arm.error({"slide": 0.04}) < 1e-6
    arm.key(1, slide=0.01)
    arm.key(9, slide=0.03)
    for link in arm.links.values():
        link.pliant.live = False
    for frame, value in ((1, 0.01), (9, 0.03), (1, 0.01)):
        studio.scene.frame_set(frame)
        assert arm.error({"slide": value}) < 1e-6


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        (SHAPE, '<mesh filename="lost.stl"/>', r"lost\.stl.* is missing"),
        ('<parent link="base"/>', '<parent link="jaw"/>', "cycle of joints"),
        ('"continuous"', '"floating"', "wrist.*floating.* not supported"),
        ("</robot>", '<xacro:arg name="a"/></robot>', "xacro"),
        ("</robot>", "", "XML"),
        ("<robot ", '<!DOCTYPE robot [<!ENTITY a "b">]><robot ', "(?i)entit"),
        (BOX, "", "no link has a collision shape"),
    ],
)
def test_a_bad_file_is_refused_by_name_and_changes_nothing(studio, tmp_path, old, new, cause):
    cube, census = studio.add(), studio.census()
    with pytest.raises(RuntimeError, match=cause):
        studio.bpy.ops.pliant.import_urdf(filepath=str(_file(tmp_path, ARM.replace(old, new))))
    assert studio.census() == census and studio.bpy.context.selected_objects == [cube]
    assert not studio.scene.render.use_lock_interface


def test_a_failure_while_building_takes_everything_back(studio, tmp_path, monkeypatch):
    rigs, census = studio.adapter("rigs"), studio.census()

    def attach(obj, real=rigs.attach):
        if real(obj) and obj.pliant_link == "palm":
            raise studio.pliant.InputError("No room")

    monkeypatch.setattr(rigs, "attach", attach)
    with pytest.raises(RuntimeError, match="No room"):
        studio.bpy.ops.pliant.import_urdf(filepath=str(_file(tmp_path)))
    assert studio.census() == census


def test_undo_removes_a_robot_and_its_warnings_are_shown(studio, tmp_path):
    ed, census = studio.bpy.ops.ed, studio.census()
    ed.undo_push()
    arm = Imported(studio, _file(tmp_path, ARM.replace(_limit(-1, 1.5, 2), "")))
    ed.undo_push()
    assert "shoulder" in arm.library.messages[0] and arm.library.messages[0] in arm.panel[1]
    ed.undo()
    assert studio.census() == census
    ed.redo()
    arm.slide(shoulder=5)
    studio.play(2)
    assert arm.error({"shoulder": 5}) < 5e-4 and studio.run.simulation.frame == 2


def test_poses_are_saved_replaced_applied_and_deleted(arm):
    arm.slide(shoulder=0.5, slide=0.02)
    arm.ops.save_pose(name="Open")
    arm.slide(shoulder=-0.5)
    arm.ops.save_pose()
    arm.slide(wrist=1)
    arm.ops.replace_pose()
    arm.ops.apply_pose(name="Open")
    assert arm.error({"shoulder": 0.5, "slide": 0.02}) < 1e-6
    arm.ops.apply_pose()
    assert arm.error({"shoulder": -0.5, "slide": 0.02, "wrist": 1}) < 1e-6
    arm.kept.poses[1].name = "Open"
    arm.ops.save_pose(name="Open")
    assert arm.kept.poses.keys() == ["Open", "Open 2"]
    arm.ops.delete_pose(name="Open")
    with pytest.raises(RuntimeError, match='robot "arm": it has no pose "Open"'):
        arm.ops.apply_pose(name="Open")
    assert arm.kept.poses.keys() == ["Open 2"]


def test_a_pose_is_checked_before_anything_is_written(arm, studio):
    arm.slide(shoulder=1)
    arm.ops.save_pose(name="Up")
    arm["shoulder"].obj.rotation_euler.z = 3
    with pytest.raises(RuntimeError, match='"shoulder" outside its limits'):
        arm.ops.save_pose(name="Up")
    assert arm.kept.poses["Up"].joints["shoulder"].value == 1
    arm.kept.poses["Up"].joints["slide"].value = 1
    with pytest.raises(RuntimeError, match='"slide" outside its limits'):
        arm.ops.apply_pose()
    studio.bpy.data.objects.remove(arm["slide"].obj)
    with pytest.raises(RuntimeError, match='"slide", which it no longer has'):
        arm.ops.apply_pose()
    assert arm["shoulder"].value == 3
    arm.kept.format_version += 1
    with pytest.raises(RuntimeError, match="newer Pliant"):
        arm.ops.key_joints()
    assert "newer Pliant" in arm.panel[1]


def _keys(studio):
    curves = studio.adapter("versions").keyed_curves
    return {
        (obj.name, curve.data_path, *(point.co.x for point in curve.keyframe_points))
        for obj in studio.scene.objects
        for curve in curves(obj)
    }


def test_keys_go_on_one_joint_on_all_on_the_root_too_or_by_themselves(arm, studio):
    arm.ops.key_joints(joint="wrist")
    assert _keys(studio) == {("wrist", "rotation_euler", 1)}
    with pytest.raises(RuntimeError, match='no joint "lever" that can be keyed'):
        arm.ops.key_joints(joint="lever")
    studio.scene.frame_set(2)
    arm.slide(wrist=1, shoulder=0.5)
    assert "Key the changed joints" in arm.panel[1]
    arm.ops.key_joints(joint="shoulder")
    studio.bpy.context.view_layer.update()
    assert arm["wrist"].value == 1, "keying one joint keeps the edit to another"
    arm.ops.key_joints(root=True)
    studio.scene.frame_set(3)
    studio.scene.tool_settings.use_keyframe_insert_auto = True
    arm.slide(slide=0.04)
    assert _keys(studio) == {
        ("wrist", "rotation_euler", 1, 2), ("shoulder", "rotation_euler", 2),
        ("slide", "location", 2, 3), ("arm", "location", 2), ("arm", "rotation_euler", 2),
    }  # fmt: skip


def test_friction_and_strength_are_set_for_all_links_in_one_place(arm, studio):
    arm.kept.friction, arm.kept.drive_strength = 1.5, 123
    assert {(b.friction, b.drive_strength) for b in studio.described.bodies} == {(1.5, 123)}
    assert {"friction", "turn_strength", "angle", "position"} <= arm.panel[0]
    assert "differ" not in arm.panel[1]
    arm.links["jaw"].pliant.friction = 2
    assert "The links differ" in arm.panel[1]


@pytest.mark.parametrize("solver", ["LIVE", "FINAL"])
def test_the_links_track_their_keyed_joints(arm, studio, solver):
    last = {"shoulder": 0.3, "wrist": -0.5, "slide": 0.04}
    arm.key(1)
    arm.key(9, **last)
    studio.scene.pliant.solver = solver
    if solver == "FINAL":
        studio.bake()
    for frame in range(1, 10):
        studio.scene.frame_set(frame)
        assert arm.error({name: arm[name].value for name in last}) < 5e-4
    assert arm.error(last) < 5e-4 and (solver == "FINAL" or studio.run.simulation.frame == 9)

    ghosts = studio.adapter("robots.preview").ghosts
    assert not ghosts(studio.bpy.context)
    arm.slide(slide=0.01)
    previewed = [vertices for vertices, _ in ghosts(studio.bpy.context)]
    aimed = [arm.aimed(last | {"slide": 0.01}, name) for name in ("jaw", "thumb")]
    assert_allclose(previewed, aimed, atol=1e-6)
    assert arm.error(last) < 5e-4 and not studio.stale
    arm.ops.key_joints()
    assert solver == "LIVE" or 'body "arm/thumb": its place or animation' in studio.stale


def test_a_baked_robot_plays_without_the_extension(arm, studio, tmp_path):
    arm.key(1)
    arm.key(9, shoulder=0.3, slide=0.04)
    studio.add("cube", "Scenery", location=(9, 9, 9), resolution=0)
    blend = studio.save(tmp_path / "shot.blend")
    bake = studio.bake()
    studio.scene.render.engine = "BLENDER_WORKBENCH"
    studio.scene.render.resolution_x = studio.scene.render.resolution_y = 8
    studio.bpy.ops.object.camera_add()
    studio.scene.camera = studio.bpy.context.object
    studio.save(blend)
    expected = {f"{name} {at}.0": bake.positions(name, at) for name in bake.bodies for at in (1, 9)}
    np.savez(tmp_path / "expected.npz", **expected)
    subprocess.run(
        [sys.executable, HERE / "without_extension.py", blend, tmp_path / "expected.npz", tmp_path],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "nothing")},
        check=True,
    )
    found = np.load(tmp_path / "found.npz")
    for key, vertices in expected.items():
        assert gap(found[key], vertices) < 1e-5
    assert gap(found["arm/thumb 9.0"], arm.aimed({"shoulder": 0.3, "slide": 0.04}, "thumb")) < 5e-4


def _rush(arm):
    """Blender eases from key to key as 3t² - 2t³, here in a third of a second."""
    arm.key(1)
    arm.key(9, shoulder=1, wrist=0.1, slide=0.04)


def test_the_review_finds_the_known_peaks_and_jumps_to_them(arm, studio):
    _rush(arm)
    studio.scene.pliant.substeps = 25
    studio.scene.frame_set(2)
    arm.ops.review_joints()
    found = arm.findings
    assert studio.scene.frame_current == 2
    assert {key for key, each in found.items() if each.exceeds} == {
        ("shoulder", "speed"), ("shoulder", "acceleration"), ("lever", "acceleration"),
    }  # fmt: skip
    speed = found["shoulder", "speed"]
    assert (speed.value, speed.limit, speed.frame) == pytest.approx((4.5, 2, 5), rel=0.01)
    assert found["shoulder", "acceleration"].value == pytest.approx(54, rel=0.03)
    assert found["slide", "speed"].value == pytest.approx(0.03 * 4.5, rel=0.01)
    assert found["wrist", "speed"].limit == pytest.approx(math.pi)
    arm.ops.jump_to_finding(index=arm.kept.findings[:].index(speed))
    assert studio.scene.frame_current == 5 and studio.bpy.context.object == arm["shoulder"].obj
    assert "257.8°/s" in arm.panel[1] and "Review again" not in arm.panel[1]
    arm.kept.turn_acceleration, arm.kept.slide_speed = 0, 0.1
    assert "Review again" in arm.panel[1]
    arm.ops.review_joints()
    assert [each.name for each in arm.kept.findings if each.exceeds] == ["shoulder", "slide"]
    studio.scene.frame_end = 100_000
    with pytest.raises(RuntimeError, match="Shorten the frame range"):
        arm.ops.review_joints()
    assert arm.kept.findings


def test_the_review_sees_between_frames_and_through_drivers_and_constraints(arm, studio):
    shoulder = arm["shoulder"].obj
    for frame, value in {4: 0, 4.5: 2, 5: 0}.items():
        shoulder.rotation_euler.z = value
        shoulder.keyframe_insert("rotation_euler", index=2, frame=frame)
    arm["wrist"].obj.driver_add("rotation_euler", 2).driver.expression = "frame / 2"
    guide = studio.empty("Guide")
    studio.key(guide, "location", {1: (0, 0, 0.01), 9: (0, 0, 0.05)})
    copying = arm["slide"].obj.constraints.new("COPY_LOCATION")
    copying.target, copying.owner_space = guide, "LOCAL"
    studio.scene.frame_set(3)
    arm.slide(shoulder=0.7)
    arm.ops.review_joints()
    found = arm.findings
    past = found["shoulder", "position"]
    assert (past.value, past.limit, past.frame) == pytest.approx((2, 1.5, 4.5))
    assert found["wrist", "speed"].value == pytest.approx(12, rel=1e-4)
    assert found["slide", "speed"].value == pytest.approx(0.04 * 4.5, rel=0.02)
    assert studio.scene.frame_current == 3 and arm["shoulder"].value == pytest.approx(0.7)


def test_all_of_it_survives_renaming_duplicating_saving_and_reopening(arm, studio, tmp_path):
    _rush(arm)
    arm.ops.save_pose(name="Reach")
    arm.ops.review_joints()
    before = {key: each.value for key, each in arm.findings.items()}
    studio.scene.frame_set(1)
    for number, obj in enumerate(studio.scene.objects[:]):
        obj.name = f'Part "{99 - number}'
    first = arm.root.name
    studio.select(arm.root, *studio.scene.objects)
    studio.bpy.ops.object.duplicate()
    second = arm.root.name
    studio.open(studio.save(tmp_path / "robots.blend"))
    assert first != second
    reach, groups = {"shoulder": 1, "wrist": 0.1, "slide": 0.04}, []
    for name in (second, first):
        studio.select(studio[name])
        assert arm.error({}) < 1e-6, "posing the copy leaves the original alone"
        assert {key: each.value for key, each in arm.findings.items()} == before
        assert "Review again" not in arm.panel[1]
        arm.ops.review_joints()
        assert {key: each.value for key, each in arm.findings.items()} == before
        arm.ops.apply_pose(name="Reach")
        assert arm.error(reach) < 1e-6
        arm.slide(shoulder=-5)
        assert arm.error(reach | {"shoulder": -1}) < 1e-6
        groups += {link.pliant.contact_group for link in arm.links.values()}
    assert groups == ["arm 2", "arm"]
    studio.scene.frame_set(30)
    assert arm["shoulder"].value == 1


def test_a_hand_on_an_arm_keeps_its_own_joints_and_a_copied_controller_is_named(studio, tmp_path):
    arm = Imported(studio, _file(tmp_path))
    base, mount = arm.root, studio["mount"]
    arm.ops.import_urdf(filepath=str(_file(tmp_path)))
    hand = arm.root
    hand.parent = mount
    assert len(arm.parts.joints(base)) == len(arm.parts.joints(hand)) == 4
    assert hand.pliant_robot.contact_group != base.pliant_robot.contact_group
    assert not arm.parts.current(SimpleNamespace(object=None, scene=studio.scene))
    studio.select(studio["wrist"])
    studio.bpy.ops.object.duplicate()
    with pytest.raises(RuntimeError, match='both control the joint "wrist"'):
        arm.ops.save_pose()


def test_the_example_hand_picks_up_a_block_in_a_bake(studio):
    studio.scene.cursor.location = (0, 0, 0.135)
    hand = Imported(studio, HERE.parents[1] / "examples" / "hand" / "hand.urdf")
    studio.scene.frame_end, settings = 40, studio.scene.pliant
    settings.solver, settings.ground = "FINAL", True
    for name, knuckle, bend in (("Open", -0.62, 0.4), ("Grasp", -0.39, 0.55)):
        for finger in ("index", "middle", "ring", "thumb"):
            hand.slide(**{f"{finger}_knuckle": knuckle, f"{finger}_bend": bend})
        hand.ops.save_pose(name=name)
    steps = [(1, "Open", 0.135), (10, "Grasp", 0.135), (22, "Grasp", 0.245), (26, "Grasp", 0.245)]
    for frame, pose, height in [*steps, (32, "Open", 0.245)]:
        studio.scene.frame_set(frame)
        hand.ops.apply_pose(name=pose)
        hand.root.location.z = height
        hand.ops.key_joints(root=True)
    block = studio.body("RIGID", name="Block", location=(0, 0, 0.031), settings={"density": 600})
    block.scale = (0.03, 0.04, 0.03)
    studio.bake()
    heights = {}
    for frame in (10, 26, 40):
        studio.scene.frame_set(frame)
        heights[frame] = studio.shown(block)[:, 2].min()
    assert heights[10] < 0.005 and heights[26] > 0.1 and heights[40] < 0.005
    assert hand.ops.validate() == {"FINISHED"}


def test_a_robot_that_blender_4_5_saved_in_format_1_opens_whole(arm, studio):
    """The file holds the arm after `_rush`, with its last pose saved and a review."""
    studio.open(HERE / "robot-version-1.blend")
    assert arm.findings["shoulder", "speed"].exceeds and "Review again" not in arm.panel[1]
    arm.ops.apply_pose(name="Reach")
    reach = {"shoulder": 1, "wrist": 0.1, "slide": 0.04}
    assert arm.error(reach) < 1e-6
    arm.slide(shoulder=9)
    assert arm.error(reach | {"shoulder": 1.5}) < 1e-6
    studio.play(10)
    assert arm.error(reach) < 5e-4 and studio.run.simulation.frame == 10


def test_a_robot_plays_with_its_controllers_disabled_and_holds_still_under_drag(arm, studio):
    arm.key(1)
    arm.key(9, shoulder=0.3)
    for obj in studio.scene.objects:
        obj.hide_viewport = obj.type == "EMPTY"
    studio.replay(5)
    assert arm.error({"shoulder": 0.15}) < 5e-4
    dragging = studio.adapter("dragging")
    session = dragging.start(studio.scene)
    for _ in range(6):
        session.advance(1 / 24)
    assert dragging.is_armed() and session.run.simulation.frame == 11
    assert arm.error({"shoulder": 0.15}) < 5e-4
    dragging.stop()


def test_long_and_odd_names_are_kept_apart(studio, tmp_path):
    long = "é" * 200
    text = ARM.replace('"arm"', f'"{long}"').replace('"shoulder"', f'"{long}&quot;]1"')
    arm = Imported(studio, _file(tmp_path, text.replace('"slide"', f'"{long}&quot;]2"')))
    values = {f'{long}"]1': 0.2, f'{long}"]2': 0.03}
    arm.slide(**values)
    arm.ops.save_pose(name=long)
    arm.slide(**dict.fromkeys(values, 0))
    arm.ops.apply_pose(name=long)
    arm.ops.key_joints()
    studio.scene.frame_end = 2
    studio.bake()
    studio.scene.frame_set(2)
    assert arm.error(values) < 5e-4
