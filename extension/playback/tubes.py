"""Shows a rod as a round-capped tube. It is a display modifier: only the centreline simulates."""

from typing import Any

import bpy

from pliant.scene.body_options import THINNEST

from ..compat import set_option
from ..geometry.curves import centreline
from .modifier_kinds import TUBE_MARK
from .node_tree import NORMAL, Builder, empty_tree, set_value

_RADIUS, _MATERIAL, _GROUP = "Radius", "Material", "Radius Group"
_AROUND, _ALONG = "pliant_around", "pliant_along"
_SIDES = 16


def _transformed(build: Builder, geometry: Any, matrix: Any) -> Any:
    position = build.add("GeometryNodeInputPosition")[0]
    place = build.add("FunctionNodeTransformPoint", {"Vector": position, "Transform": matrix})[0]
    return build.add("GeometryNodeSetPosition", {"Geometry": geometry, "Position": place})[0]


def _is_mirror(build: Builder, matrix: Any) -> Any:
    x, y, z = (
        build.add("FunctionNodeTransformDirection", {0: axis, "Transform": matrix})[0]
        for axis in ((1, 0, 0), (0, 1, 0), (0, 0, 1))
    )
    normal = build.add("ShaderNodeVectorMath", {0: x, 1: y}, operation="CROSS_PRODUCT")[0]
    volume = build.add("ShaderNodeVectorMath", {0: normal, 1: z}, operation="DOT_PRODUCT")["Value"]
    return build.math("LESS_THAN", volume, 0.0)


def _turned(build: Builder, curve: Any, to_world: Any) -> Any:
    """With the rod's own normals, where it twists."""
    own = build.attribute(NORMAL, "FLOAT_VECTOR")
    normal = build.add("FunctionNodeTransformDirection", {0: own, "Transform": to_world})[0]
    turned = build.add("GeometryNodeSetCurveNormal", {"Curve": curve})[0]
    set_option(turned.node, "Mode", "FREE")
    build.tree.links.new(normal, turned.node.inputs["Normal"])
    squares: dict[str | int, Any] = {
        "Geometry": curve,
        "Attribute": build.vector("DOT_PRODUCT", own, own),
    }
    twists = build.add("GeometryNodeAttributeStatistic", squares)["Max"]
    return build.switch(twists, curve, turned, "GEOMETRY")


def _shares(build: Builder) -> Any:
    """Of the radius. A group that is missing leaves it whole."""
    painted = build.add("GeometryNodeInputNamedAttribute", name=_GROUP, data_type="FLOAT")
    thinnest = build.math("MAXIMUM", painted["Attribute"], THINNEST)
    return build.switch(painted["Exists"], 1.0, thinnest, "FLOAT")


def _mapped(build: Builder, tube: Any) -> Any:
    """U runs around it, and V along it in metres."""
    around = build.attribute(_AROUND)
    middle = build.add("GeometryNodeFieldOnDomain", {0: around}, domain="FACE")[0]
    is_past_the_seam = build.math("LESS_THAN", around, build.math("SUBTRACT", middle, 0.25))
    uv: dict[str | int, Any] = {
        "X": build.math("ADD", around, is_past_the_seam),
        "Y": build.attribute(_ALONG),
    }
    return build.store(tube, "UVMap", build.add("ShaderNodeCombineXYZ", uv)[0], "FLOAT2", "CORNER")


