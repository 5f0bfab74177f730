"""What Blender shows is what the library computes, in any units, place and frame range."""

import numpy as np
import pytest
from numpy.testing import assert_allclose


def test_suzanne_lands_on_her_surface_settles_and_matches_the_library(studio):
    suzanne = studio.add("monkey", location=(0, 0, 1), resolution=0, size=0.6)
    suzanne.pliant.young, suzanne.pliant.damping, suzanne.pliant.air_drag = 3e4, 4, 0.25
    studio.prepare(suzanne)
    start = studio.shown(suzanne)
    studio.play(13)
    expected = studio.in_library(suzanne, 12, young=3e4, damping=4, air_drag=0.25)
    assert_allclose(studio.shown(suzanne), expected, atol=1e-4)
    studio.play(279)
    before = studio.shown(suzanne)
    studio.play(280)
    after = studio.shown(suzanne)
    assert start[:, 2].min() > 0.7
    assert after[:, 2].min() == pytest.approx(0, abs=0.003)
    assert abs(after - before).max() < 0.002
    radii = [np.linalg.norm(points - points.mean(0), axis=1) for points in (start, after)]
    assert_allclose(*radii, atol=0.1)


def test_a_shot_that_starts_at_1001_moves_like_one_from_1(studio):
    cube = studio.prepare(studio.add())
    studio.play(25)
    early = studio.shown(cube)
    studio.scene.frame_end, studio.scene.frame_start = 1100, 1001
    studio.replay(1025)
    assert np.array_equal(studio.shown(cube), early)


@pytest.mark.parametrize(("fps", "base"), [(24, 1.001), (60, 1)])
def test_the_frame_rate_sets_the_time_step(studio, fps, base):
    studio.scene.render.fps, studio.scene.render.fps_base = fps, base
    studio.scene.pliant.substeps = 10
    cube = studio.prepare(studio.add(location=(0, 0, 10)))
    for steps in range(1, 13):
        studio.play(1 + steps)
        n, h = 10 * steps, base / fps / 10
        drop = 10 - studio.shown(cube)[:, 2].mean()
        assert drop == pytest.approx(9.81 * h**2 * n * (n + 1) / 2, rel=3e-4)


@pytest.mark.parametrize("gravity", [None, -5.0])
def test_a_scene_in_centimetres_moves_like_one_in_metres(studio, gravity):
    results = []
    for units in (1, 100):
        studio.scene.unit_settings.scale_length = 1 / units
        studio.scene.pliant.ground_height = 0.25 * units
        if gravity:
            studio.scene.gravity.z = gravity * units
        cube = studio.add(location=(0, 0, units), size=units, resolution=0.25 * units)
        cube.pliant.velocity = (units, 0, 0)
        cube.pliant.collision_offset = 0.125 * units
        studio.prepare(cube)
        studio.play(14)
        results.append(studio.shown(cube) / units)
        studio.bpy.data.objects.remove(cube)
    assert results[0][:, 2].min() == pytest.approx(0.375, abs=0.03)
    assert_allclose(*results, atol=1e-3)


def test_a_parent_with_shear_and_a_mirror_is_honoured(studio):
    parent = studio.bpy.data.objects.new("Parent", None)
    studio.scene.collection.objects.link(parent)
    parent.location, parent.scale, parent.rotation_euler = (1, 2, 3), (-1, 0.5, 1.5), (0.3, 0, 1)
    suzanne = studio.add("monkey", location=(0.5, 0, 0), resolution=0.3, rotation=(0.5, 0.2, 0.7))
    suzanne.parent = parent
    studio.scene.pliant.substeps = 10
    studio.prepare(suzanne)
    rest = studio.modelled(suzanne)
    studio.play(3)
    drop = 9.81 / 240**2 * 20 * 21 / 2
    assert_allclose(studio.shown(suzanne), rest - (0, 0, drop), atol=2e-4)
    studio.play(40)
    assert studio.shown(suzanne)[:, 2].min() > -0.03


def test_negative_scale_matches_the_library(studio):
    cone = studio.add("cone", location=(0, 0, 1.7))
    cone.scale = (1, -0.5, 1.5)
    studio.prepare(cone)
    studio.play(15)
    assert_allclose(studio.shown(cone), studio.in_library(cone, 14, scale=cone.scale[:]), atol=1e-4)


def test_an_animated_object_starts_where_the_start_frame_has_it(studio):
    cube = studio.add()
    cube.keyframe_insert("location", frame=1)
    cube.location.x = 50
    cube.keyframe_insert("location", frame=4)
    studio.prepare(cube)
    studio.play(6)
    assert studio.shown(cube)[:, 0].mean() == pytest.approx(0, abs=1e-3)


