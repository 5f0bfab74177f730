"""What each kind of modifier does to a mesh, as far as that decides where Pliant's belongs."""

from typing import Any

from ..compat import every_curve
from ..geometry.weight_names import acting_nodes
from .node_tree import TORN

MARK, TUBE_MARK = "pliant_helper", "pliant_tube"
# These pose a mesh, so they lead a rigged body wherever they stand.
POSING = {"ARMATURE", "CAST", "CURVE", "HOOK", "LATTICE", "SIMPLE_DEFORM", "WARP", "WAVE"}
# So do these, unless they were fitted to what a modifier above them has made of the mesh.
FITTED = {"LAPLACIANDEFORM", "MESH_CACHE", "MESH_DEFORM", "MESH_SEQUENCE_CACHE", "SURFACE_DEFORM"}
# All that keep its vertices. Low in the stack, the rest of them only add detail.
KEEPING = POSING | FITTED | {
    "CORRECTIVE_SMOOTH", "DISPLACE", "LAPLACIANSMOOTH", "SHRINKWRAP", "SMOOTH",
    "VERTEX_WEIGHT_EDIT", "VERTEX_WEIGHT_MIX", "VERTEX_WEIGHT_PROXIMITY",
}  # fmt: skip
# Below Pliant's, these show whole parts that nothing holds up.
COPYING = {"ARRAY", "MIRROR", "SCREW"}
_MOVING = FITTED | {"ARMATURE", "HOOK", "WARP", "WAVE"}
# They leave the surface where it is.
_LOOKS = {
    "DATA_TRANSFER", "EDGE_SPLIT", "NORMAL_EDIT", "TRIANGULATE", "UV_PROJECT", "UV_WARP",
    "WEIGHTED_NORMAL",
}  # fmt: skip
# They act on the result: Blender's own physics, and what takes a mesh apart over time.
_AFTERWARDS = {
    "BUILD", "CLOTH", "COLLISION", "DYNAMIC_PAINT", "EXPLODE", "FLUID", "OCEAN",
    "PARTICLE_INSTANCE", "PARTICLE_SYSTEM",
}  # fmt: skip
_THICKENING = {"SKIN", "SOLIDIFY", "WIREFRAME"}
_INSTANCING_NODES = {
    "GeometryNodeCollectionInfo", "GeometryNodeGeometryToInstance", "GeometryNodeInstanceOnPoints",
    "GeometryNodeStringToCurves",
}  # fmt: skip
# What these give may differ from frame to frame, with nothing keyed in their tree.
_TIMED_NODES = {
    "GeometryNodeInputSceneTime", "GeometryNodeSimulationOutput", "GeometryNodeBake",
    "GeometryNodeObjectInfo", "GeometryNodeCollectionInfo", "GeometryNodeCameraInfo",
    "GeometryNodeBoneInfo",
}  # fmt: skip
_FEWEST_FACES = 16  # A cloth with no more is too coarse to drape, and needs its subdivision.


def is_ours(modifier: Any) -> bool:
    return modifier.type == "NODES" and MARK in (modifier.node_group or ())


def makes_instances(modifier: Any) -> bool:
    """Whether its nodes make instances, and leave them so."""
    nodes = [*acting_nodes(getattr(modifier, "node_group", None))]
    kinds = {node.bl_idname for node in nodes}
    switches = (node.inputs["As Instance"] for node in nodes if node.type == "OBJECT_INFO")
    makes = bool(kinds & _INSTANCING_NODES) or any(each.default_value for each in switches)
    return makes and "GeometryNodeRealizeInstances" not in kinds


def _reads_result(tree: Any) -> bool:
    sockets = (socket for node in acting_nodes(tree) for socket in node.inputs)
    return TUBE_MARK in tree or any(s.type == "STRING" and s.default_value == TORN for s in sockets)


def thickens(obj: Any, modifier: Any) -> bool:
    """A cloth's Thickness and a rod's Radius stand for such a modifier."""
    return obj.pliant.kind in ("CLOTH", "ROD") and modifier.type in _THICKENING


def is_display(obj: Any, modifier: Any) -> bool:
    """Whether it must come after the simulation, and so must all below it."""
    if modifier.use_pin_to_last or modifier.type in _AFTERWARDS:
        return True
    if tree := getattr(modifier, "node_group", None):
        return _reads_result(tree) or makes_instances(modifier)
    return thickens(obj, modifier)


def shapes(obj: Any, modifier: Any) -> bool:
    """Whether what it gives is worth simulating for its own sake."""
    if not modifier.show_viewport or modifier.type in _LOOKS:
        return False
    if modifier.type == "SUBSURF" and obj.pliant.kind in ("CLOTH", "ROD"):
        return modifier.subdivision_type == "SIMPLE" or 0 < len(obj.data.polygons) <= _FEWEST_FACES
    return True


def _is_animated(block: Any) -> bool:
    return bool(every_curve(block) or every_curve(getattr(block, "shape_keys", None)))


def is_keyed(modifier: Any) -> bool:
    path = modifier.path_from_id()
    return any(curve.data_path.startswith(path) for curve in every_curve(modifier.id_data))


def moves(modifier: Any) -> bool:
    """Whether it animates the mesh, where others give it a shape."""
    if modifier.type in _MOVING or modifier.type not in KEEPING:
        return modifier.type in _MOVING
    if is_keyed(modifier):
        return True
    guides = (getattr(modifier, name, None) for name in ("object", "origin", "target"))
    return any(_is_animated(guide) or _is_animated(guide.data) for guide in guides if guide)


def nodes_may_vary(modifier: Any) -> bool:
    """Whether its Geometry Nodes may give something else on another frame."""
    nodes, stack = [*acting_nodes(modifier.node_group)], modifier.id_data.modifiers
    trees = {modifier.node_group, *(node.id_data for node in nodes)}
    if is_keyed(modifier) or any(map(every_curve, (*trees, modifier.id_data.data.shape_keys))):
        return True
    before = (each for each in stack[: stack.find(modifier.name)] if each.show_viewport)
    return any(node.bl_idname in _TIMED_NODES for node in nodes) or any(
        moves(each) or is_keyed(each) for each in before
    )


def follows_target(modifier: Any) -> bool:
    """Whether it goes by an object that a parent or a constraint may carry about."""
    target = getattr(modifier, "target", None)
    return bool(target and (target.parent or target.constraints))


def differs_in_renders(modifier: Any) -> bool:
    """Whether a render gets other vertices from it than the viewport does."""
    if modifier.type in KEEPING:
        return False
    if modifier.show_viewport != modifier.show_render:
        return True
    pairs = (("levels", "render_levels"), ("steps", "render_steps"))
    return modifier.show_viewport and any(
        getattr(modifier, seen) != getattr(modifier, rendered)
        for seen, rendered in pairs
        if hasattr(modifier, rendered)
    )
