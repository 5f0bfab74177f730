"""A robot's sliders, poses and keys."""

from types import SimpleNamespace

import pytest

from tests.blender.robots.arms import ARM, Imported, urdf


@pytest.mark.parametrize("metres", [1, 0.01])
def test_sliders_pose_the_links_at_once_and_stop_at_the_limits(studio, tmp_path, metres):
    studio.scene.unit_settings.scale_length = metres
    arm = Imported(studio, urdf(tmp_path))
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
    arm = Imported(studio, urdf(tmp_path, text))
    arm.slide(slide=0.04)
    assert arm.error({"slide": 0.04}) < 1e-6
    arm.key(1, slide=0.01)
    arm.key(9, slide=0.03)
    for link in arm.links.values():
        link.pliant.live = False
    for frame, value in ((1, 0.01), (9, 0.03), (1, 0.01)):
        studio.scene.frame_set(frame)
        assert arm.error({"slide": value}) < 1e-6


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
    curves = studio.adapter("compat").keyed_curves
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


def test_a_hand_on_an_arm_keeps_its_own_joints_and_a_copied_controller_is_named(studio, tmp_path):
    arm = Imported(studio, urdf(tmp_path))
    base, mount = arm.root, studio["mount"]
    arm.ops.import_urdf(filepath=str(urdf(tmp_path)))
    hand = arm.root
    hand.parent = mount
    assert len(arm.parts.joints(base)) == len(arm.parts.joints(hand)) == 4
    assert hand.pliant_robot.contact_group != base.pliant_robot.contact_group
    assert not arm.parts.current(SimpleNamespace(object=None, scene=studio.scene))
    studio.select(studio["wrist"])
    studio.bpy.ops.object.duplicate()
    with pytest.raises(RuntimeError, match='both control the joint "wrist"'):
        arm.ops.save_pose()
