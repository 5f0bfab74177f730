"""Robots in Live and in bakes."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.blender.figures import gap
from tests.blender.robots.arms import Imported

SUITE = Path(__file__).parents[1]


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
        [
            sys.executable,
            SUITE / "without_extension.py",
            blend,
            tmp_path / "expected.npz",
            tmp_path,
        ],
        env={**os.environ, "BLENDER_USER_RESOURCES": str(tmp_path / "nothing")},
        check=True,
    )
    found = np.load(tmp_path / "found.npz")
    for key, vertices in expected.items():
        assert gap(found[key], vertices) < 1e-5
    assert gap(found["arm/thumb 9.0"], arm.aimed({"shoulder": 0.3, "slide": 0.04}, "thumb")) < 5e-4


def test_the_example_hand_picks_up_a_block_in_a_bake(studio):
    studio.scene.cursor.location = (0, 0, 0.135)
    hand = Imported(studio, SUITE.parents[1] / "examples" / "hand" / "hand.urdf")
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


def test_a_robot_plays_with_its_controllers_disabled_and_holds_still_under_drag(arm, studio):
    arm.key(1)
    arm.key(9, shoulder=0.3)
    for obj in studio.scene.objects:
        obj.hide_viewport = obj.type == "EMPTY"
    studio.replay(5)
    assert arm.error({"shoulder": 0.15}) < 5e-4
    dragging = studio.adapter("live.drag_session")
    session = dragging.start(studio.scene)
    for _ in range(6):
        session.advance(1 / 24)
    assert dragging.is_armed() and session.run.simulation.frame == 11
    assert arm.error({"shoulder": 0.15}) < 5e-4
    dragging.stop()
