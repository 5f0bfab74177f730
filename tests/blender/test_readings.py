"""False colour by stress and by contact pressure."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

from tests.blender.test_interface import drawn
from tests.blender.test_views import attribute, census, evaluated, soft
from tests.release.archives import unpack


def reading(studio, obj):
    return attribute(evaluated(studio, obj).data, f"pliant_{obj.pliant.view.measure.lower()}")


def coloured(obj, measure):
    obj.pliant.view.measure, obj.pliant.view.false_colour = measure, True
    return obj


def brick(studio):
    return studio.body("RIGID", name="Brick", size=0.5, location=(0, 0, 0.3))


@pytest.mark.parametrize(
    ("kind", "measure"),
    [
        ("SOLID", "STRESS"),
        ("CLOTH", "STRESS"),
        ("ROD", "STRESS"),
        ("SOLID", "CONTACT_PRESSURE"),
        ("RIGID", "CONTACT_PRESSURE"),
    ],
)
def test_it_shows_the_librarys_reading_live_cached_and_baked(studio, kind, measure):
    studio.scene.frame_end, method = 10, measure.lower()
    obj = studio.prepare(
        coloured(brick(studio) if kind == "RIGID" else soft(studio, kind), measure)
    )
    assert not reading(studio, obj).any()
    expected = {}
    for frame in (7, 10):
        studio.play(frame)
        expected[frame] = getattr(studio.run.simulation, method)(obj.name)
        assert expected[frame].max() > 1
    for frame, values in expected.items():
        studio.scene.frame_set(frame)
        assert_allclose(reading(studio, obj), values, rtol=1e-5)
    bake = studio.bake()
    for frame in (10, 6):
        studio.scene.frame_set(frame)
        assert_allclose(reading(studio, obj), getattr(bake, method)(obj.name, frame), rtol=1e-5)
    studio.scene.frame_set(6, subframe=0.5)
    between = np.mean([getattr(bake, method)(obj.name, frame) for frame in (6, 7)], axis=0)
    assert_allclose(reading(studio, obj), between, rtol=1e-4, atol=1e-3)
    assert not studio.stale and studio.bpy.ops.pliant.validate() == {"FINISHED"}


def test_frames_that_were_played_without_it_say_so_and_are_played_again(studio):
    obj = studio.prepare(soft(studio, "SOLID"))
    studio.play(9)
    before = census(studio)
    assert reading(studio, coloured(obj, "STRESS")).any()
    studio.scene.frame_set(7)
    assert not reading(studio, obj).any() and "played without it" in " ".join(drawn(studio).lines)
    studio.replay(7)
    run = studio.run
    assert reading(studio, obj).any()
    studio.replay(7)
    assert studio.run is run
    obj.pliant.view.false_colour = False
    evaluated(studio, obj)
    assert census(studio) == before


def test_the_range_is_fitted_and_the_legend_gives_it_in_pascals(studio):
    obj = studio.prepare(brick(studio))
    view = obj.pliant.view
    view.false_colour = True
    studio.play(12)
    studio.bpy.ops.pliant.fit_range()
    values = reading(studio, obj)
    assert view.pressure_range == pytest.approx(values.max(), rel=0.05)
    places = attribute(evaluated(studio, obj).data, "pliant_false_colour")
    assert_allclose(places, (values / view.pressure_range).clip(0, 1), atol=1e-5)
    view.pressure_range = 1500
    legend = studio.adapter("views.legend").legend_of(obj)
    assert legend[:2] == ("Contact pressure", ("0 Pa", "750 Pa", "1.5 kPa"))


def test_a_render_of_a_bake_has_each_frames_own_colours(studio, tmp_path):
    scene, obj = studio.scene, coloured(soft(studio, "SOLID"), "STRESS")
    scene.frame_end, obj.pliant.kind, obj.pliant.view.stress_range = 8, "SOLID", 1
    studio.bake()
    studio.bpy.ops.object.camera_add(location=(0, -2, 0.8), rotation=(np.pi / 2, 0, 0))
    scene.camera, scene.render.engine = studio.bpy.context.object, "CYCLES"
    scene.cycles.samples, scene.cycles.use_denoising, scene.frame_step = 1, False, 7
    scene.render.resolution_x = scene.render.resolution_y = 4
    scene.render.filepath = str(tmp_path / "#")
    studio.bpy.ops.render.render(animation=True)
    (red, _, blue), (later_red, _, later_blue) = (
        studio.bpy.data.images.load(str(tmp_path / f"{frame}.png")).pixels[20:23]
        for frame in (1, 8)
    )
    assert blue > red and later_red > later_blue


def test_a_bake_of_the_first_release_asks_to_be_baked_again(studio, tmp_path):
    unpack("blender", tmp_path)
    studio.open(tmp_path / "baked.blend")
    studio.select(sheet := coloured(studio["Sheet"], "CONTACT_PRESSURE"))
    studio.scene.frame_set(4)
    assert not reading(studio, sheet).any()
    assert "Its bake holds no contact pressure" in " ".join(drawn(studio).lines)
