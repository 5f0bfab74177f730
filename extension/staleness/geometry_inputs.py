"""Reads what shapes an object besides its own mesh: curves, node trees and other objects."""

from collections.abc import Iterator
from typing import Any

import bpy
import numpy as np

from pliant.scene.fingerprint import array_digest

from ..compat import node_inputs
from ..export.rna_reader import Reader, animated_in, option_names, own_modifiers
from ..geometry import grooms, meshes
from ..props.sources import VERTEX_INSTANCING

_SHADING = ("texspace_", "use_auto_texspace", "material_index", "use_smooth", "select", "hide")
_INSTANCING = ("instance_type", "instance_collection", "use_instance_vertices_rotation",
               "use_instance_faces_scale", "instance_faces_scale")  # fmt: skip
_POINTS = {"co": 4, "radius": 1, "tilt": 1}  # Each field's width.
_BEZIER_POINTS = {"co": 3, "handle_left": 3, "handle_right": 3, "radius": 1, "tilt": 1}


def _options(reader: Reader, struct: Any, base: Any, animated: set[tuple[str, int]]) -> Any:
    """Those that it has beyond its `base` type's."""
    common = base.bl_rna.properties
    names = [n for n in option_names(struct) if n not in common and not n.startswith(_SHADING)]
    return reader.fields(struct, names, animated)


def _points(points: Any, widths: dict[str, int]) -> str:
    return array_digest(*(meshes.read(points, n, np.float32, width) for n, width in widths.items()))


def data(reader: Reader, obj: Any) -> Iterator[Any]:
    """Of a mesh, curve, text, metaball, lattice or groom."""
    block = obj.data
    if obj.type == "MESH":
        yield from reader.mesh(obj)
    elif grooms.is_groom(obj):
        reader.seen.add(block.session_uid)
        yield grooms.digest(block)
    elif isinstance(block, bpy.types.Curve | bpy.types.MetaBall | bpy.types.Lattice):
        reader.seen.add(block.session_uid)
        animated = animated_in(block)
        yield reader.curves(block), _options(reader, block, bpy.types.ID, animated)
        for part in (*getattr(block, "splines", ()), *getattr(block, "elements", ())):
            yield _options(reader, part, bpy.types.ID, animated)
        if any("points[" in path for path, _ in animated):  # They differ from frame to frame.
            return
        if obj.type == "LATTICE":
            yield _points(block.points, {"co_deform": 3})
        for spline in getattr(block, "splines", ()):
            yield _points(spline.points, _POINTS), _points(spline.bezier_points, _BEZIER_POINTS)


def instancing(reader: Reader, obj: Any) -> Iterator[Any]:
    """What it instances without Geometry Nodes, and how."""
    yield reader.fields(obj, _INSTANCING, animated_in(obj))
    if obj.instance_type in VERTEX_INSTANCING:
        yield [reader.motion(child, shapes=True) for child in obj.children]


def _tree(reader: Reader, tree: Any) -> Iterator[Any]:
    if not tree or tree.session_uid in reader.seen:
        return
    reader.seen.add(tree.session_uid)
    animated = animated_in(tree)
    yield reader.curves(tree)
    yield sorted(
        (k.from_node.name, k.from_socket.identifier, k.to_node.name, k.to_socket.identifier)
        for k in tree.links
        if not k.is_muted
    )
    for node in sorted(tree.nodes, key=lambda node: node.name):
        if node.type == "FRAME":
            continue
        yield node.bl_idname, node.mute, _options(reader, node, bpy.types.Node, animated)
        for socket in (*node.inputs, *(node.outputs if node.type == "VALUE" else ())):
            if hasattr(socket, "default_value"):
                yield reader.fields(socket, ["default_value"], animated)
        yield from _tree(reader, getattr(node, "node_tree", None))


def _input(value: Any) -> Any:
    """Reopening a file turns some switches into integers."""
    if hasattr(value, "__len__") and not isinstance(value, str):
        return [*value]
    return int(value) if isinstance(value, bool) else value


def node_trees(reader: Reader, obj: Any) -> Iterator[Any]:
    """Those of its Geometry Nodes modifiers, and their inputs."""
    animated = {path for path, _ in animated_in(obj)}
    for modifier in own_modifiers(obj):
        if modifier.type != "NODES":
            continue
        yield from _tree(reader, modifier.node_group)
        for path, value in node_inputs(modifier).items():
            if isinstance(value, bpy.types.Object):
                yield reader.motion(value, shapes=True)
            elif not isinstance(value, bpy.types.ID):
                yield None if path in animated else _input(value)
            elif reader.is_thorough:
                yield from reader.block(value)
