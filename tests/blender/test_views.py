"""False colour, cage views, overlays and the check of the installation."""

import importlib
from collections import Counter

import numpy as np
import pytest


def evaluated(studio, obj):
    return obj.evaluated_get(studio.bpy.context.evaluated_depsgraph_get())


def attribute(mesh, name):
    return np.array([each.value for each in mesh.attributes[name].data])


def stretch(studio, obj):
    return attribute(evaluated(studio, obj).data, "pliant_stretch")


def face_materials(mesh):
    slots = [each and each.name for each in mesh.materials] or [None]
    return [slots[face.material_index] for face in mesh.polygons]


def cells(studio, obj):
    """The corners of each tet on show, in the world, and its place on the scale of colours."""
    for each in studio.bpy.context.evaluated_depsgraph_get().object_instances:
        if each.is_instance and each.parent.original == obj:
            mesh, matrix = each.object.data, np.array(each.matrix_world)
            corners = studio.local(mesh) @ matrix[:3, :3].T + matrix[:3, 3]
            return corners.reshape(-1, 4, 3), attribute(mesh, "pliant_false_colour")[::4]
    return None


def census(studio):
    return studio.census() | {"materials": sorted(studio.bpy.data.materials.keys())}


def hang(obj, indices):
    obj.vertex_groups.new(name="Top").add(list(indices), 1, "REPLACE")
    obj.pliant.pin_group = "Top"
    return obj


def jelly(studio, **options):
    obj = studio.add("ico_sphere", "Jelly", (0, 0, 1.1), 0.4, **options)
    obj.pliant.young = 3e4
    return obj


def soft(studio, kind):
    if kind == "SOLID":
        obj = jelly(studio, rotation=(0.3, 0.2, 0.1))
    elif kind == "CLOTH":
        grid = {"x_subdivisions": 6, "y_subdivisions": 6}
        obj = hang(studio.body(kind, "grid", "Sheet", {"young": 2e4}, **grid), [0, 6])
    else:
        obj = hang(studio.line("Rope", (0, 0, 3), (1, 0, 2)), [0])
        obj.pliant.young = 5e4
    obj.scale = (1.2, -0.8, 1)
    return obj


@pytest.mark.parametrize("unit", [1, 0.1])
@pytest.mark.parametrize("kind", ["SOLID", "CLOTH", "ROD"])
def test_false_colour_shows_the_librarys_stretch_live_and_baked(studio, kind, unit):
    studio.scene.unit_settings.scale_length, studio.scene.frame_end = unit, 10
    obj = soft(studio, kind)
    obj.pliant.view.false_colour = True
    studio.prepare(obj)
    assert (stretch(studio, obj) == 1).all()
    studio.play(10)
    expected = studio.run.simulation.stretch(obj.name)
    assert abs(expected - 1).max() > 0.005
    np.testing.assert_allclose(stretch(studio, obj), expected, atol=2e-4)
    bake = studio.bake()
    for frame in (10, 6):
        studio.scene.frame_set(frame)
        np.testing.assert_allclose(stretch(studio, obj), bake.stretch(obj.name, frame), atol=2e-4)
    studio.assert_plays(bake, obj.name, 8, metres=unit)


def test_the_range_sets_the_colours_and_can_be_fitted(studio):
    obj = studio.prepare(jelly(studio))
    view, legend = obj.pliant.view, studio.adapter("views.legend")
    assert not studio.bpy.ops.pliant.fit_range.poll()
    assert legend.legend_of(obj) is None
    studio.play(9)
    view.false_colour, view.range = True, 100
    assert set(face_materials(evaluated(studio, obj).data)) <= {
        f".Pliant false colour {band}" for band in (6, 7, 8)
    }
    studio.bpy.ops.pliant.fit_range()
    mesh, ratios = evaluated(studio, obj).data, np.log(stretch(studio, obj))
    assert np.log(view.range) == pytest.approx(abs(ratios).max(), rel=0.15)
    places = attribute(mesh, "pliant_false_colour")
    np.testing.assert_allclose(
        places, (0.5 + ratios / np.log(view.range) / 2).clip(0, 1), atol=1e-5
    )
    bands = [round(14 * places[list(face.vertices)].mean()) for face in mesh.polygons]
    assert face_materials(mesh) == [f".Pliant false colour {band}" for band in bands]
    assert legend.legend_of(obj).labels[-1] == f"{view.range:.3f}"


