"""The Geometry Nodes that move a mesh's vertices with their cage."""

from collections.abc import Callable
from typing import Any

import bpy
import numpy as np

from pliant.arrays import Array

# The names of the nodes that are set from outside.
NODES, BINDING, PLAYING, FLOOR = "Nodes", "Binding", "Playing", "Floor"
NO_FLOOR = -(2.0**100)
NORMAL = "pliant_normal"  # The attribute across a rod that twists, and its binding's prefix.
SIMULATED = "pliant_simulated"  # The attribute that is 1 on hair while it plays.
WIDTH, NORMAL_WIDTH = 4, 6  # The nodes that carry a vertex, unless it is hair's, and its normal.
# The attribute that the user sees, and the binding's one that it is worked out from.
TORN, TORN_FRAME = "pliant_torn", "torn_frame"
VIEW = "Pliant View"  # The group node that shows false colour or the cage.
PARTING, SPLIT = "Parting", "Split"  # Where the opening of tears begins, and where it cuts.
_A_COLUMN = 12


def corners(width: int = WIDTH, prefix: str = "") -> list[tuple[str, str]]:
    """The names of the binding's attributes."""
    return [(f"{prefix}node_{k}", f"{prefix}weight_{k}") for k in range(width)]


def columns(embedding: Any, prefix: str = "") -> dict[str, Array]:
    """Those attributes' values."""
    found = {}
    for k, (node, weight) in enumerate(corners(embedding.nodes.shape[1], prefix)):
        found[node] = embedding.nodes[:, k].astype(np.int32)
        found[weight] = embedding.weights[:, k].astype(np.float32)
    return found


def width_of(binding: Any) -> int:
    return sum(each.name.startswith("node_") for each in binding.attributes) or WIDTH


class Builder:
    def __init__(self, tree: Any) -> None:
        self.tree = tree

    def add(self, kind: str, inputs: dict[str | int, Any] | None = None, **options: Any) -> Any:
        """A node's outputs. Each input is a socket to link, or a value."""
        column, row = divmod(len(self.tree.nodes), _A_COLUMN)
        node = self.tree.nodes.new(kind)
        node.location = (250 * column, -250 * row)
        for name, option in options.items():
            setattr(node, name, option)
        for key, source in (inputs or {}).items():
            if isinstance(source, bpy.types.NodeSocket):
                self.tree.links.new(source, node.inputs[key])
            else:
                node.inputs[key].default_value = source
        return node.outputs

    def math(self, operation: str, *operands: Any) -> Any:
        return self.add("ShaderNodeMath", dict(enumerate(operands)), operation=operation)[0]

    def vector(self, operation: str, *operands: Any) -> Any:
        outputs = self.add("ShaderNodeVectorMath", dict(enumerate(operands)), operation=operation)
        return outputs["Value" if operation in ("DOT_PRODUCT", "DISTANCE") else "Vector"]

    def switch(self, condition: Any, if_not: Any, if_so: Any, kind: str) -> Any:
        choice: dict[str | int, Any] = {"Switch": condition, "False": if_not, "True": if_so}
        return self.add("GeometryNodeSwitch", choice, input_type=kind)[0]

    def attribute(self, name: str, data_type: str = "FLOAT") -> Any:
        outputs = self.add("GeometryNodeInputNamedAttribute", {"Name": name}, data_type=data_type)
        return outputs["Attribute"]

    def store(self, geometry: Any, name: str, value: Any, data_type: str, domain: str) -> Any:
        inputs: dict[str | int, Any] = {"Geometry": geometry, "Name": name, "Value": value}
        kind = "GeometryNodeStoreNamedAttribute"
        return self.add(kind, inputs, data_type=data_type, domain=domain)[0]

    def sample(self, geometry: Any, value: Any, index: Any, data_type: str, **options: Any) -> Any:
        inputs: dict[str | int, Any] = {"Geometry": geometry, "Value": value, "Index": index}
        return self.add("GeometryNodeSampleIndex", inputs, data_type=data_type, **options)[0]

    def stored(self, geometry: Any, name: str, index: Any, data_type: str) -> Any:
        return self.sample(geometry, self.attribute(name, data_type), index, data_type)

    def vertex_count(self, geometry: Any) -> Any:
        return self.add("GeometryNodeAttributeDomainSize", {"Geometry": geometry})["Point Count"]


def weighted_sums(
    build: Builder, nodes: Any, binding: Any, width: int = WIDTH, prefix: str = ""
) -> Any:
    """A field on the vertices: each as a weighted sum of nodes."""
    index = build.add("GeometryNodeInputIndex")[0]
    position = build.add("GeometryNodeInputPosition")[0]
    total = (0.0, 0.0, 0.0)
    for node_name, weight_name in corners(width, prefix):
        node = build.stored(binding, node_name, index, "INT")
        weight = build.stored(binding, weight_name, index, "FLOAT")
        place = build.sample(nodes, position, node, "FLOAT_VECTOR")
        terms: dict[str | int, Any] = {0: place, 1: weight, 2: total}
        total = build.add("ShaderNodeVectorMath", terms, operation="MULTIPLY_ADD")[0]
    return total


def _lifted(build: Builder, mesh: Any, to_local: Any) -> Any:
    """The mesh raised onto the floor. Done here, it follows the object while that is dragged."""
    to_world = build.add("FunctionNodeInvertMatrix", {0: to_local})[0]
    position = build.add("GeometryNodeInputPosition")[0]
    place = build.add("FunctionNodeTransformPoint", {"Vector": position, "Transform": to_world})[0]
    height = build.add("ShaderNodeSeparateXYZ", {0: place})["Z"]
    heights = build.add("GeometryNodeAttributeStatistic", {"Geometry": mesh, "Attribute": height})
    floor = build.add("ShaderNodeValue", name=FLOOR, label=FLOOR)[0]
    floor.default_value = NO_FLOOR
    depth = build.math("MAXIMUM", build.math("SUBTRACT", floor, heights["Min"]), 0.0)
    lift = build.add("ShaderNodeCombineXYZ", {"Z": depth})[0]
    offset = build.add("FunctionNodeTransformDirection", {0: lift, "Transform": to_local})[0]
    moved: dict[str | int, Any] = {"Geometry": mesh, "Selection": depth, "Offset": offset}
    return build.add("GeometryNodeSetPosition", moved)[0]


