"""The node groups that show a view. Each takes the posed mesh, and gives what is to be seen."""

from typing import Any

from ..playback import modifier_stack, node_tree
from ..playback.helper_objects import Rig
from ..playback.node_tree import Builder
from . import colours, elements, readings, stretch_nodes

# The names of the nodes that are set or read from outside.
ELEMENTS, RANGE, CUT = "Elements", "Range", "Cut"
READINGS, PASCALS = "Readings", "Pascals"
STRETCH = "pliant_stretch"
SHRUNK_TO = {"STRAIN": 0.96, "QUALITY": 0.96, "TETS": 0.85}
# Where on the scale of colours a measure of 0 lies, and where one of 1.
SPANS = {"QUALITY": (0.0, 0.5), "TETS": (0.5, 1.0)}


def _empty_group() -> Builder:
    tree = node_tree.empty_tree(".Pliant view")
    tree.is_modifier, tree[modifier_stack.MARK] = False, True
    return Builder(tree)


def tube_group() -> Any:
    """A rod has no faces to colour until it is swept."""
    build = _empty_group()
    build.add("NodeGroupOutput", {0: colours.painted(build, build.add("NodeGroupInput")[0])})
    return build.tree


class _Parts:
    """What the false colour and the cage are both built from."""

    def __init__(self, rig: Rig, corners: int) -> None:
        build = self.build = _empty_group()
        for name, kind in (("Modelled", "NodeSocketGeometry"), ("Playing", "NodeSocketFloat")):
            build.tree.interface.new_socket(name, in_out="INPUT", socket_type=kind)
        self.rig, self.corners = rig, corners
        self.posed, self.modelled, playing, *_ = build.add("NodeGroupInput")
        self.helper = self.geometry(elements.new_helper(), name=ELEMENTS)
        self.range, self.cut = (
            build.add("ShaderNodeValue", name=name, label=name)[0] for name in (RANGE, CUT)
        )
        nodes = self.geometry(rig.helper(node_tree.NODES))
        spare = build.math("SUBTRACT", build.vertex_count(nodes), build.vertex_count(self.helper))
        # Live may have written the mesh's vertices after the nodes.
        fits = (
            build.math("COMPARE", spare, n, 0.5) for n in (0, build.vertex_count(self.modelled))
        )
        self.is_moving = build.math("MULTIPLY", playing, build.math("MAXIMUM", *fits))
        self.extremes = stretch_nodes.extremes(build, nodes, corners)

    def geometry(self, obj: Any, **options: Any) -> Any:
        return self.build.add("GeometryNodeObjectInfo", {"Object": obj}, **options)["Geometry"]

    def with_stretch(self, mesh: Any, pair: Any, domain: str) -> Any:
        build = self.build
        logarithm = build.switch(self.is_moving, 0.0, stretch_nodes.dominant(build, pair), "FLOAT")
        mesh = build.store(mesh, STRETCH, build.math("EXPONENT", logarithm), "FLOAT", domain)
        reach = build.math("LOGARITHM", build.attribute(STRETCH), self.range)
        place = build.add("ShaderNodeClamp", {0: build.math("MULTIPLY_ADD", reach, 0.5, 0.5)})[0]
        return build.store(mesh, colours.PLACE, place, "FLOAT", domain)


def _false_colour(parts: _Parts) -> Any:
    build, binding = parts.build, parts.geometry(parts.rig.helper(node_tree.BINDING))
    pair = stretch_nodes.by_vertex(build, parts.helper, binding, parts.extremes, parts.corners)
    mesh = parts.with_stretch(parts.posed, pair, "POINT")
    return mesh if parts.corners == 2 else colours.painted(build, mesh)


def _reading_colour(parts: _Parts, measure: str) -> Any:
    build, name = parts.build, f"pliant_{measure.lower()}"
    helper = parts.geometry(elements.new_helper(), name=READINGS)
    index = build.add("GeometryNodeInputIndex")[0]
    value = build.stored(helper, readings.READING, index, "FLOAT")
    mesh = build.store(parts.posed, name, value, "FLOAT", "POINT")
    full = build.add("ShaderNodeValue", name=PASCALS, label=PASCALS)[0]
    place = build.add("ShaderNodeClamp", {0: build.math("DIVIDE", build.attribute(name), full)})[0]
    mesh = build.store(mesh, colours.PLACE, place, "FLOAT", "POINT")
    return mesh if parts.corners == 2 else colours.painted(build, mesh)