def dressed(studio):
    obj, new = jelly(studio), studio.bpy.data.materials.new
    for material in (new("Skin"), None, new("Nail")):
        obj.data.materials.append(material)
    obj.material_slots[1].link, obj.material_slots[1].material = "OBJECT", new("Own")
    obj.data.polygons.foreach_set("material_index", np.arange(len(obj.data.polygons)) % 3)
    return obj


def looks(studio, obj):
    return (
        [(slot.link, slot.name) for slot in obj.material_slots],
        [each.name for each in (*obj.data.attributes, *obj.modifiers)],
        face_materials(obj.data),
    )


@pytest.mark.parametrize("make", [jelly, dressed])
def test_off_leaves_nothing_behind_even_after_reopening(studio, tmp_path, make):
    obj = make(studio)
    untouched = census(studio)
    studio.prepare(obj)
    studio.play(6)
    before, own = census(studio), looks(studio, obj)
    shown = face_materials(evaluated(studio, obj).data), studio.shown(obj)
    obj.pliant.view.false_colour = True
    assert not {*face_materials(evaluated(studio, obj).data)} & {*shown[0]}
    coloured = stretch(studio, obj)
    assert looks(studio, obj) == own
    studio.open(studio.save(tmp_path / "a.blend"))
    obj = studio["Jelly"]
    np.testing.assert_array_equal(stretch(studio, obj), coloured)
    obj.pliant.view.cage = "TETS"
    studio.bpy.context.view_layer.update()
    obj.pliant.view.false_colour, obj.pliant.view.cage = False, "NONE"
    assert face_materials(evaluated(studio, obj).data) == shown[0]
    assert "pliant_stretch" not in evaluated(studio, obj).data.attributes
    np.testing.assert_array_equal(studio.shown(obj), shown[1])
    assert (census(studio), looks(studio, obj)) == (before, own)
    obj.pliant.view.false_colour, obj.pliant.view.cage = True, "STRAIN"
    studio.replay(2)
    studio.bpy.ops.pliant.remove()
    assert census(studio) == untouched


def test_undo_and_redo_switch_the_view(studio):
    ops = studio.bpy.ops
    studio.prepare(dressed(studio))
    studio.play(6)
    before, shown = census(studio), face_materials(evaluated(studio, studio["Jelly"]).data)
    ops.ed.undo_push()
    ops.ed.undo_push()
    studio["Jelly"].pliant.view.false_colour = True
    coloured = stretch(studio, studio["Jelly"])
    ops.ed.undo_push()
    ops.ed.undo()
    assert face_materials(evaluated(studio, studio["Jelly"]).data) == shown
    assert census(studio) == before
    ops.ed.redo()
    np.testing.assert_array_equal(stretch(studio, studio["Jelly"]), coloured)


def test_no_view_restarts_live_or_makes_a_bake_stale(studio):
    studio.scene.frame_end, obj = 6, jelly(studio)
    obj.pliant.fail_stretch = 3
    studio.prepare(obj)
    studio.play(6)
    run, view = studio.run, obj.pliant.view
    view.false_colour, view.cage, studio.scene.pliant.overlays.mesh = True, "TETS", True
    studio.replay(3)
    assert studio.run is run
    bake = studio.bake()
    for view.false_colour, view.cage in ((True, "QUALITY"), (False, "STRAIN"), (False, "NONE")):
        assert not studio.stale
        assert studio.bpy.ops.pliant.validate() == {"FINISHED"}
    studio.assert_plays(bake, "Jelly", 5)
    assert "pliant_torn" in evaluated(studio, obj).data.attributes


