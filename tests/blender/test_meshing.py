"""Tet meshes as objects, and selecting the place of a refusal."""

import importlib
import os
from pathlib import Path

import numpy as np
import pytest

DATA = Path(os.environ.get("PLIANT_TEST_DATA") or Path(__file__).parents[3] / "shared" / "data")


@pytest.fixture
def block(studio, tmp_path):
    """Imported: a cube of side 1 and 27 nodes, of which the middle one is inside."""
    vertices, tets = importlib.import_module("pliant.geometry.shapes").tet_box((1, 1, 1), (2, 2, 2))
    path = tmp_path / "Gelée 1.VTK"
    studio.pliant.save_tets(studio.pliant.Mesh(vertices, tets=tets), path)
    assert studio.bpy.ops.pliant.import_tets(filepath=str(path)) == {"FINISHED"}
    obj = studio.bpy.context.object
    assert obj.name == "Gelée 1" and np.array_equal(studio.local(obj.data), vertices)
    obj.location.z, obj.pliant.resolution = 2, 0.25
    return obj


def volume(studio, index=0):
    mesh = studio.described.bodies[index].mesh
    corners = mesh.vertices[mesh.tets]
    return np.linalg.det(corners[:, 1:] - corners[:, :1]).sum() / 6


def edit(studio, obj, vertices, action):
    """Selects these vertices in Edit Mode and does something there."""
    ops = studio.bpy.ops
    studio.select(obj)
    ops.object.mode_set(mode="EDIT")
    ops.mesh.select_mode(type="VERT")
    ops.mesh.select_all(action="DESELECT")
    edited = importlib.import_module("bmesh").from_edit_mesh(obj.data)
    edited.verts.ensure_lookup_table()
    for vertex in vertices:
        edited.verts[vertex].select_set(True)
    edited.select_flush_mode()
    action(ops)
    ops.object.mode_set(mode="OBJECT")


def selected_fault(studio, obj, elements="vertices"):
    assert studio.bpy.ops.pliant.select_fault() == {"FINISHED"}
    assert studio.bpy.context.object == obj and obj.mode == "EDIT"
    studio.bpy.ops.object.mode_set(mode="OBJECT")
    return [each.index for each in getattr(obj.data, elements) if each.select]


def make_tets(studio, obj):
    studio.select(obj)
    assert studio.bpy.ops.pliant.make_tets() == {"FINISHED"}
    return studio.bpy.context.object


def look(obj):
    """What the user authored, vertex by vertex and corner by corner."""
    mesh = obj.data
    return {
        "points": [vertex.co[:] for vertex in mesh.vertices],
        "weights": [[(m.group, m.weight) for m in vertex.groups] for vertex in mesh.vertices],
        "faces": [(face.vertices[:], face.material_index) for face in mesh.polygons],
        "uvs": [corner.uv[:] for layer in mesh.uv_layers for corner in layer.data],
        "names": (obj.vertex_groups.keys(), mesh.materials.keys(), mesh.uv_layers.keys()),
    }


def assert_keeps(studio, source, made):
    before, after = look(source), look(made)
    assert len(after["points"]) > (count := len(before["points"]))
    assert not any(after["weights"][count:])
    assert after | {name: after[name][:count] for name in ("points", "weights")} == before
    corners = studio.modelled(source)[[each.vertices[:] for each in source.data.loop_triangles]]
    assert volume(studio) == pytest.approx(abs(np.linalg.det(corners).sum()) / 6, rel=1e-6)


def test_an_inner_node_pinned_in_edit_mode_holds_in_live_and_in_final(studio, block):
    middle = int(np.flatnonzero(~studio.local(block.data).any(axis=1))[0])
    edit(studio, block, [middle], lambda ops: ops.object.vertex_group_assign_new())
    block.pliant.pin_group, block.pliant.young = block.vertex_groups[0].name, 2e4
    studio.scene.pliant.solver, studio.scene.frame_end = "FINAL", 4
    start = studio.modelled(studio.prepare(block))
    studio.play(4)
    live, bake = studio.shown(block), studio.bake()
    studio.assert_plays(bake, block.name, 4)
    for moved in (live - start, bake.positions(block.name, 4) - start):
        assert abs(moved[middle]).max() < 1e-5 and moved[:, 2].min() < -0.02


def test_tets_survive_saving_duplicating_reordering_and_mirroring(studio, block, tmp_path):
    studio.bpy.ops.object.duplicate()
    copy = studio.bpy.context.object
    edit(studio, copy, range(27), lambda ops: ops.mesh.sort_elements(type="RANDOMIZE"))
    assert not np.array_equal(studio.local(copy.data), studio.local(block.data))
    copy.scale.x = -2
    studio.bpy.ops.object.transform_apply()
    studio.open(studio.save(tmp_path / "shot.blend"))
    assert [volume(studio, 0), volume(studio, 1)] == pytest.approx([1, 2])
    studio.bpy.ops.object.mode_set(mode="EDIT")
    assert volume(studio, 1) == pytest.approx(2)
    studio.bpy.ops.object.mode_set(mode="OBJECT")
    assert len(studio.bpy.data.meshes) == 2