def empty_tree(name: str) -> Any:
    tree = bpy.data.node_groups.new(name, "GeometryNodeTree")
    tree.is_modifier = True
    for direction in ("INPUT", "OUTPUT"):
        tree.interface.new_socket("Geometry", in_out=direction, socket_type="NodeSocketGeometry")
    return tree


def result_of(tree: Any) -> Any:
    """The socket that takes its output, unless the user has deleted it."""
    return next((node.inputs[0] for node in tree.nodes if node.type == "GROUP_OUTPUT"), None)


def before(tree: Any, name: str) -> Any:
    """The socket that takes the mesh into the named node or, with no such node, the result."""
    return tree.nodes[name].inputs[0] if name in tree.nodes else result_of(tree)


def first_switch(tree: Any) -> Any:
    """The node that chooses between the mesh as modelled and as simulated, or None."""
    switches = (n for n in tree.nodes if n.type == "SWITCH" and n.input_type == "GEOMETRY")
    return next(switches, None)


def set_value(tree: Any, name: str, value: float) -> None:
    socket = tree.nodes[name].outputs[0]
    if socket.default_value != float(np.float32(value)):  # Any write updates the whole tree.
        socket.default_value = value


def stored_frames(frames: Array) -> Array:
    return frames.clip(NO_FLOOR, -NO_FLOOR).astype(np.float32)


def _torn(build: Builder) -> Any:
    tree = build.tree
    index = build.add("GeometryNodeInputIndex")[0]
    failed = build.stored(tree.nodes[BINDING].outputs["Geometry"], TORN_FRAME, index, "FLOAT")
    is_intact = build.math("LESS_THAN", build.add("GeometryNodeInputSceneTime")["Frame"], failed)
    return build.math(
        "MULTIPLY", build.math("SUBTRACT", 1.0, is_intact), tree.nodes[PLAYING].outputs[0]
    )


def _normals(build: Builder) -> Any:
    nodes, binding = (build.tree.nodes[name].outputs["Geometry"] for name in (NODES, BINDING))
    sums = weighted_sums(build, nodes, binding, NORMAL_WIDTH, NORMAL)
    rest = build.stored(binding, NORMAL, build.add("GeometryNodeInputIndex")[0], "FLOAT_VECTOR")
    playing = build.tree.nodes[PLAYING].outputs[0]
    return build.vector("NORMALIZE", build.switch(playing, rest, sums, "VECTOR"))


def set_failure(tree: Any, is_on: bool) -> None:
    """Adds or removes the nodes that mark what has failed by the scene's frame."""
    _set_attribute(tree, TORN, "FLOAT", _torn if is_on else None)


def set_normals(tree: Any, is_on: bool) -> None:
    _set_attribute(tree, NORMAL, "FLOAT_VECTOR", _normals if is_on else None)


def set_width(tree: Any, width: int) -> None:
    """Only hair has another than the usual."""

    def playing(_build: Builder) -> Any:
        return tree.nodes[PLAYING].outputs[0]

    _set_attribute(tree, SIMULATED, "FLOAT", playing if width > WIDTH else None)


def _set_attribute(
    tree: Any, name: str, data_type: str, field: Callable[[Builder], Any] | None
) -> None:
    if bool(field) == (name in tree.nodes):
        return
    result = before(tree, PARTING)
    if not (result and result.links):  # The user has edited the tree.
        return
    if field:
        build, shown, earlier = Builder(tree), result.links[0].from_socket, set(tree.nodes)
        stored = build.store(shown, name, field(build), data_type, "POINT")
        stored.node.name = name
        tree.links.new(stored, result)
        for node in set(tree.nodes) - earlier:
            node.label = name
        return
    for link in tree.nodes[name].inputs[0].links:
        tree.links.new(link.from_socket, result)
    for node in [node for node in tree.nodes if node.label == name]:
        tree.nodes.remove(node)


def new_tree(nodes_object: Any, binding_object: Any) -> Any:
    """One tree for each body: its sockets work alike in every Blender, unlike a modifier's.

    It moves nothing until `vertex_source` has given it the vertices' places.
    """
    tree = empty_tree(".Pliant")
    build, info = Builder(tree), "GeometryNodeObjectInfo"
    mesh = build.add("NodeGroupInput")[0]
    # Live's helper has no transform, so relative to the body it maps the world to the body's space.
    nodes = build.add(info, {"Object": nodes_object}, name=NODES, transform_space="RELATIVE")
    binding = build.add(info, {"Object": binding_object}, name=BINDING)["Geometry"]
    playing = build.add("ShaderNodeValue", name=PLAYING, label=PLAYING)[0]
    playing.default_value = 0
    fits = build.math("COMPARE", build.vertex_count(mesh), build.vertex_count(binding), 0.5)
    choice: dict[str | int, Any] = {
        "Switch": build.math("MULTIPLY", playing, fits),
        "False": _lifted(build, mesh, nodes["Transform"]),
        "True": build.add("GeometryNodeSetPosition", {"Geometry": mesh})[0],
    }
    shown = build.add("GeometryNodeSwitch", choice, input_type="GEOMETRY")[0]
    build.add("NodeGroupOutput", {0: shown})
    return tree
