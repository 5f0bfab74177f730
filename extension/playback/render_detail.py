"""Moves a mesh that has other vertices than were simulated, as a render's finer subdivision has.

The binding then also holds the simulated surface at rest. Each shown vertex rides on the nearest
point of that, at its own height above it.
"""

from typing import Any

import numpy as np

from pliant.arrays import Array, arange

from . import node_tree
from .node_tree import Builder

_NAME = "Render Detail"
_NEAREST = "GeometryNodeSampleNearestSurface"


def store_surface(mesh: Any, count: int, vertices: Array, triangles: Array) -> None:
    """Rebuilds a binding of `count` rows, whose first are these vertices."""
    mesh.clear_geometry()
    mesh.vertices.add(count)
    mesh.vertices.foreach_set("co", np.resize(vertices, (count, 3)).ravel())
    mesh.loops.add(triangles.size)
    mesh.loops.foreach_set("vertex_index", triangles.ravel())
    mesh.polygons.add(len(triangles))
    mesh.polygons.foreach_set("loop_start", 3 * arange(len(triangles)).astype(np.int32))
    mesh.update(calc_edges=True)


def _riding(build: Builder, mesh: Any) -> Any:
    nodes, rest = (
        build.tree.nodes[name].outputs["Geometry"] for name in (node_tree.NODES, node_tree.BINDING)
    )
    places = node_tree.weighted_sums(build, nodes, rest)
    moved = build.add("GeometryNodeSetPosition", {"Geometry": rest, "Position": places})[0]
    index, position, normal = (
        build.add(f"GeometryNodeInput{name}")[0] for name in ("Index", "Position", "Normal")
    )

    def nearest(surface: Any, field: Any) -> Any:
        by_vertex = build.sample(surface, field, index, "FLOAT_VECTOR")
        value = build.add("GeometryNodeFieldOnDomain", {0: by_vertex}, data_type="FLOAT_VECTOR")[0]
        return build.add(_NEAREST, {"Mesh": rest, "Value": value}, data_type="FLOAT_VECTOR")[0]

    offset = build.vector("SUBTRACT", position, nearest(rest, position))
    before, after = (build.vector("NORMALIZE", nearest(each, normal)) for each in (rest, moved))
    height = build.vector("DOT_PRODUCT", offset, before)
    place = build.vector("MULTIPLY_ADD", after, height, nearest(moved, position))
    return build.add("GeometryNodeSetPosition", {"Geometry": mesh, "Position": place})[0]


def is_in(tree: Any) -> bool:
    return any(node.bl_idname == _NEAREST for node in tree.nodes)


def _add(tree: Any, unposed: Any) -> None:
    build, earlier = Builder(tree), set(tree.nodes)
    playing = tree.nodes[node_tree.PLAYING].outputs[0]
    riding = _riding(build, build.add("NodeGroupInput")[0])
    chosen = build.switch(playing, unposed.links[0].from_socket, riding, "GEOMETRY")
    chosen.node.name = _NAME
    tree.links.new(chosen, unposed)
    for node in set(tree.nodes) - earlier:
        node.label = _NAME


def set_riding(tree: Any, is_on: bool) -> None:
    """Adds or removes the nodes, unless the user has edited those that they join."""
    if is_on == (_NAME in tree.nodes):
        return
    if not (first := node_tree.first_switch(tree)) or not first.inputs["False"].links:
        return
    if is_on:
        _add(tree, first.inputs["False"])
        return
    for link in tree.nodes[_NAME].inputs["False"].links:
        tree.links.new(link.from_socket, first.inputs["False"])
    for node in [node for node in tree.nodes if node.label == _NAME]:
        tree.nodes.remove(node)