def _measured(parts: _Parts, mode: str, axis: int) -> Any:
    """The helper's faces that are not cut away, each with its place on the scale."""
    build = parts.build
    depth = build.attribute(elements.DEPTH, "FLOAT_VECTOR")
    is_cut = build.math(
        "LESS_THAN", build.add("ShaderNodeSeparateXYZ", {0: depth})[axis], parts.cut
    )
    options = {"domain": "FACE", "mode": "ONLY_FACE"}
    kept = build.add("GeometryNodeDeleteGeometry", {0: parts.helper, 1: is_cut}, **options)[0]
    if mode == "STRAIN":
        return parts.with_stretch(kept, parts.extremes, "FACE")
    low, high = SPANS[mode]
    measure = build.attribute(elements.QUALITY if mode == "QUALITY" else elements.FILL)
    place = build.math("MULTIPLY_ADD", measure, high - low, low)
    return build.store(kept, colours.PLACE, place, "FLOAT", "FACE")


def _corners(parts: _Parts, mode: str) -> list[Any]:
    """Fields on the helper's faces: where each tet's nodes are, in the body's own space."""
    build, nodes = parts.build, parts.helper
    position = build.add("GeometryNodeInputPosition")[0]
    if mode != "QUALITY":
        firsts = (
            build.sample(g, position, 0, "FLOAT_VECTOR") for g in (parts.posed, parts.modelled)
        )
        lift = build.vector("SUBTRACT", *firsts)
        lifted = build.add("GeometryNodeSetPosition", {0: nodes, "Offset": lift})[0]
        moving = parts.geometry(parts.rig.helper(node_tree.NODES), transform_space="RELATIVE")
        nodes = build.switch(parts.is_moving, lifted, moving, "GEOMETRY")
    indices = (build.attribute(name, "INT") for name in elements.NODES)
    return [build.sample(nodes, position, index, "FLOAT_VECTOR") for index in indices]


def _cells(parts: _Parts, mode: str, axis: int) -> Any:
    """A tet of four vertices of its own for each, shrunk about its centre."""
    build, tets, corners = parts.build, _measured(parts, mode, axis), _corners(parts, mode)
    count = build.add("GeometryNodeAttributeDomainSize", {0: tets})["Face Count"]
    points = build.add("GeometryNodePoints", {"Count": count})[0]
    shape = build.add("GeometryNodeMeshCone", {"Vertices": 3})["Mesh"]
    copies = build.add("GeometryNodeInstanceOnPoints", {"Points": points, "Instance": shape})[0]
    cells = build.add("GeometryNodeRealizeInstances", {0: copies})[0]
    index = build.add("GeometryNodeInputIndex")[0]
    tet, corner = (
        build.math("FLOOR", build.math("DIVIDE", index, 4)),
        build.math("MODULO", index, 4),
    )
    place, shrunk = (0, 0, 0), SHRUNK_TO[mode]
    for number, field in enumerate(corners):
        is_own = build.math("COMPARE", corner, number, 0.5)
        weight = build.math("MULTIPLY_ADD", is_own, shrunk, (1 - shrunk) / 4)
        node = build.sample(tets, field, tet, "FLOAT_VECTOR", domain="FACE")
        place = build.vector("MULTIPLY_ADD", node, weight, place)
    cells = build.add("GeometryNodeSetPosition", {0: cells, "Position": place})[0]
    for name in (colours.PLACE, STRETCH) if mode == "STRAIN" else (colours.PLACE,):
        value = build.sample(tets, build.attribute(name), tet, "FLOAT", domain="FACE")
        cells = build.store(cells, name, value, "FLOAT", "POINT")
    # As an instance, it is out of reach of later modifiers such as Subdivision Surface.
    return build.add("GeometryNodeGeometryToInstance", {0: colours.painted(build, cells)})[0]


def body_group(rig: Rig, corners: int, cage: str, axis: int, measure: str | None) -> Any:
    """For a body whose elements have so many corners."""
    parts = _Parts(rig, corners)
    build, shown = parts.build, parts.posed
    if measure:
        shown = _false_colour(parts) if measure == "STRETCH" else _reading_colour(parts, measure)
    if cage != "NONE":
        is_viewport = build.add("GeometryNodeIsViewport")[0]
        shown = build.switch(is_viewport, shown, _cells(parts, cage, axis), "GEOMETRY")
    build.add("NodeGroupOutput", {0: shown})
    return build.tree
