"""Whether an object's own surface is certain to be the same on every frame."""

from typing import Any

import bpy

from ..compat import every_curve

# They depend on neither time nor another object, unless one of their options points to it.
_MODIFIERS = {
    "ARRAY", "BEVEL", "CAST", "DECIMATE", "DISPLACE", "EDGE_SPLIT", "MIRROR", "MULTIRES", "NODES",
    "REMESH", "SCREW", "SIMPLE_DEFORM", "SKIN", "SMOOTH", "SOLIDIFY", "SUBSURF", "TRIANGULATE",
    "WEIGHTED_NORMAL", "WELD", "WIREFRAME",
}  # fmt: skip
# Parts of the type names of nodes that bring in time, other objects or files.
_RESTLESS_NODES = ("Time", "Simulation", "Bake", "Object", "Collection", "Camera", "Image",
                   "Import", "Viewport", "Bone")  # fmt: skip


def _is_steady_tree(tree: Any) -> bool:
    return not tree.animation_data and all(
        not any(part in node.bl_idname for part in _RESTLESS_NODES) and _points_to_steady(node)
        for node in tree.nodes
    )


def _is_steady_block(block: Any) -> bool:
    if isinstance(block, bpy.types.NodeTree):
        return _is_steady_tree(block)
    if isinstance(block, bpy.types.Texture):
        source = block.image.source if getattr(block, "image", None) else "FILE"
        return not (block.animation_data or block.use_nodes or source in ("MOVIE", "SEQUENCE"))
    return not isinstance(block, bpy.types.Object | bpy.types.Collection)


def _points_to_steady(struct: Any) -> bool:
    """An add-on's properties shape nothing, and reading a group of them would create it."""
    pointers = (p for p in struct.bl_rna.properties if p.type == "POINTER" and not p.is_runtime)
    return all(_is_steady_block(getattr(struct, each.identifier)) for each in pointers)


def _is_steady_modifier(modifier: Any) -> bool:
    in_world = getattr(modifier, "texture_coords", "") == "GLOBAL"
    in_world |= getattr(modifier, "space", "") == "GLOBAL"
    return modifier.type in _MODIFIERS and not in_world and _points_to_steady(modifier)


def is_steady(obj: Any, modifiers: list[Any] | None = None) -> bool:
    """With these of its modifiers, or with all."""
    data, keys = obj.data, getattr(obj.data, "shape_keys", None)
    if obj.type == "META" or data.animation_data or (keys and keys.animation_data):
        return False
    if obj.parent_type in ("ARMATURE", "LATTICE") or not _points_to_steady(data):
        return False
    if any(curve.data_path.startswith("modifiers[") for curve in every_curve(obj)):
        return False
    stack = obj.modifiers if modifiers is None else modifiers
    return all(_is_steady_modifier(each) for each in stack if each.show_viewport)