@pytest.mark.parametrize(
    ("action", "cause"),
    [
        (lambda ops: ops.mesh.delete(type="VERT"), "have lost a node"),
        (lambda ops: ops.mesh.duplicate(), "1 of its vertices were added"),
        (lambda ops: ops.transform.translate(value=(0.8, 0, 0)), "are inside out"),
    ],
)
def test_an_edit_that_breaks_the_tets_is_refused_by_name(studio, block, action, cause):
    edit(studio, block, [13], action)
    with pytest.raises(RuntimeError, match=f'body "Gelée 1": .*{cause}'):
        studio.bpy.ops.pliant.prepare()
    assert 0 < len(selected_fault(studio, block)) < 27
    assert studio.bpy.ops.pliant.discard_tets() == {"FINISHED"}
    assert not studio.bpy.ops.pliant.select_fault.poll() and not block.data.keys()
    studio.prepare(block)


def test_newer_or_damaged_tets_are_refused_and_stale_a_bake(studio, block):
    studio.scene.frame_end = 2
    studio.bake()
    kept = block.data["pliant_tets"]
    for name, value, cause in (("version", 2, "newer Pliant"), ("nodes", 5, "damaged")):
        before, kept[name] = kept[name], value
        with pytest.raises(RuntimeError, match=cause):
            studio.bpy.ops.pliant.prepare()
        kept[name] = before
    assert not studio.stale
    studio.bpy.ops.pliant.discard_tets()
    assert "mesh" in studio.stale


def test_a_file_without_tets_is_refused_and_adds_nothing(studio, tmp_path):
    (path := tmp_path / "a.obj").write_text("v 0 0 0\nv 1 0 0\nv 0 1 0\nf 1 2 3\n")
    before = studio.census()
    with pytest.raises(RuntimeError, match=r"a\.obj: it holds no tetrahedra"):
        studio.bpy.ops.pliant.import_tets(filepath=str(path))
    assert studio.census() == before


def test_make_tets_keeps_the_surface_and_leaves_the_original_mesh_alone(studio):
    ball = studio.add("uv_sphere", segments=12, ring_count=8, rotation=(0.3, 0.2, 0))
    ball.scale = (1, -0.7, 1.5)
    ball.vertex_groups.new(name="Top").add([0, 1, 2], 0.75, "REPLACE")
    ball.data.materials.append(studio.bpy.data.materials.new("Skin"))
    studio.prepare(ball)
    before = look(ball)
    made = make_tets(studio, ball)
    assert made.name == "Sphere Tets" and look(ball) == before and not ball.data.keys()
    assert not ball.modifiers and ball.hide_get() and len(studio.described.bodies) == 1
    assert_keeps(studio, ball, made)
    start = studio.modelled(studio.prepare(made))
    studio.play(4)
    assert np.ptp(studio.shown(made) - start, axis=0) == pytest.approx(0, abs=1e-4)
    assert (studio.shown(made) - start)[0, 2] < -0.05


@pytest.mark.parametrize("name", ["spot.obj", "quadknot.obj", "scorpion.obj"])
def test_real_meshes_keep_their_faces_uvs_and_groups(studio, name):
    if not (path := DATA / "meshes" / name).exists():
        pytest.skip(f"the public mesh {name} is not there; set PLIANT_TEST_DATA")
    studio.bpy.ops.wm.obj_import(filepath=str(path))
    source = studio.bpy.context.object
    source.vertex_groups.new(name="Some").add(range(100), 0.3, "REPLACE")
    assert_keeps(studio, source, make_tets(studio, source))


def test_split_faces_carry_their_uvs_materials_seams_and_weights(studio):
    cube = studio.add(size=1, resolution=0.3)
    top = [vertex.index for vertex in cube.data.vertices if vertex.co.z > 0]
    for name in ("Pins", "Paint"):
        cube.vertex_groups.new(name=name).add(top, 1, "REPLACE")
    for face in cube.data.polygons:
        face.material_index = int(face.normal.z > 0.5)
    for edge in cube.data.edges:
        edge.use_seam = set(edge.vertices) <= set(top)
    for corner, loop in zip(cube.data.uv_layers[0].data, cube.data.loops, strict=True):
        corner.uv = cube.data.vertices[loop.vertex_index].co.xz
    cube.pliant.pin_group, cube.pliant.keep_surface = "Pins", False
    mesh = make_tets(studio, cube).data
    x, outer = studio.local(mesh), sorted({loop.vertex_index for loop in mesh.loops})
    assert len(mesh.polygons) > 100 and not mesh.validate() and volume(studio) == pytest.approx(1)
    assert sum(face.area for face in mesh.polygons) == pytest.approx(6)
    assert all(face.normal.dot(face.center) > 0 for face in mesh.polygons)
    assert all(face.material_index == (face.normal.z > 0.5) for face in mesh.polygons)
    uvs = np.array([corner.uv[:] for corner in mesh.uv_layers[0].data])
    assert uvs == pytest.approx(x[[loop.vertex_index for loop in mesh.loops], ::2], abs=1e-5)
    seams = x[[edge.vertices[:] for edge in mesh.edges if edge.use_seam]]
    assert np.linalg.norm(np.diff(seams, axis=1), axis=2).sum() == pytest.approx(4)
    assert len(mesh.edges) == 3 * len(mesh.polygons) // 2
    weights = [{m.group: m.weight for m in mesh.vertices[i].groups} for i in outer]
    assert [each.get(0, 0) for each in weights] == list(x[outer, 2] == 0.5)
    assert [each.get(1, 0) for each in weights] == pytest.approx(x[outer, 2] + 0.5, abs=1e-5)


