"""Live survives what users do to a file."""

import pytest
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture
def cube(studio):
    return studio.prepare(studio.add())


def test_undo_and_redo_of_prepare(studio):
    bpy = studio.bpy
    studio.add()
    census = studio.census()
    bpy.ops.ed.undo_push()
    bpy.ops.pliant.prepare()
    bpy.ops.ed.undo_push()
    studio.play(6)
    played = studio.shown(bpy.data.objects["Cube"])
    bpy.ops.ed.undo()
    studio.replay(6)
    assert studio.census() == census
    bpy.ops.ed.redo()
    studio.replay(6)
    assert_array_equal(studio.shown(bpy.data.objects["Cube"]), played)


def test_undo_of_a_new_resolution_binds_the_old_cage_again(studio, cube):
    bpy = studio.bpy
    studio.play(20)
    coarse = studio.shown(cube)
    bpy.ops.ed.undo_push()
    cube.pliant.resolution = 0.25
    studio.replay(20)
    fine = studio.shown(cube)
    bpy.ops.ed.undo_push()
    bpy.ops.ed.undo()
    cube = bpy.data.objects["Cube"]
    assert_array_equal(studio.shown(cube), fine)  # Like any edit, it waits for the restart.
    studio.replay(20)
    assert_array_equal(studio.shown(cube), coarse)


def test_renaming_mid_shot_changes_nothing(studio, cube):
    studio.play(5)
    cube.name, cube.modifiers[0].name = "Jelly", "Wobble"
    studio.play(12)
    assert_allclose(studio.shown(cube), studio.in_library(cube, 11), atol=1e-5)


@pytest.mark.parametrize("linked", [False, True])
def test_a_duplicate_gets_helpers_of_its_own(studio, cube, linked):
    studio.play(5)
    tree = cube.modifiers[0].node_group
    studio.bpy.ops.object.duplicate(linked=linked)
    copy = studio.bpy.context.object
    copy.name, copy.location = "A copy", (5, 0, 8)
    assert_array_equal(studio.shown(copy), studio.modelled(copy))
    assert cube.modifiers[0].node_group == tree != copy.modifiers[0].node_group
    assert (copy.data == cube.data) == linked
    studio.play(7)
    assert_allclose(studio.shown(cube), studio.in_library(cube, 6), atol=1e-5)
    studio.replay(7)
    for obj in (cube, copy):
        assert_allclose(studio.shown(obj), studio.in_library(obj, 6), atol=1e-5)
    studio.bpy.ops.pliant.remove()
    studio.play(9)
    assert_allclose(studio.shown(cube), studio.in_library(cube, 8), atol=1e-5)


def test_deleting_a_body_leaves_the_others_playing_and_saves_no_helpers(studio, cube, tmp_path):
    census = studio.census()
    doomed = studio.prepare(studio.add(name="A", location=(5, 0, 3)))
    mesh = doomed.data
    studio.play(4)
    studio.bpy.ops.object.delete()
    studio.bpy.data.meshes.remove(mesh)
    studio.play(8)
    assert_allclose(studio.shown(cube), studio.in_library(cube, 7), atol=1e-5)
    studio.bpy.ops.wm.save_as_mainfile(filepath=str(tmp_path / "shot.blend"))
    assert studio.census() == census


def test_a_reopened_file_keeps_its_pose_and_settings_and_plays_alike(studio, cube, tmp_path):
    bpy, path = studio.bpy, str(tmp_path / "shot.blend")
    cube.pliant.young = 2e4
    studio.play(20)
    saved = studio.shown(cube)
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    cube = bpy.data.objects["Cube"]
    assert cube.pliant.format_version == studio.scene.pliant.format_version == 2
    assert_array_equal(studio.shown(cube), saved)
    studio.play(21)
    assert "Play on from frame 1." in studio.said(cube)
    studio.replay(20)
    assert_array_equal(studio.shown(cube), saved)


def test_an_animated_body_saved_on_the_start_frame_plays_at_once(studio, cube, tmp_path):
    bpy, path = studio.bpy, str(tmp_path / "shot.blend")
    cube.keyframe_insert("location")
    bpy.ops.wm.save_as_mainfile(filepath=path)
    bpy.ops.wm.open_mainfile(filepath=path)
    studio.play(5)
    cube = bpy.data.objects["Cube"]
    assert_allclose(studio.shown(cube), studio.in_library(cube, 4), atol=1e-5)


@pytest.mark.parametrize("how", ["LINK_COPY", "FULL_COPY"])
def test_each_scene_plays_on_its_own(studio, cube, how):
    bpy, first = studio.bpy, studio.scene
    studio.play(6)
    falling = studio.shown(cube)
    bpy.ops.scene.new(type=how)
    assert studio.scene != first
    studio.scene.gravity = (0, 0, 5)
    studio.replay(9)
    assert studio.shown(studio.scene.objects[0])[:, 2].mean() > 3.2
    bpy.context.window.scene = first
    first.frame_set(6)
    assert_array_equal(studio.shown(cube), falling)


def test_new_topology_shows_undeformed_until_the_restart(studio, cube):
    bpy = studio.bpy
    studio.play(5)
    bpy.ops.object.mode_set(mode="EDIT")
    bpy.ops.mesh.subdivide()
    studio.replay(7)
    assert not bpy.ops.pliant.prepare.poll()
    bpy.ops.object.mode_set(mode="OBJECT")
    assert len(cube.data.vertices) == 26
    assert_array_equal(studio.shown(cube), studio.modelled(cube))
    assert "vertex count has changed" in studio.said(cube)
    studio.replay(7)
    assert_allclose(studio.shown(cube), studio.in_library(cube, 6), atol=1e-5)


def test_prepare_mends_a_body_whose_helpers_were_deleted(studio, cube):
    census = studio.census()
    studio.bpy.data.objects.remove(studio.bpy.data.objects[".Pliant nodes"])
    studio.play(3)
    assert "helpers are missing" in studio.said(cube)
    studio.prepare(cube)
    studio.play(5)
    assert_allclose(studio.shown(cube), studio.in_library(cube, 4), atol=1e-5)
    assert [*map(len, studio.census().values())] == [*map(len, census.values())]
