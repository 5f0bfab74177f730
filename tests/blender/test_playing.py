"""The timeline: restarts, the cache, skips and renders."""

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal


@pytest.fixture
def cube(studio):
    return studio.prepare(studio.add())


def test_scrubbing_back_shows_cached_frames_without_stepping(studio, cube):
    seen = {}
    for frame in range(2, 21):
        studio.play(frame)
        seen[frame] = studio.shown(cube)
    run = studio.run
    for frame in (4, 19, 2, 20, 11):
        studio.scene.frame_set(frame)
        assert_array_equal(studio.shown(cube), seen[frame])
    assert studio.run is run and run.simulation.frame == 20
    studio.scene.frame_set(4, subframe=0.25)
    assert_allclose(studio.shown(cube), 0.75 * seen[4] + 0.25 * seen[5], atol=1e-5)


def test_the_rest_shape_shows_on_and_before_the_start_frame(studio, cube):
    for frame in (1, 0, -20):
        studio.replay(10)
        studio.scene.frame_set(frame)
        assert_array_equal(studio.shown(cube), studio.modelled(cube))


def test_a_restart_keeps_the_cache_only_while_nothing_has_changed(studio, cube):
    studio.play(20)
    first = studio.shown(cube)
    studio.scene.frame_set(1)
    studio.scene.frame_set(20)
    assert_array_equal(studio.shown(cube), first)
    for name, value in (("young", 2e5), ("density", 300), ("resolution", 0.4), ("hollow", 1)):
        studio.scene.frame_set(1)
        setattr(cube.pliant, name, value)
        studio.play(20)
        assert abs(studio.shown(cube) - first).max() > 1e-3, name
        first = studio.shown(cube)


def test_an_edit_on_the_start_frame_drops_the_cache_before_any_render(studio, cube):
    bystander = studio.add(name="Bystander", location=(9, 0, 0))
    cube.pliant.keyframe_insert("young")
    curve = studio.adapter("compat").keyed_curves(cube)[0]
    edits = {
        "mesh": lambda: setattr(cube.data.vertices[0].co, "z", -1.5),
        "place": lambda: setattr(cube.location, "x", 1),
        "ground": lambda: setattr(studio.scene.pliant, "ground_height", -1),
        "gravity": lambda: setattr(studio.scene.gravity, "z", -3),
        "rate": lambda: setattr(studio.scene.render, "fps", 30),
        "key": lambda: curve.keyframe_points.insert(3, 1e4),
    }
    for name, edit in edits.items():
        studio.replay(5)
        studio.scene.frame_set(1)
        bystander.location.y += 1
        studio.bpy.context.view_layer.update()
        assert studio.run
        edit()
        studio.bpy.context.view_layer.update()
        assert not studio.run, name


def test_a_new_key_is_played_after_a_restart(studio, cube):
    cube.pliant.keyframe_insert("air_drag", frame=5)
    studio.replay(12)
    first = studio.shown(cube)
    cube.pliant.air_drag = 50
    cube.pliant.keyframe_insert("air_drag", frame=6)
    studio.replay(12)
    assert studio.shown(cube)[:, 2].min() > first[:, 2].min() + 0.3


def test_a_changed_stiffness_acts_on_the_next_frame(studio, cube):
    studio.play(16)
    cube.pliant.young = 3e5
    studio.play(22)
    young = studio.pliant.Keys([(16, 5e4), (17, 3e5)])
    assert_allclose(studio.shown(cube), studio.in_library(cube, 21, young=young), atol=1e-3)


def test_moving_the_object_takes_effect_at_the_restart_and_reuses_the_cage(studio, cube):
    studio.play(5)
    before, cage = studio.shown(cube), studio.run.simulation.model.bodies[0].cage
    cube.location.x, cube.rotation_euler = 7, (0.3, 0.4, 0.5)
    assert_allclose(studio.shown(cube), before, atol=1e-5)
    studio.scene.frame_set(1)
    cube.location.y = 2
    assert_array_equal(studio.shown(cube), studio.modelled(cube))
    studio.play(5)
    assert_allclose(
        studio.shown(cube).mean(axis=0), before.mean(axis=0) + np.r_[7, 2, 0], atol=1e-4
    )
    assert studio.run.simulation.model.bodies[0].cage is cage


