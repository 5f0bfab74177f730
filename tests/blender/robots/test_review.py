"""The trajectory review."""

import math

import pytest

from tests.blender.robots.arms import rush


def test_the_review_finds_the_known_peaks_and_jumps_to_them(arm, studio):
    rush(arm)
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
