"""Weights from attributes, and from Geometry Nodes."""

import numpy as np
import pytest

from tests.blender import figures, garments
from tests.blender.figures import both_solvers, gap, simulated


def _sheet(studio, last=14):
    figures.stage(studio, last)
    sheet = garments.panel(studio, "Sheet")
    x, y, _ = studio.local(sheet.data).T
    return sheet, y > 0.199, x < -0.199


def _pinning_nodes(studio, sheet, frame=None, by_output=False):
    """Writes "Held" along its far side. From a frame on, only the left corner keeps it."""
    trees = studio.adapter("playback.node_tree")
    build = trees.Builder(tree := trees.empty_tree("Pinning"))
    place = build.add("ShaderNodeSeparateXYZ", {0: build.add("GeometryNodeInputPosition")[0]})
    weight, mesh = build.math("GREATER_THAN", place["Y"], 0.199), build.add("NodeGroupInput")[0]
    if frame:
        is_early = build.math("LESS_THAN", build.add("GeometryNodeInputSceneTime")["Frame"], frame)
        is_kept = build.math("MAXIMUM", is_early, build.math("LESS_THAN", place["X"], -0.199))
        weight = build.math("MULTIPLY", weight, is_kept)
    if by_output:
        socket = tree.interface.new_socket("Weight", in_out="OUTPUT", socket_type="NodeSocketFloat")
        socket.default_attribute_name = "Held"
        build.add("NodeGroupOutput", {0: mesh, 1: weight})
    else:
        build.add("NodeGroupOutput", {0: build.store(mesh, "Held", weight, "FLOAT", "POINT")})
    sheet.modifiers.new("Pinning", "NODES").node_group = tree
    sheet.pliant.pin_group = "Held"
    return tree


@both_solvers
@pytest.mark.parametrize("how", ["group", "attribute", "output", "below", "rigged"])
def test_geometry_nodes_let_pins_go_on_their_frame(studio, solver, how):
    sheet, far, left = _sheet(studio)
    if how == "group":
        sheet.vertex_groups.new(name="Held")
    if how == "below":
        studio.prepare(sheet)
    sheet.pliant.pins_follow = how == "rigged"
    _pinning_nodes(studio, sheet, 7, by_output=how == "output")
    (shown,) = simulated(studio, solver, sheet)
    assert gap(shown[:6, far], shown[0, far]).max() < 1e-5
    assert gap(shown[:, far & left], shown[0, far & left]).max() < 1e-5
    assert (shown[-1] - shown[0])[far, 2].min() < -0.1


def test_nodes_that_never_change_are_read_once_and_an_edit_makes_the_bake_stale(studio):
    sheet, far, _ = _sheet(studio, 3)
    studio.prepare(sheet)
    tree = _pinning_nodes(studio, sheet)
    (body,) = studio.described.bodies
    assert not body.repainted and np.array_equal(body.held_vertices(), far)
    studio.bake()
    assert not studio.stale
    tree.nodes["Math"].inputs[1].default_value = 0.1
    assert "Geometry Nodes" in studio.stale


@pytest.mark.parametrize("use", ["pin", "stiffness", "shrink"])
def test_a_float_attribute_serves_as_a_vertex_group(studio, use):
    sheet, far, _ = _sheet(studio, 3)
    sheet.data.attributes.new("Map", "FLOAT", "POINT").data.foreach_set("value", 0.75 * far)
    setattr(sheet.pliant, f"{use}_group", "Map")
    (body,) = studio.described.bodies
    assert np.array_equal(body.painted(getattr(body, f"{use}_weights")), 0.75 * far)
    assert "Map" in studio.adapter("geometry.weight_names").offered(sheet)
    studio.bake()
    assert not studio.stale
    sheet.data.attributes["Map"].data[0].value = 0.5
    sheet.data.update()
    assert studio.stale


def test_an_attribute_of_another_type_is_named(studio):
    sheet, *_ = _sheet(studio)
    sheet.data.attributes.new("Map", "FLOAT", "FACE")
    sheet.pliant.pin_group = "Map"
    with pytest.raises(studio.pliant.InputError, match='"Sheet": its attribute "Map" cannot hold'):
        _ = studio.described
