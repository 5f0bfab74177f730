"""Robots survive renaming, saving and reopening."""

from tests.blender.robots.arms import rush
from tests.release.archives import unpack


def test_all_of_it_survives_renaming_duplicating_saving_and_reopening(arm, studio, tmp_path):
    rush(arm)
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


def test_a_robot_of_the_first_release_opens_whole(arm, studio, tmp_path):
    """The file holds the arm after `rush`, with its last pose saved and a review."""
    unpack("blender", tmp_path)
    studio.open(tmp_path / "robot.blend")
    assert arm.findings["shoulder", "speed"].exceeds and "Review again" not in arm.panel[1]
    arm.ops.apply_pose(name="Reach")
    reach = {"shoulder": 1, "wrist": 0.1, "slide": 0.04}
    assert arm.error(reach) < 1e-6
    arm.slide(shoulder=9)
    assert arm.error(reach | {"shoulder": 1.5}) < 1e-6
    studio.play(10)
    assert arm.error(reach) < 5e-4 and studio.run.simulation.frame == 10