def test_a_bake_renders_in_false_colour_without_the_extension(studio, tmp_path):
    bpy, scene = studio.bpy, studio.scene
    scene.frame_end, scene.render.engine, scene.cycles.samples = 12, "CYCLES", 1
    scene.cycles.use_denoising, scene.view_settings.view_transform = False, "Standard"
    scene.render.resolution_x = scene.render.resolution_y = 16
    bpy.ops.object.camera_add(location=(0, -3, 3), rotation=(np.pi / 2, 0, 0))
    scene.camera, obj = bpy.context.object, studio.add(name="Bar")
    obj.pliant.kind, obj.pliant.young, obj.pliant.air_drag = "SOLID", 3e5, 10
    hang(obj, [v.index for v in obj.data.vertices if v.co.z > 0])
    obj.pliant.view.false_colour, obj.pliant.view.range, obj.pliant.view.cage = True, 1.001, "TETS"
    studio.bake()
    addons, seen = importlib.import_module("addon_utils"), []
    addons.disable(module := studio.adapter("handlers").__package__)
    try:
        for frame in (1, 12):
            scene.frame_set(frame)
            scene.render.filepath = str(tmp_path / f"{frame}.png")
            bpy.ops.render.render(write_still=True)
            seen.append(np.reshape(bpy.data.images.load(scene.render.filepath).pixels, (16, 16, 4)))
    finally:
        addons.enable(module)
    stops = importlib.import_module("pliant.preview.false_colour").STOPS
    np.testing.assert_allclose([each[8, 8, :3] for each in seen], stops[[2, 4]], atol=0.03)


def test_a_rods_tube_is_coloured_and_gets_its_material_back(studio):
    rope = soft(studio, "ROD")
    rope.data.materials.append(studio.bpy.data.materials.new("Hemp"))
    studio.prepare(rope)
    studio.bpy.ops.pliant.toggle_tube()
    studio.play(12)
    before = census(studio)
    rope.pliant.view.false_colour, rope.pliant.view.range = True, 1.05
    found = Counter(face_materials(evaluated(studio, rope).data))
    assert len(found) > 2
    assert all(name.startswith(".Pliant false colour") for name in found)
    rope.pliant.view.false_colour = False
    assert set(face_materials(evaluated(studio, rope).data)) == {"Hemp"}
    assert census(studio) == before


def shrunk(corners, share):
    return share * corners + (1 - share) * corners.mean(axis=1, keepdims=True)


def test_cage_views_show_each_tet_with_its_measure(studio):
    obj = soft(studio, "SOLID")
    obj.location.z = 0.5  # It is lifted onto the ground.
    obj.modifiers.new("Smooth", "SUBSURF")
    studio.prepare(obj)
    view = obj.pliant.view
    view.cage = "TETS"
    at_start, filled = cells(studio, obj)
    assert not evaluated(studio, obj).data.vertices
    studio.play(8)
    simulation = studio.run.simulation
    mesh, nodes = simulation.simulation_mesh("Jelly"), simulation.nodes("Jelly")
    start = simulation.model.positions[mesh.elements]
    np.testing.assert_allclose(at_start, shrunk(start, 0.85), atol=1e-4)
    np.testing.assert_allclose(filled, 0.5 + mesh.fill() / 2, atol=1e-6)
    np.testing.assert_allclose(cells(studio, obj)[0], shrunk(nodes[mesh.elements], 0.85), atol=1e-4)
    view.cage, view.range = "STRAIN", 10
    np.testing.assert_allclose(10 ** (2 * cells(studio, obj)[1] - 1), mesh.strain(nodes), atol=3e-4)
    view.cage = "QUALITY"
    corners, places = cells(studio, obj)
    lift = simulation.model.bodies[0].lift
    np.testing.assert_allclose(corners, shrunk(start - (0, 0, lift), 0.96), atol=1e-4)
    np.testing.assert_allclose(2 * places, mesh.quality(), atol=1e-6)
    view.cut, view.cut_axis = 0.501, "Z"
    heights = mesh.rest[mesh.elements].max(axis=1)[:, 2]
    limit = mesh.rest[:, 2].max() - 0.501 * np.ptp(mesh.rest[:, 2])
    assert 0 < len(cells(studio, obj)[0]) == (heights < limit).sum() < len(heights)


def test_the_cage_follows_an_edit_a_duplicate_and_a_change_of_kind(studio):
    obj = studio.prepare(jelly(studio))
    obj.pliant.view.cage = "QUALITY"
    coarse = len(cells(studio, obj)[0])
    studio.bpy.ops.object.duplicate()
    copy = studio.bpy.context.object
    copy.location.x, copy.pliant.resolution = 5, 0.2
    assert len(cells(studio, copy)[0]) > 4 * coarse
    assert len(cells(studio, obj)[0]) == coarse
    obj.pliant.kind = "COLLIDER"
    studio.play(2)
    assert cells(studio, obj) is None
    assert len(studio.run.colliders) == 1