def test_a_body_in_the_ground_shows_lifted_and_says_so(studio, cube):
    cube.location.z, cube.rotation_euler.x, cube.scale = 0, 0.4, (1, 2, -1)
    rest = studio.modelled(cube)
    lifted = rest - (0, 0, rest[:, 2].min())
    assert_allclose(studio.shown(cube), lifted, atol=1e-5)
    studio.play(2)
    assert_allclose(studio.shown(cube), lifted, atol=0.02)
    assert "lifted" in studio.said(cube)
    studio.scene.frame_set(1)
    studio.scene.pliant.ground = False
    assert_array_equal(studio.shown(cube), rest)


def test_a_body_too_stiff_for_live_says_so(studio, cube):
    cube.pliant.young, studio.scene.pliant.substep_budget = 1e13, 64
    studio.play(2)
    assert "softer than Final" in studio.said(cube)


def test_a_skip_of_8_is_caught_up_and_a_longer_one_is_not(studio, cube):
    studio.scene.frame_set(9)
    ninth = studio.shown(cube)
    assert_allclose(ninth, studio.in_library(cube, 8), atol=1e-5)
    studio.scene.frame_set(18)
    assert studio.run.simulation.frame == 9
    assert_array_equal(studio.shown(cube), ninth)
    assert "Play on from frame 9" in studio.said(cube)
    studio.scene.frame_set(10)
    assert studio.run.simulation.frame == 10 and not studio.said(cube)


def test_the_cache_stays_under_its_limit(studio):
    studio.scene.pliant.cache_limit, studio.scene.pliant.substeps = 1, 1
    cube = studio.prepare(studio.add(resolution=0.1))
    studio.play(14)
    assert 0.8e6 < studio.run.size <= 1e6
    studio.scene.frame_set(2)
    assert "left the cache" in studio.said(cube)
    studio.replay(2)
    assert studio.run.cached == range(1, 3)


def test_live_can_be_turned_off_for_one_body(studio):
    on, off = studio.add(), studio.add(location=(5, 0, 3))
    studio.prepare(on, off)
    studio.play(5)
    off.pliant.live = False
    assert_array_equal(studio.shown(off), studio.modelled(off))
    studio.replay(5)
    assert len(studio.run.bodies) == 1
    assert_array_equal(studio.shown(off), studio.modelled(off))
    assert studio.shown(on)[:, 2].mean() < 2.9
    off.pliant.live = True
    assert "return to the start frame" in studio.said(off)


def test_a_body_that_goes_bad_is_named_and_the_others_play(studio):
    good, bad = studio.add(), studio.add(name="Flat", location=(5, 0, 3))
    studio.prepare(good, bad)
    bad.scale.z = 0
    studio.replay(5)
    assert 'body "Flat": its scale' in studio.said(bad)
    assert studio.shown(good)[:, 2].mean() < 2.9 and not studio.said(good)
    bad.scale.z = 1
    studio.replay(5)
    assert studio.shown(bad)[:, 2].mean() < 2.9 and not studio.said(bad)


def test_a_render_shows_cached_frames_and_never_steps(studio, cube, tmp_path):
    bpy, scene = studio.bpy, studio.scene
    bpy.ops.object.camera_add(location=(0, -10, 2), rotation=(np.pi / 2, 0, 0))
    scene.camera = bpy.context.object
    scene.camera.data.type, scene.camera.data.ortho_scale = "ORTHO", 4
    scene.render.engine, scene.cycles.samples, scene.cycles.use_denoising = "CYCLES", 1, False
    scene.render.resolution_x = scene.render.resolution_y = 40
    scene.render.film_transparent, scene.render.filepath = True, str(tmp_path / "frame#")
    heights = {}
    for frame in range(1, 14):
        scene.frame_set(frame)
        heights[frame] = studio.shown(cube)[:, 2].mean()
    scene.frame_set(1)
    scene.frame_end, scene.frame_step = 19, 6
    bpy.ops.render.render(animation=True)
    for frame, expected in ((1, 1), (7, 7), (13, 13), (19, 13)):
        pixels = bpy.data.images.load(str(tmp_path / f"frame{frame}.png")).pixels[:]
        cover = np.reshape(pixels, (40, 40, 4))[:, :, 3].sum(axis=1)
        height = np.average(np.arange(40) + 0.5, weights=cover) / 10
        assert height == pytest.approx(heights[expected], abs=0.06)
    assert studio.run.simulation.frame == 13
    assert "Frame 19 was rendered unsimulated" in studio.said(cube)
