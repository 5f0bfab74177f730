"""Shows a rod as a round-capped tube. It is a display modifier: only the centreline simulates."""

from typing import Any

import bpy

from ..geometry.curves import centreline
from .modifier_kinds import TUBE_MARK
from .node_tree import Builder, empty_tree, set_value

_RADIUS, _MATERIAL = "Radius", "Material"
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


def _swept(build: Builder, line: Any, radius: Any) -> Any:
    curve = build.add("GeometryNodeMeshToCurve", {"Mesh": line})[0]
    ring = build.add("GeometryNodeCurvePrimitiveCircle", {"Resolution": _SIDES, "Radius": radius})
    tube = build.add("GeometryNodeCurveToMesh", {"Curve": curve, "Profile Curve": ring["Curve"]})
    size: dict[str | int, Any] = {"Segments": _SIDES, "Rings": _SIDES // 2, "Radius": radius}
    ball = build.add("GeometryNodeMeshUVSphere", size)["Mesh"]
    neighbours = build.add("GeometryNodeInputMeshVertexNeighbors")["Vertex Count"]
    is_end = build.math("LESS_THAN", neighbours, 1.5)
    ends: dict[str | int, Any] = {"Points": line, "Selection": is_end, "Instance": ball}
    caps = build.add("GeometryNodeInstanceOnPoints", ends)[0]
    joined = build.add("GeometryNodeJoinGeometry", {0: caps})[0]
    build.tree.links.new(tube[0], joined.node.inputs[0])
    return build.add("GeometryNodeRealizeInstances", {0: joined})[0]


def _new_tree() -> Any:
    """The tube is swept in world space, so that no scale of the object flattens it."""
    build = Builder(empty_tree(".Pliant tube"))
    build.tree[TUBE_MARK] = True
    itself = build.add("GeometryNodeSelfObject")[0]
    to_world = build.add("GeometryNodeObjectInfo", {"Object": itself})["Transform"]
    radius = build.add("ShaderNodeValue", name=_RADIUS, label=_RADIUS)[0]
    mesh = _swept(build, _transformed(build, build.add("NodeGroupInput")[0], to_world), radius)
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
    if tree.users > 1 or _RADIUS not in tree.nodes or _MATERIAL not in tree.nodes:
        tree = modifier.node_group = _new_tree()
    set_value(tree, _RADIUS, obj.pliant.radius)
    socket = tree.nodes[_MATERIAL].inputs["Material"]
    material = obj.material_slots[0].material if obj.material_slots else None
    if socket.default_value != material:
        socket.default_value = material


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
