"""Painted friction and pressure, a greatest distance from the rig, and skin that slides."""

import numpy as np
import pytest

from tests.blender import figures, garments
from tests.blender.figures import both_solvers, gap, simulated


def _on_a_slope(studio, last=14):
    """Two mats lie on a floor, and gravity pulls them along it as a tangent of 0.3 would."""
    figures.stage(studio, last)
    studio.scene.gravity = (3, 0, -10)
    studio.bpy.ops.mesh.primitive_grid_add(x_subdivisions=8, y_subdivisions=8, size=4)
    floor = studio.bpy.context.object
    floor.name, floor.pliant.kind = "Floor", "COLLIDER"
    return floor, *(garments.panel(studio, f"Mat {y}", (0, y, 0.002)) for y in (-1, 1))


def _travels(films):
    return [(film[-1] - film[0])[:, 0].mean() for film in films]


@both_solvers
@pytest.mark.parametrize("painted", ["floor", "mat"])
def test_what_is_painted_slick_slides(studio, solver, painted):
    floor, held, slick = _on_a_slope(studio)
    obj = floor if painted == "floor" else slick
    figures.paint(studio, obj, "Rough", lambda x, y, z: y < -0.3)
    obj.pliant.friction_group = "Rough"
    stays, slides = _travels(simulated(studio, solver, held, slick))
    assert abs(stays) < 0.002 and slides == pytest.approx(1.5 * (13 / 24) ** 2, rel=0.1)


@both_solvers
def test_a_colliders_friction_can_be_painted_away_on_a_frame(studio, solver):
    floor, mat, _ = _on_a_slope(studio)
    figures.paint(studio, floor, "Rough", lambda x, y, z: y < 9)
    mix = floor.modifiers.new("Ice", "VERTEX_WEIGHT_MIX")
    mix.vertex_group_a, mix.mix_set, floor.pliant.friction_group = "Rough", "ALL", "Rough"
    studio.key(mix, "default_weight_b", {6: 1, 7: 0})
    (film,) = simulated(studio, solver, mat)
    assert gap(film[5], film[0]).max() < 0.002 and _travels([film])[0] > 0.1


@both_solvers
def test_cloth_keeps_within_its_painted_distance_of_its_animation(studio, solver):
    figures.stage(studio, 12)
    cape = garments.panel(studio, max_distance=0.05, distance_group="Loose")
    figures.paint(studio, cape, "Loose", lambda x, y, z: x > -0.01)
    studio.key(cape, "location", {1: (0, 0, 1), 12: (0, 1, 1)})
    (film,) = simulated(studio, solver, cape)
    lags = np.linalg.norm(film[-1] - film[0] - (0, 1, 0), axis=1)
    x = studio.local(cape.data)[:, 0]
    assert lags[x < -0.01].max() < 0.001 and 0.04 < lags.max() < 0.051


def _repaint(studio, name):
    studio[name].vertex_groups["Half"].add([0], 0.5, "REPLACE")
    studio[name].data.update()


EDITS = {
    "max_distance": lambda s: setattr(s["Panel"].pliant, "max_distance", 0.2),
    "distance_group": lambda s: setattr(s["Panel"].pliant, "distance_group", "Half"),
    "pressure_group": lambda s: setattr(s["Panel"].pliant, "pressure_group", "Half"),
    "friction_group": lambda s: setattr(s["Panel"].pliant, "friction_group", "Half"),
    "glue_slide": lambda s: setattr(s["Panel"].pliant, "glue_slide", 0.01),
    "Floor": lambda s: _repaint(s, "Floor"),
}


def test_each_input_reaches_the_library_restarts_live_and_makes_a_bake_stale(studio):
    floor, *_ = _on_a_slope(studio, 2)
    cloth = garments.panel(studio, "Panel", (0, 0, 0.1), pressure=10, glue_to=floor)
    for obj in (floor, cloth):
        figures.paint(studio, obj, "Half", lambda x, y, z: x > 0)
    floor.pliant.friction_group = "Half"
    studio.prepare(cloth)
    for name, change in EDITS.items():
        studio.replay(2)
        run = studio.run
        studio.bake()
        assert not studio.stale
        change(studio)
        assert name in studio.stale
        studio.bpy.ops.pliant.detach()
        studio.replay(2)
        assert studio.run not in (run, None)
    body = next(each for each in studio.described.bodies if each.name == "Panel")
    half = studio.local(cloth.data)[:, 0] > 0
    for table in (body.distance_weights, body.pressure_weights, body.friction_weights):
        assert np.array_equal(body.painted(table), half)
    assert (body.max_distance, body.glue_slide) == pytest.approx((0.2, 0.01))


