"""The nodes that open a cloth along its tears.

The library gives each corner of a triangle a node of its own. The binding of such a cloth has a row
for each vertex, and then one for each face corner. An edge is split where its faces' corners have
parted, so whole cloth keeps its topology, and every face keeps its UVs and attributes.
"""

from typing import Any

import numpy as np

from pliant.arrays import Array, arange

from ..geometry.shapes import Shape
from . import node_tree
from .node_tree import PARTING, SPLIT, Builder

_ROWS = "Vertex Rows"


def corner_order(shape: Shape, shown: Array) -> slice | None:
    """That of the library's `shown` triangles. None if those are of another mesh."""
    if shown.shape != shape.triangles.shape:
        return None
    is_vertex = shown < shape.vertex_count
    for order in (slice(None), slice(None, None, -1)):  # A mirror reverses the corners.
        if np.array_equal(shown[is_vertex], shape.triangles[:, order][is_vertex]):
            return order
    return None


def corner_nodes(shape: Shape, shown: Array) -> Array | None:
    """By face corner, from the library's `shown` triangles. None if those are of another mesh."""
    if (order := corner_order(shape, shown)) is None:
        return None
    nodes = np.zeros(shape.corner_count, np.int64)
    nodes[shape.triangle_loops[:, order]] = shown
    return nodes


def rows(shape: Shape, shown: Array) -> Array:
    """The shown vertex of each row of the binding."""
    corners = corner_nodes(shape, shown)
    return np.append(arange(shape.vertex_count), arange(0) if corners is None else corners)


def _offsets(build: Builder, sizes: Any, is_posed: Any) -> Any:
    """A field on the corners: how far each lies from the node of its vertex."""
    nodes, binding = (
        build.tree.nodes[name].outputs["Geometry"] for name in (node_tree.NODES, node_tree.BINDING)
    )
    position = build.add("GeometryNodeInputPosition")[0]
    own = build.math("ADD", build.add("GeometryNodeInputIndex")[0], sizes["Point Count"])
    corner, vertex = (
        build.sample(
            nodes,
            position,
            build.stored(binding, node_tree.corners()[0][0], row, "INT"),
            "FLOAT_VECTOR",
        )
        for row in (own, build.add("GeometryNodeVertexOfCorner")[0])
    )
    return build.switch(is_posed, (0, 0, 0), build.vector("SUBTRACT", corner, vertex), "VECTOR")


def _is_torn(build: Builder, offsets: Any) -> Any:
    """A field on the edges. Each face has the sum of its offsets at the edge's two ends."""

    def at(field: Any, corner: Any) -> Any:
        inputs: dict[str | int, Any] = {"Index": corner, "Value": field}
        kind = "GeometryNodeFieldAtIndex"
        return build.add(kind, inputs, domain="CORNER", data_type="FLOAT_VECTOR")[0]

    following = build.add("GeometryNodeOffsetCornerInFace", {"Offset": 1})[0]
    sums = build.vector("ADD", offsets, at(offsets, following))
    first, *others = (
        at(sums, build.add("GeometryNodeCornersOfEdge", {"Sort Index": face})[0])
        for face in range(3)
    )
    gaps = (build.vector("DISTANCE", first, other) for other in others)
    return build.math("GREATER_THAN", build.math("ADD", *gaps), 0.0)


def _add(tree: Any, result: Any, counted: Any) -> None:
    """`counted` is the link that brings the binding's size to be compared with the mesh's."""
    build, shown, before = Builder(tree), result.links[0].from_socket, set(tree.nodes)
    total, compared = counted.from_socket, counted.to_socket
    sizes = build.add("GeometryNodeAttributeDomainSize", {0: build.add("NodeGroupInput")[0]})
    vertices = build.math("SUBTRACT", total, sizes["Face Corner Count"])
    vertices.node.name = _ROWS
    tree.links.new(vertices, compared)
    is_posed = build.math(
        "MULTIPLY", tree.nodes[node_tree.PLAYING].outputs[0], compared.node.outputs[0]
    )
    kind = "GeometryNodeCaptureAttribute"
    capture = build.add(kind, {0: shown}, name=PARTING, domain="CORNER")[0].node
    capture.capture_items.new("VECTOR", "Offset")
    tree.links.new(_offsets(build, sizes, is_posed), capture.inputs["Offset"])
    offsets = capture.outputs["Offset"]
    cut: dict[str | int, Any] = {0: capture.outputs[0], "Selection": _is_torn(build, offsets)}
    parted = build.add("GeometryNodeSplitEdges", cut, name=SPLIT)[0]
    tree.links.new(build.add("GeometryNodeSetPosition", {0: parted, "Offset": offsets})[0], result)
    for node in set(tree.nodes) - before:
        node.label = PARTING


def _remove(tree: Any, result: Any) -> None:
    vertices = tree.nodes.get(_ROWS)
    for link in tree.nodes[PARTING].inputs[0].links:
        tree.links.new(link.from_socket, result)
    for link in vertices.outputs[0].links if vertices and vertices.inputs[0].links else ():
        tree.links.new(vertices.inputs[0].links[0].from_socket, link.to_socket)
    for node in [node for node in tree.nodes if node.label == PARTING]:
        tree.nodes.remove(node)


def set_parting(tree: Any, is_on: bool) -> None:
    """Adds or removes the nodes, unless the user has edited those that they join."""
    result = node_tree.result_of(tree)
    if is_on == (PARTING in tree.nodes) or not (result and result.links):
        return
    if not is_on:
        _remove(tree, result)
        return
    readers = (link.to_node for link in tree.nodes[node_tree.BINDING].outputs["Geometry"].links)
    sizes = (node for node in readers if node.type == "ATTRIBUTE_DOMAIN_SIZE")
    if counted := next((k for node in sizes for k in node.outputs["Point Count"].links), None):
        _add(tree, result, counted)
