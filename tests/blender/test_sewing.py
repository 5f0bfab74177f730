"""Seams within a mesh and between objects: making them, and what they do."""

import numpy as np
import pytest

from tests.blender import figures
from tests.blender.figures import both_solvers
from tests.blender.garments import choose, facing, gaps, joined, left, pair, panel, right, sew


def own_seams(studio):
    return studio.described.bodies[0].seams


def two(studio, cells=(4, 7)):
    first, second = panel(studio, "A"), panel(studio, "B", (0.5, 0, 1), cells)
    sew(studio, {first: right, second: left})
    return first, second


def seam_gaps(studio, read):
    (seam,) = studio.described.seams
    return gaps(seam.stitches, *(read(studio[name]) for name in seam.bodies))


def edit(studio, regions, operator, **options):
    choose(studio, regions)
    operator(**options)
    studio.bpy.ops.object.mode_set(mode="OBJECT")


@both_solvers
@pytest.mark.parametrize("rows", [4, 7])
def test_two_borders_of_one_mesh_are_sewn_and_close(studio, solver, rows):
    cloth = pair(studio, (4, rows))
    figures.stage(studio, 16, gravity=False)
    sew(studio, {cloth: facing})
    stitches = own_seams(studio)
    assert gaps(stitches, studio.modelled(cloth)) == pytest.approx([0.1] * (rows + 1), abs=1e-5)
    (film,) = figures.simulated(studio, solver, cloth)
    assert gaps(stitches, film[-1]).max() < 1e-5 and not studio.said(cloth)


def test_plain_loose_edges_are_seams_and_stray_wires_are_not(studio):
    cloth, mesh = pair(studio), studio.bpy.ops.mesh
    before = studio.described.bodies[0].mesh
    edit(studio, {cloth: facing}, mesh.bridge_edge_loops)
    edit(studio, {cloth: facing}, mesh.delete, type="ONLY_FACE")
    (body,) = studio.described.bodies
    assert gaps(body.seams, studio.modelled(cloth)) == pytest.approx([0.1] * 5, abs=1e-6)
    assert np.array_equal(body.mesh.triangles, before.triangles) and not len(body.mesh.edges)
    edit(studio, {cloth: left}, mesh.extrude_verts_indiv)
    assert len(own_seams(studio)) == 5


def test_reverse_twists_the_seam_and_sewing_again_replaces_it(studio):
    cloth = pair(studio, (4, 7))
    sew(studio, {cloth: facing}, reverse=True)
    assert gaps(own_seams(studio), studio.modelled(cloth)).max() > 0.4
    sew(studio, {cloth: facing})
    assert gaps(own_seams(studio), studio.modelled(cloth)) == pytest.approx([0.1] * 8, abs=1e-5)


@pytest.mark.parametrize("is_one", [True, False])
def test_closed_loops_are_matched_without_a_twist(studio, is_one):
    tube = {"radius": 0.2, "depth": 0.2, "end_fill_type": "NOTHING"}
    lower = studio.body("CLOTH", "cylinder", "A", vertices=12, location=(0, 0, 1), **tube)
    upper = studio.body(
        "CLOTH", "cylinder", "B", vertices=17, location=(0, 0, 1.3), rotation=(np.pi, 0, 2), **tube
    )
    if is_one:
        sew(studio, {joined(studio, lower, upper): lambda x, y, z: abs(z - 0.15) < 0.06})
        found = gaps(own_seams(studio), studio.modelled(lower))
    else:
        sew(studio, dict.fromkeys((lower, upper), lambda x, y, z: z > 0))
        found = seam_gaps(studio, studio.modelled)
    assert len(found) == 17 and found.max() < np.hypot(0.1, 0.04)


def test_a_wrong_selection_is_refused_and_changes_nothing(studio):
    cloth, ops = pair(studio), studio.bpy.ops
    edges = len(cloth.data.edges)
    for region, said in (
        (lambda x, y, z: x > 9, "selection has 0"),
        (left, "selection has 1"),
        (lambda x, y, z: facing(x, y, z) | left(x, y, z), "selection has 3"),
        (lambda x, y, z: (x < 0.25) | right(x, y, z), "closed loop and the other is open"),
    ):
        choose(studio, {cloth: region})
        with pytest.raises(RuntimeError, match=said):
            ops.pliant.sew()
    cloth.pliant.kind = "SOLID"
    choose(studio, {cloth: facing})
    with pytest.raises(RuntimeError, match="Kind of Panel"):
        ops.pliant.sew()
    ops.object.mode_set(mode="OBJECT")
    assert len(cloth.data.edges) == edges