def test_a_missing_friction_group_is_named(studio):
    floor, *_ = _on_a_slope(studio)
    floor.pliant.friction_group = "Gone"
    with pytest.raises(studio.pliant.InputError, match='"Floor": it has no vertex group "Gone"'):
        _ = studio.described


def _locked(studio, floor, **settings):
    figures.paint(studio, floor, "All", lambda x, y, z: y < 9)
    for name, value in {"kind": "CLOTH", "pin_group": "All", **settings}.items():
        setattr(floor.pliant, name, value)
    studio.bake()
    studio.bpy.ops.pliant.lock(body=floor.name)
    studio.bpy.ops.pliant.detach()


def test_a_locked_rod_grips_only_where_it_is_painted(studio):
    figures.stage(studio, 14)
    studio.scene.gravity = (2, 0, -10)
    rails = [studio.line(f"Rail {y}", (-2, y, 0), (2, y, 0), 21) for y in (-0.1, 0.1)]
    for rail in rails:
        rail.pliant.fixed = True
    studio.bake()
    for rail in rails:
        studio.bpy.ops.pliant.lock(body=rail.name)
        figures.paint(studio, rail, "Rough", lambda x, y, z: x < 0)
        rail.pliant.friction_group = "Rough"
    studio.bpy.ops.pliant.detach()
    bricks = [studio.body("RIGID", size=0.3, location=(x, 0, 0.171)) for x in (-1, 1)]
    stays, slides = _travels(simulated(studio, "LIVE", *bricks))
    assert abs(stays) < 0.01 and slides == pytest.approx((13 / 24) ** 2, rel=0.1)


@pytest.mark.parametrize("twist", ["subdivided", "tearing"])
def test_a_locked_bodys_friction_can_be_painted_after_its_bake(studio, twist):
    floor, *mats = _on_a_slope(studio)
    if twist == "subdivided":
        floor.modifiers.new("Finer", "SUBSURF").subdivision_type = "SIMPLE"
    _locked(studio, floor, fail_stretch=2 * (twist == "tearing"))
    figures.paint(studio, floor, "Rough", lambda x, y, z: y < -0.3)
    floor.pliant.friction_group = "Rough"
    studio.prepare(*mats)
    stays, slides = _travels(figures.animated(studio, *mats))
    assert abs(stays) < 0.002 and slides == pytest.approx(1.5 * (13 / 24) ** 2, rel=0.1)
    floor.pliant.friction_group = "Gone"
    with pytest.raises(studio.pliant.InputError, match=r'"Floor": .* "Gone" to grip by'):
        _ = studio.described


@pytest.mark.parametrize("kind", ["COLLIDER", "RIGID"])
def test_a_friction_group_that_a_modifier_drops_is_refused(studio, kind):
    garments.panel(studio)
    block = studio.body(kind, name="Block", settings={"friction_group": "Rough"})
    figures.paint(studio, block, "Rough", lambda x, y, z: z < 0)
    block.modifiers.new("Remesh", "REMESH").voxel_size = 0.5
    with pytest.raises(studio.pliant.InputError, match=r'"Block": .* drops its group "Rough"'):
        _ = studio.described


def test_the_panel_says_that_pins_stay_behind_a_greatest_distance(studio):
    cape = garments.panel(studio, max_distance=0.05, pin_group="Neck")
    figures.paint(studio, cape, "Neck", lambda x, y, z: x > 0)
    assert "Animated Pins takes" in figures.sidebar(studio, cape)[1]
    cape.pliant.pins_follow = True
    assert "Animated Pins takes" not in figures.sidebar(studio, cape)[1]


def test_a_collider_offers_a_friction_group_once_it_has_one_to_choose(studio):
    floor, *_ = _on_a_slope(studio)
    assert "friction_group" not in figures.sidebar(studio, floor)[0]
    floor.vertex_groups.new(name="Rough")
    assert "friction_group" in figures.sidebar(studio, floor)[0]
