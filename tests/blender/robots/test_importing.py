"""Import URDF."""

import os
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.blender.robots.arms import ARM, BOX, SHAPE, Imported, limit, urdf

DATA = Path(os.environ.get("PLIANT_TEST_DATA") or Path(__file__).parents[4] / "shared" / "data")
PUBLIC = ["allegro_hand_fsr", "allegro_hand_right", "cartpole", "finger_edu", "panda", "quadruped",
          "robotiq_2f_c2"]  # fmt: skip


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
        studio.bpy.ops.pliant.import_urdf(filepath=str(urdf(tmp_path, ARM.replace(old, new))))
    assert studio.census() == census and studio.bpy.context.selected_objects == [cube]
    assert not studio.scene.render.use_lock_interface


def test_a_failure_while_building_takes_everything_back(studio, tmp_path, monkeypatch):
    rigs, census = studio.adapter("playback.helper_objects"), studio.census()

    def attach(obj, real=rigs.attach):
        if real(obj) and obj.pliant_link == "palm":
            raise studio.pliant.InputError("No room")

    monkeypatch.setattr(rigs, "attach", attach)
    with pytest.raises(RuntimeError, match="No room"):
        studio.bpy.ops.pliant.import_urdf(filepath=str(urdf(tmp_path)))
    assert studio.census() == census


def test_undo_removes_a_robot_and_its_warnings_are_shown(studio, tmp_path):
    ed, census = studio.bpy.ops.ed, studio.census()
    ed.undo_push()
    arm = Imported(studio, urdf(tmp_path, ARM.replace(limit(-1, 1.5, 2), "")))
    ed.undo_push()
    assert "shoulder" in arm.library.messages[0] and arm.library.messages[0] in arm.panel[1]
    ed.undo()
    assert studio.census() == census
    ed.redo()
    arm.slide(shoulder=5)
    studio.play(2)
    assert arm.error({"shoulder": 5}) < 5e-4 and studio.run.simulation.frame == 2


def test_long_and_odd_names_are_kept_apart(studio, tmp_path):
    long = "é" * 200
    text = ARM.replace('"arm"', f'"{long}"').replace('"shoulder"', f'"{long}&quot;]1"')
    arm = Imported(studio, urdf(tmp_path, text.replace('"slide"', f'"{long}&quot;]2"')))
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