def test_undo_takes_a_seam_out(studio):
    ops = studio.bpy.ops
    choose(studio, {pair(studio, (4, 7)): facing})
    ops.ed.undo_push()
    ops.ed.undo_push()
    ops.pliant.sew()
    ops.ed.undo_push()
    sewn = own_seams(studio)
    ops.ed.undo()
    assert len(sewn) == 8 and not len(own_seams(studio))
    ops.ed.redo()
    ops.object.mode_set(mode="OBJECT")
    assert np.array_equal(own_seams(studio), sewn)


def test_a_seam_does_not_show_in_a_render(studio, tmp_path):
    def picture():
        scene.render.filepath = str(tmp_path / "still.png")
        bpy.ops.render.render(write_still=True)
        return np.array(bpy.data.images.load(scene.render.filepath).pixels)[3::4]

    bpy, scene, cloth = studio.bpy, studio.scene, pair(studio, (4, 7))
    bpy.ops.object.camera_add(location=(0.25, 0, 2.5))
    scene.camera, scene.render.engine, scene.cycles.samples = bpy.context.object, "CYCLES", 2
    scene.render.resolution_percentage, scene.render.film_transparent = 5, True
    scene.cycles.use_denoising = False
    before = picture()
    sew(studio, {cloth: facing})
    assert before.any() and np.array_equal(picture(), before)


@both_solvers
def test_two_objects_are_sewn_and_close(studio, solver):
    first, second = two(studio)
    figures.stage(studio, 16, gravity=False)
    assert seam_gaps(studio, studio.modelled) == pytest.approx([0.1] * 8, abs=1e-5)
    figures.simulated(studio, solver, first, second)
    assert seam_gaps(studio, studio.shown).max() < 1e-3 and not studio.said(first)


def test_a_seam_between_objects_outlasts_renames_edits_and_copies(studio, tmp_path):
    (first, second), ops = two(studio), studio.bpy.ops
    first.name, second.name = "Z", "A"
    edit(studio, {first: lambda x, y, z: x < 9}, ops.mesh.subdivide, number_cuts=2)
    edit(studio, {second: right}, ops.mesh.delete)
    studio.open(studio.save(tmp_path / "sewn.blend"))
    assert seam_gaps(studio, studio.modelled) == pytest.approx([0.1] * 13, abs=1e-4)
    studio.select(studio["Z"])
    ops.object.duplicate()
    studio.select(studio["Z"], studio["A"])
    ops.object.duplicate()
    assert [seam.bodies for seam in studio.described.seams] == [("Z", "A"), ("Z.002", "A.001")]


def test_a_seam_between_objects_is_selected_sewn_again_and_removed(studio):
    (first, second), ops = two(studio), studio.bpy.ops
    studio.select(first)
    assert "pliant.remove_seam" in figures.buttons(studio, first, "ui.cloth_panels")
    ops.pliant.select_seam()
    assert (first.data.total_vert_sel, second.data.total_vert_sel) == (5, 8)
    ops.pliant.sew(reverse=True)
    ops.object.mode_set(mode="OBJECT")
    assert seam_gaps(studio, studio.modelled).max() > 0.4
    ops.pliant.remove_seam()
    assert not studio.described.seams


def test_remove_takes_a_seam_off_both_objects(studio):
    first, second = two(studio)
    studio.select(first)
    studio.bpy.ops.pliant.remove()
    names = [*first.data.attributes.keys(), *second.data.attributes.keys()]
    assert not any("pliant" in name for name in names) and not second.pliant.sewn_to


def test_a_seam_to_missing_vertices_is_refused_and_can_be_selected(studio):
    (first, second), ops = two(studio), studio.bpy.ops
    edit(studio, {second: left}, ops.mesh.delete)
    with pytest.raises(RuntimeError, match=r'"A".*missing from the border of "B"'):
        ops.pliant.bake()
    studio.prepare(first, second)
    studio.play(2)
    assert 'border of "B"' in studio.said(first)
    ops.pliant.select_fault(object="A")
    assert first.data.total_vert_sel == 5


def test_live_says_when_it_plays_only_one_side(studio):
    first, _ = two(studio)
    studio.prepare(first)
    studio.play(2)
    assert "A is sewn to B, which Live is not playing" in studio.said(first)