def test_inner_nodes_take_the_nearest_weights_and_follow_the_rig(studio):
    studio.bpy.ops.object.armature_add()
    armature, cube = studio.bpy.context.object, studio.add(size=1, resolution=0.3)
    cube.modifiers.new("Rig", "ARMATURE").object = armature
    cube.vertex_groups.new(name="Bone").add(range(8), 0.5, "REPLACE")
    cube.vertex_groups.new(name="Held").add(range(8), 1, "REPLACE")
    cube.pliant.attach_group, cube.pliant.attach_stiffness = "Held", 1
    weights = look(made := make_tets(studio, cube))["weights"]
    assert len(weights) > 8 and all(each == [(0, 0.5), (1, 1)] for each in weights)
    studio.key(armature.pose.bones[0], "location", {1: (0, 0, 0), 3: (0.2, 0, 0)})
    studio.scene.pliant.solver, studio.scene.frame_end = "FINAL", 4
    moved = studio.bake().positions(made.name, 4) - studio.modelled(made)
    assert moved == pytest.approx(np.tile([0.2, 0, 0], (len(moved), 1)), abs=5e-3)


def test_a_conforming_surface_plays_in_live_and_bakes_in_final(studio):
    settings = {"meshing": "CONFORMING", "keep_surface": False}
    cube = studio.prepare(studio.body("SOLID", size=1, location=(0, 0, 0.55), settings=settings))
    studio.scene.pliant.solver, studio.scene.frame_end = "FINAL", 8
    studio.play(8)
    live, bake = studio.shown(cube), studio.bake()
    studio.assert_plays(bake, "Cube", 8)
    assert studio.shown(cube)[:, 2].min() == pytest.approx(0, abs=0.005)
    assert studio.shown(cube) == pytest.approx(live, abs=0.15)


@pytest.mark.parametrize("way", ["prepare", "make_tets", "bake", "live"])
def test_the_rim_of_a_hole_is_selected_after_any_refusal(studio, way):
    cube = studio.prepare(studio.add())
    rim = sorted(cube.data.polygons[2].vertices)
    edit(studio, cube, rim, lambda ops: ops.mesh.delete(type="ONLY_FACE"))
    edit(studio, cube, range(8), lambda ops: ops.mesh.hide())
    cube.pliant.meshing = "CONFORMING"
    assert not studio.bpy.ops.pliant.select_fault.poll()
    if way == "live":
        studio.play(2)
        assert "is open at 4" in studio.said(cube)
    else:
        with pytest.raises(RuntimeError, match=r'body "Cube": .*is open at 4'):
            getattr(studio.bpy.ops.pliant, way)()
    studio.add("plane")
    assert selected_fault(studio, cube) == rim
    cube.pliant.meshing = "CAGE"
    assert not studio.bpy.ops.pliant.select_fault.poll()


def test_crossing_faces_are_selected_until_the_mesh_changes(studio):
    cube = studio.body("SOLID", settings={"meshing": "CONFORMING"})
    shift = {"TRANSFORM_OT_translate": {"value": (1.1, 1.2, 1.3)}}
    edit(studio, cube, range(8), lambda ops: ops.mesh.duplicate_move(**shift))
    with pytest.raises(RuntimeError, match="crosses itself"):
        studio.bpy.ops.pliant.prepare()
    faces = selected_fault(studio, cube, "polygons")
    assert faces == [f.index for f in cube.data.polygons if (sum(f.normal) > 0) == (f.index < 6)]
    cube.data.vertices[0].co.x -= 0.1
    assert studio.bpy.ops.pliant.select_fault() == {"CANCELLED"}


@pytest.mark.parametrize("kind", ["SOLID", "COLLIDER"])
def test_a_vertex_that_is_no_number_is_selected(studio, kind):
    cube = studio.body(kind)
    cube.data.vertices[5].co.x = float("nan")
    with pytest.raises(RuntimeError, match="vertex 5"):
        studio.bpy.ops.pliant.prepare()
    assert selected_fault(studio, cube) == [5]


def test_the_panel_reports_cleaning(studio):
    cube = studio.add()
    edit(studio, cube, cube.data.polygons[0].vertices[:], lambda ops: ops.mesh.flip_normals())
    studio.prepare(cube)
    studio.play(2)
    assert "2 triangles turned to match the rest" in studio.said(cube)
