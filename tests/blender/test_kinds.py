"""Cloth, rods and rigid bodies in the sidebar."""

import numpy as np
import pytest


def test_prepare_takes_every_kind_and_live_plays_it(studio):
    studio.every_kind()
    studio.prepare(*studio.scene.objects)
    prepared = sorted(obj.name for obj in studio.scene.objects if obj.modifiers)
    assert prepared == ["Brick", "Jelly", "Rope", "Sheet"]
    studio.play(4)
    for obj in map(studio.__getitem__, prepared):
        assert abs(studio.shown(obj) - studio.modelled(obj)).max() > 0.01


@pytest.mark.parametrize(
    ("kind", "shape", "cause"), [("ROD", "cube", "has faces"), ("RIGID", "plane", "is open")]
)
def test_a_mesh_that_does_not_suit_its_kind_is_named(studio, kind, shape, cause):
    obj = studio.body(kind, shape, "Odd")
    with pytest.raises(RuntimeError, match=f'body "Odd": .*{cause}'):
        studio.bpy.ops.pliant.prepare()
    assert not obj.modifiers


def _distances(points, line):
    starts, steps = line[:-1], np.diff(line, axis=0)
    offsets = points[:, None] - starts
    shares = ((offsets * steps).sum(axis=2) / (steps**2).sum(axis=1)).clip(0, 1)
    return np.linalg.norm(offsets - shares[..., None] * steps, axis=2).min(axis=1)


@pytest.mark.parametrize("curve", ["bezier_curve", "nurbs_path"])
@pytest.mark.parametrize("scale", [(1, 1, 1), (3, -0.5, 2)])
def test_a_rod_from_a_curve_is_a_round_capped_tube_at_any_scale(studio, curve, scale):
    bpy = studio.bpy
    getattr(bpy.ops.curve, f"primitive_{curve}_add")(location=(0, 0, 2), rotation=(0.3, 0, 1))
    source = bpy.context.object
    source.scale, source.data.bevel_depth = scale, 0.1
    source.data.materials.append(material := bpy.data.materials.new("Hemp"))
    census = studio.census()
    bpy.ops.pliant.rod_from_curve()
    rod = bpy.context.object
    assert rod.pliant.kind == "ROD" and source.data.bevel_depth == pytest.approx(0.1)
    rod.pliant.radius = 0.05
    line, tube = studio.modelled(rod), studio.shown(rod)
    assert _distances(tube, line).max() == pytest.approx(0.05, rel=0.01)
    along = (line[-1] - line[-2]) / np.linalg.norm(line[-1] - line[-2])
    tip = tube[np.linalg.norm(tube - line[-1], axis=1) < 0.06]
    assert ((tip - line[-1]) @ along).max() == pytest.approx(0.05, rel=0.05)
    mesh = rod.evaluated_get(bpy.context.evaluated_depsgraph_get()).data
    assert mesh.materials[mesh.polygons[0].material_index].original == material
    corners = studio.local(mesh)[studio.adapter("geometry.meshes").triangles(mesh)]
    assert np.linalg.det(corners).sum() > 0, "its faces look outward"
    bpy.ops.pliant.remove()
    assert not rod.modifiers and studio.census()["node_groups"] == census["node_groups"]


def test_a_closed_curve_bakes_as_a_ring_and_its_tube_follows(studio):
    studio.scene.frame_end, studio.scene.pliant.solver = 6, "FINAL"
    studio.bpy.ops.curve.primitive_bezier_circle_add(location=(0, 0, 2))
    studio.bpy.ops.pliant.rod_from_curve()
    rod, bake = studio.bpy.context.object, studio.bake()
    assert len(bake.edges(rod.name)) == len(rod.data.vertices)
    studio.scene.frame_set(6)
    height = bake.positions(rod.name, 6)[:, 2].mean()
    assert height < 1.9 and studio.shown(rod)[:, 2].mean() == pytest.approx(height, abs=1e-4)


def test_a_setting_goes_back_to_automatic(studio):
    sheet, ops = studio.body("CLOTH", "grid", settings={"young": 7e3}), studio.bpy.ops.pliant
    ops.toggle_automatic(setting="bending_young")
    assert studio.described.bodies[0].bending_young == sheet.pliant.bending_young == 7e3
    ops.toggle_automatic(setting="bending_young")
    assert studio.described.bodies[0].bending_young is None


def test_a_tolerance_is_typed_and_shown_in_scientific_notation(studio):
    settings = studio.scene.pliant
    studio.body("SOLID")
    settings.accuracy, settings.linear_tolerance_text = "CUSTOM", "0.000000025"
    for nonsense in ("nan", "1/3", ""):
        settings.linear_tolerance_text = nonsense
    settings.newton_tolerance = 1e-9
    assert (settings.linear_tolerance_text, settings.newton_tolerance_text) == ("2.5e-08", "1e-09")
    assert (studio.described.linear_tolerance, studio.described.newton_tolerance) == (2.5e-8, 1e-9)


def test_what_the_sidebar_hides_for_a_kind_is_not_complained_of(studio):
    hidden = {"thickness": 0.01, "sticky": True, "young": 2e5}
    brick = studio.prepare(studio.body("RIGID", settings=hidden))
    studio.play(2)
    assert studio.said(brick) == "" and studio.shown(brick)[:, 2].mean() < 3


@pytest.mark.parametrize("solver", ["LIVE", "FINAL"])
@pytest.mark.parametrize("yield_stretch", [0, 1.04])
def test_a_pressed_block_stays_flat_only_if_it_yields(studio, tmp_path, solver, yield_stretch):
    studio.scene.pliant.solver, studio.scene.frame_end = solver, 24
    material = {"young": 2e5, "damping": 10, "yield_stretch": yield_stretch}
    lump = studio.body(
        "SOLID", settings=material, size=0.1, location=(0, 0, 0.05), resolution=0.025
    )
    press = studio.body("COLLIDER", "plane", "Press", size=0.5)
    studio.key(press, "location", {1: (0, 0, 0.11), 10: (0, 0, 0.07), 18: (0, 0, 0.2)})
    studio.save(tmp_path / "press.blend")
    studio.bake() if solver == "FINAL" else studio.prepare(lump)
    studio.replay(24)
    height = np.ptp(studio.shown(lump)[:, 2])
    assert height == pytest.approx(0.074 if yield_stretch else 0.1, abs=0.005)


def test_a_dense_cloth_plays_through_a_proxy_unless_simplify_is_off(studio):
    studio.bpy.ops.mesh.primitive_grid_add(
        x_subdivisions=110, y_subdivisions=110, location=(0, 0, 1)
    )
    cloth = studio.prepare(studio.bpy.context.object)
    cloth.pliant.kind = "CLOTH"
    for simplify in (True, False):
        cloth.pliant.simplify = simplify
        studio.replay(4)
        assert (
            studio.adapter("bodies.estimates").estimate(studio.scene, cloth).nodes < 6000
        ) == simplify
        assert studio.shown(cloth)[:, 2] == pytest.approx(np.full(111 * 111, 0.923), abs=0.004)