def _swept(build: Builder, line: Any, radius: Any, to_world: Any) -> Any:
    curve, shares = build.add("GeometryNodeMeshToCurve", {"Mesh": line})[0], _shares(build)
    places = build.add("GeometryNodeSplineParameter")
    curve = build.store(_turned(build, curve, to_world), _ALONG, places["Length"], "FLOAT", "POINT")
    curve = build.add("GeometryNodeSetCurveRadius", {"Curve": curve, "Radius": shares})[0]
    ring = build.add("GeometryNodeCurvePrimitiveCircle", {"Resolution": _SIDES, "Radius": radius})
    profile = build.store(ring["Curve"], _AROUND, places["Factor"], "FLOAT", "POINT")
    tube = build.add("GeometryNodeCurveToMesh", {"Curve": curve, "Profile Curve": profile})[0]
    if scale := tube.node.inputs.get("Scale"):  # From 4.5 it no longer reads the radius by itself.
        build.tree.links.new(shares, scale)
    size: dict[str | int, Any] = {"Segments": _SIDES, "Rings": _SIDES // 2, "Radius": radius}
    ball = build.add("GeometryNodeMeshUVSphere", size)["Mesh"]
    neighbours = build.add("GeometryNodeInputMeshVertexNeighbors")["Vertex Count"]
    is_end = build.math("LESS_THAN", neighbours, 1.5)
    ends: dict[str | int, Any] = {
        "Points": line,
        "Selection": is_end,
        "Instance": ball,
        "Scale": shares,
    }
    caps = build.add("GeometryNodeInstanceOnPoints", ends)[0]
    joined = build.add("GeometryNodeJoinGeometry", {0: caps})[0]
    build.tree.links.new(_mapped(build, tube), joined.node.inputs[0])
    return build.add("GeometryNodeRealizeInstances", {0: joined})[0]


def _new_tree() -> Any:
    """The tube is swept in world space, so that no scale of the object flattens it."""
    build = Builder(empty_tree(".Pliant tube"))
    build.tree[TUBE_MARK] = True
    itself = build.add("GeometryNodeSelfObject")[0]
    to_world = build.add("GeometryNodeObjectInfo", {"Object": itself})["Transform"]
    radius = build.add("ShaderNodeValue", name=_RADIUS, label=_RADIUS)[0]
    mesh = _swept(
        build, _transformed(build, build.add("NodeGroupInput")[0], to_world), radius, to_world
    )
    mesh = _transformed(build, mesh, build.add("FunctionNodeInvertMatrix", {0: to_world})[0])
    mesh = build.add("GeometryNodeFlipFaces", {0: mesh, 1: _is_mirror(build, to_world)})[0]
    mesh = build.add("GeometryNodeSetShadeSmooth", {0: mesh})[0]
    mesh = build.add("GeometryNodeSetMaterial", {0: mesh}, name=_MATERIAL)[0]
    build.add("NodeGroupOutput", {0: mesh})
    return build.tree


def of(obj: Any) -> Any:
    """The object's tube modifier, or None."""
    trees = ((each, each.node_group) for each in obj.modifiers if each.type == "NODES")
    return next((each for each, tree in trees if tree and TUBE_MARK in tree), None)


def add(obj: Any) -> None:
    if not of(obj):
        modifier = obj.modifiers.new("Pliant Tube", "NODES")
        modifier.show_group_selector = False
        modifier.node_group = _new_tree()
    refresh(obj)


def refresh(obj: Any) -> None:
    """Copies the rod's radius and material into its tree, where they need no extension."""
    if obj.library or obj.override_library or not (modifier := of(obj)):
        return
    tree = modifier.node_group
    if tree.users > 1 or not all(name in tree.nodes for name in (_RADIUS, _MATERIAL, _GROUP)):
        tree = modifier.node_group = _new_tree()
    set_value(tree, _RADIUS, obj.pliant.radius)
    material = obj.material_slots[0].material if obj.material_slots else None
    for socket, value in (
        (tree.nodes[_MATERIAL].inputs["Material"], material),
        (tree.nodes[_GROUP].inputs["Name"], obj.pliant.radius_group),
    ):
        if socket.default_value != value:
            socket.default_value = value


def remove(obj: Any) -> None:
    if modifier := of(obj):
        tree = modifier.node_group
        obj.modifiers.remove(modifier)
        if not tree.users:
            bpy.data.node_groups.remove(tree)


def _stand_like(rod: Any, source: Any) -> None:
    """In its place, and under its parent."""
    if not source.parent:
        rod.matrix_world = source.matrix_world
        return
    # Setting the parent resets the rest.
    for name in ("parent", "parent_type", "parent_bone", "parent_vertices"):
        setattr(rod, name, getattr(source, name))
    rod.matrix_parent_inverse, rod.matrix_basis = source.matrix_parent_inverse, source.matrix_basis
    if source.constraints:
        rod.matrix_world = source.matrix_world


def rod_from_curve(source: Any) -> Any:
    """A new object beside the curve, on its centreline at its own resolution."""
    mesh = centreline(source)
    mesh.materials.clear()
    if source.active_material:
        mesh.materials.append(source.active_material)
    rod = bpy.data.objects.new(f"{source.name} Rod", mesh)
    mesh.name = rod.name
    _stand_like(rod, source)
    for collection in source.users_collection:
        collection.objects.link(rod)
    rod.pliant.kind = "ROD"
    if source.data.bevel_depth:
        rod.pliant.radius = source.data.bevel_depth * source.matrix_world.median_scale
    add(rod)
    return rod