def test_the_cage_is_built_from_the_shape_key_mix(studio):
    cube = studio.add(location=(0, 0, 10))
    cube.shape_key_add(name="Basis")
    wide = cube.shape_key_add(name="Wide")
    wide.data.foreach_set("co", (studio.local(cube.data) * (3, 1, 1)).ravel())
    wide.value = 0.5
    studio.prepare(cube)
    studio.play(3)
    assert_allclose(np.ptp(studio.shown(cube), axis=0), (4, 2, 2), atol=1e-3)
    assert studio.shown(cube)[:, 2].mean() < 9.99


def test_later_modifiers_stay_as_display(studio):
    cube = studio.add(location=(0, 0, 10))
    studio.prepare(cube).modifiers.new("Smooth", "SUBSURF").levels = 2
    studio.prepare(cube)
    assert [modifier.name for modifier in cube.modifiers] == ["Pliant", "Smooth"]
    rest = studio.shown(cube)
    studio.play(8)
    moved = studio.shown(cube) - rest
    assert len(rest) == 98
    assert moved[0, 2] < -0.3
    assert_allclose(moved - moved[0], 0, atol=1e-3)


def test_the_highest_weight_of_several_pin_groups_wins(studio):
    cube = studio.add()
    cube.vertex_groups.new(name="a").add([1, 3], 0.3, "REPLACE")
    cube.vertex_groups.new(name='b "quoted"').add([3, 5], 0.9, "REPLACE")
    cube.vertex_groups.new(name="unused").add([0], 1, "REPLACE")
    cube.pliant.pin_group, cube.pliant.pin_threshold = "a", 0.8
    for _ in range(3):
        studio.bpy.ops.pliant.pin_group_add()
    cube.pliant.more_pin_groups[0].name = "unused"
    cube.pliant.more_pin_groups[1].name = 'b "quoted"'
    studio.bpy.ops.pliant.pin_group_remove(index=0)
    studio.prepare(cube)
    studio.play(10)
    moved = np.linalg.norm(studio.shown(cube) - studio.modelled(cube), axis=1)
    assert moved[[3, 5]].max() < 1e-5 < 0.01 < moved[[0, 1]].min()
    pins = {"pin_weights": [(1, 0.3), (3, 0.9), (5, 0.9)], "pin_threshold": 0.8}
    assert_allclose(studio.shown(cube), studio.in_library(cube, 9, **pins), atol=1e-4)


def test_friction_stops_a_slide(studio):
    cubes = [studio.add(location=(0, 4 * row, 0.5), size=1) for row in range(2)]
    for cube, friction in zip(cubes, (0, 0.5), strict=True):
        cube.pliant.velocity, cube.pliant.friction, cube.pliant.young = (2, 0, 0), friction, 1e6
    studio.prepare(*cubes)
    studio.play(25)
    travelled = [studio.shown(cube)[:, 0].mean() for cube in cubes]
    assert travelled == pytest.approx([2, 2**2 / (2 * 0.5 * 9.81)], rel=0.1)


def _key(owner, name, keys):
    for frame, value in keys:
        setattr(owner, name, value)
        owner.keyframe_insert(name, frame=frame)


@pytest.mark.parametrize("stride", [1, 5])
def test_keyed_settings_land_on_their_own_frame(studio, stride):
    cube = studio.add(location=(0, 0, 10))
    drag, gravity = [(3, 0), (4, 20)], [(7, (0, 0, -9.81)), (8, (30, 0, 0))]
    _key(cube.pliant, "air_drag", drag)
    _key(studio.scene, "gravity", gravity)
    studio.prepare(cube)
    for frame in range(1, 12, stride):
        studio.scene.frame_set(frame)
    keys = studio.pliant.Keys
    expected = studio.in_library(cube, 10, {"gravity": keys(gravity)}, air_drag=keys(drag))
    assert_allclose(studio.shown(cube), expected, atol=1e-4)


def test_a_driven_setting_lands_on_its_own_frame(studio):
    cube = studio.add(location=(0, 0, 10))
    cube.pliant.driver_add("air_drag").driver.expression = "20 * (frame > 3)"
    studio.prepare(cube)
    studio.play(8)
    expected = studio.in_library(cube, 7, air_drag=studio.pliant.Keys([(3, 0), (4, 20)]))
    assert_allclose(studio.shown(cube), expected, atol=1e-4)


def test_gravity_can_be_switched_off(studio):
    studio.scene.use_gravity = False
    cube = studio.add()
    cube.pliant.velocity = (2.4, 0, 0)
    studio.prepare(cube)
    studio.play(11)
    assert_allclose(studio.shown(cube) - studio.modelled(cube), [(1, 0, 0)] * 8, atol=1e-4)