def test_a_bake_from_before_views_plays_on_and_says_why_it_is_pale(studio):
    studio.scene.frame_end, obj = 6, jelly(studio)
    obj.pliant.kind = "SOLID"
    bake, manifest = studio.bake(), importlib.import_module("pliant.bakes.manifest")
    del bake.manifest["bodies"][0]["files"]["elements"]
    manifest.write_manifest(bake.folder / manifest.NAME, bake.manifest)
    obj.pliant.view.false_colour = True
    studio.assert_plays(bake, "Jelly", 6)
    assert (stretch(studio, obj) == 1).all()
    with pytest.raises(RuntimeError, match="Bake again"):
        studio.bpy.ops.pliant.fit_range()


def overlay(studio, name):
    overlays, context = studio.adapter("views.overlays"), studio.bpy.context
    setattr(studio.scene.pliant.overlays, name, True)
    (wanted,) = (each for each in overlays.wanted(context) if each[2] == name)
    return overlays.points(context, *wanted)


def test_overlays_mark_a_pinned_inner_node_and_follow_a_bake_between_frames(studio):
    studio.scene.pliant.solver, studio.scene.frame_end = "FINAL", 4
    obj = jelly(studio)
    obj.pliant.kind, obj.pliant.meshing = "SOLID", "CONFORMING"
    studio.bpy.ops.pliant.make_tets()
    obj = studio.bpy.context.object
    for other in {*studio.scene.objects} - {obj}:
        studio.bpy.data.objects.remove(other)
    inner = min(obj.data.vertices, key=lambda vertex: vertex.co.length)
    assert inner.co.length < 0.5
    place = studio.modelled(obj)[inner.index]
    studio.prepare(hang(obj, [inner.index]))
    np.testing.assert_allclose(overlay(studio, "fixed"), [place], atol=1e-5)
    bake = studio.bake()
    studio.scene.frame_set(3, subframe=0.5)
    np.testing.assert_allclose(overlay(studio, "fixed"), [place], atol=1e-5)
    nodes = (bake.nodes(obj.name, 3) + bake.nodes(obj.name, 4)) / 2
    edges = bake.simulation_mesh(obj.name).edges
    np.testing.assert_allclose(overlay(studio, "mesh"), nodes[edges.ravel()], atol=1e-5)
    obj.select_set(False)
    assert not studio.adapter("views.overlays").wanted(studio.bpy.context)


def test_thickness_guides_span_the_material_at_any_unit_scale(studio):
    studio.scene.unit_settings.scale_length = 0.1
    grid = {"x_subdivisions": 30, "y_subdivisions": 30}
    sheet = studio.body("CLOTH", "grid", settings={"thickness": 0.03}, **grid)
    rope, brick = (
        studio.line("Rope", (0, 5, 3), (1, 5, 3)),
        studio.body("RIGID", location=(5, 0, 3)),
    )
    studio.prepare(sheet, rope, brick)
    studio.play(2)
    studio.select(sheet)
    spans = np.diff(overlay(studio, "thickness").reshape(-1, 2, 3), axis=1)[:, 0]
    np.testing.assert_allclose(spans, np.tile((0, 0, 0.03), (512, 1)), atol=1e-5)
    studio.select(rope)
    spans = np.diff(overlay(studio, "thickness").reshape(-1, 2, 3), axis=1)[:, 0]
    np.testing.assert_allclose(np.linalg.norm(spans[:, 1:], axis=1), [0.04] * 16, atol=1e-5)
    studio.select(brick)
    assert len(overlay(studio, "thickness")) == len(overlay(studio, "fixed")) == 0
    np.testing.assert_allclose(
        overlay(studio, "mesh").min(0), studio.shown(brick).min(0), atol=1e-4
    )


def test_the_installation_is_checked_in_a_worker_which_may_fail(studio, monkeypatch):
    checkup = studio.adapter("views.checkup")
    assert studio.bpy.ops.pliant.check_installation() == {"FINISHED"}
    assert {"Blender", "Kernels", "Threads", "Free fall"} <= {each[0] for each in checkup.findings}
    monkeypatch.setenv("PLIANT_THREADS", "many")
    assert studio.bpy.ops.pliant.check_installation() == {"CANCELLED"}
    subject, finding, passed = checkup.findings[-1]
    assert (subject, passed) == ("Worker", False)
    assert "PLIANT_THREADS" in finding
