"""Cloth that parts on screen."""

import importlib

import numpy as np
import pytest

from tests.blender import figures
from tests.blender.figures import both_solvers
from tests.blender.garments import pulled


def evaluated(studio, obj):
    return obj.evaluated_get(studio.bpy.context.evaluated_depsgraph_get()).data


def pieces(studio, obj):
    mesh, components = evaluated(studio, obj), importlib.import_module("pliant.geometry.components")
    edges = np.array([edge.vertices[:] for edge in mesh.edges])
    return components.components(edges, len(mesh.vertices)).max() + 1


def corners(studio, obj):
    """Each face corner's UV and place in the world."""
    mesh, points = evaluated(studio, obj), figures.vertices(studio, obj)
    uvs = np.array([each.vector for each in mesh.uv_layers.active.uv])
    return uvs, points[[loop.vertex_index for loop in mesh.loops]]


def assert_shows(studio, obj, positions, triangles):
    """Every simulated corner, with the UV that it has in the mesh."""
    own = obj.data
    loops = np.array([each.loops[:] for each in own.loop_triangles])
    loops = loops[:, ::-1] if obj.matrix_world.is_negative else loops
    uvs = np.array([each.vector for each in own.uv_layers.active.uv])[loops.ravel()]
    wanted, shown = np.hstack([uvs, positions[triangles.ravel()]]), np.hstack(corners(studio, obj))
    apart = np.linalg.norm(wanted[:, None] - shown, axis=2)
    assert max(apart.min(axis=0).max(), apart.min(axis=1).max()) < 1e-5


@both_solvers
@pytest.mark.parametrize("mirror", [1, -1])
def test_a_sheet_is_whole_until_it_tears_and_then_shows_its_pieces(studio, solver, mirror):
    sheet = pulled(studio, mirror)
    modelled = studio.local(sheet.data)
    for face in sheet.data.polygons:
        face.material_index = face.index % 2
    figures.begin(studio, solver)
    studio.replay(2)
    assert len(studio.shown(sheet)) == len(modelled) and pieces(studio, sheet) == 1
    studio.play(16)
    assert pieces(studio, sheet) > 1 and np.array_equal(studio.local(sheet.data), modelled)
    if solver == "LIVE":
        source = studio.run.simulation
        assert_shows(studio, sheet, source.positions("Sheet"), source.triangles("Sheet"))
    else:
        source = studio.attached
        assert_shows(studio, sheet, source.positions("Sheet", 16), source.triangles("Sheet"))
        assert studio.bpy.ops.pliant.validate() == {"FINISHED"}
    mesh = evaluated(studio, sheet)
    assert {face.material_index for face in mesh.polygons} == {0, 1}
    marks = np.array([each.value for each in mesh.attributes["pliant_torn"].data])
    assert marks[len(modelled) :].all() and marks.mean() < 0.8 and not studio.said(sheet)
    studio.scene.frame_set(2)
    assert pieces(studio, sheet) == 1


def test_a_baked_tear_plays_without_the_extension_and_its_tree_is_checked(studio, tmp_path):
    sheet, addons = pulled(studio), importlib.import_module("addon_utils")
    path, module = studio.save(tmp_path / "torn.blend"), studio.adapter("handlers").__package__
    studio.bake()
    studio.scene.frame_set(16)
    shown = studio.shown(sheet)
    studio.scene.frame_set(1)
    studio.save(path)
    addons.disable(module)
    try:
        studio.open(path)
        studio.scene.frame_set(16)
        assert np.array_equal(studio.shown(studio["Sheet"]), shown)
        assert pieces(studio, studio["Sheet"]) > 1
    finally:
        addons.enable(module)
    studio.open(path)
    studio["Sheet"].modifiers["Pliant"].node_group.nodes["Split"].mute = True
    with pytest.raises(RuntimeError, match="node tree"):
        studio.bpy.ops.pliant.validate()


def test_false_colour_shows_on_torn_cloth_and_tearing_can_be_turned_off(studio):
    sheet = studio.prepare(pulled(studio))
    sheet.pliant.view.false_colour = True
    studio.replay(16)
    stretch = [each.value for each in evaluated(studio, sheet).attributes["pliant_stretch"].data]
    assert pieces(studio, sheet) > 1 and 0.5 < min(stretch) < max(stretch) < 1.3
    sheet.pliant.fail_stretch = 0
    studio.replay(16)
    assert "pliant_torn" not in evaluated(studio, sheet).attributes
    assert figures.gap(studio.shown(sheet), studio.run.simulation.positions("Sheet")) < 1e-5


def test_a_torn_piece_can_be_dragged(studio):
    sheet = studio.prepare(pulled(studio, gravity_scale=0, air_drag=5))
    studio.play(16)
    shown, session = studio.shown(sheet), studio.adapter("live.drag_session").start(studio.scene)
    assert pieces(studio, sheet) > 1 and figures.gap(studio.shown(sheet), shown) < 1e-5
    faces = [shown[face.vertices[:], :].mean(axis=0) for face in evaluated(studio, sheet).polygons]
    middle = max(faces, key=lambda point: min(abs(point[0] + 0.2), abs(point[0] - 0.6)))
    view = studio.adapter("live.picking").View(np.diag([1, 1, -0.1, 1]), (200, 200))
    assert session.grab(view, view.pixels(middle), lambda obj: True)
    before = session.held_point()
    assert np.linalg.norm(before - middle) < 0.07
    session.hold.target = before + np.array([0, 0, 0.2])
    for _ in range(12):
        session.advance(1 / 24)
    assert session.held_point()[2] > before[2] + 0.03
    session.end()
