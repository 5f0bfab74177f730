"""Plays a baked body with nothing but Blender: a Mesh Cache modifier moves its rig's nodes."""

from __future__ import annotations

from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

from ..geometry import meshes, shapes
from . import (
    bake_folders,
    diagonals,
    helper_objects,
    modifier_stack,
    node_tree,
    parting,
    render_detail,
    vertex_source,
)
from .helper_objects import Rig

if TYPE_CHECKING:
    from pliant import Bake

_MESH_CACHE = {
    "cache_format": "PC2",
    "time_mode": "FRAME",
    "play_mode": "SCENE",
    "frame_scale": 1.0,
    "interpolation": "LINEAR",
    "deform_mode": "OVERWRITE",
    "factor": 1.0,
    "forward_axis": "POS_Y",
    "up_axis": "POS_Z",
    "vertex_group": "",
    "show_viewport": True,
    "show_render": True,
}
_NODE_OPTIONS = ("bl_idname", "mute", "operation", "data_type", "domain", "transform_space",
                 "input_type", "component", "clamp", "use_clamp")  # fmt: skip


def _transform(bake: Bake, name: str, metres: float) -> Any:
    """The file holds metres from the body's own origin."""
    matrix = np.diag([1 / metres] * 3 + [1.0])
    matrix[:3, 3] = bake.origin(name) / metres
    return matrix.astype(np.float32)


def _can_tear(obj: Any, bake: Bake, name: str) -> bool:
    return obj.pliant.kind == "CLOTH" and bake.can_fail(name)


def connect(rig: Rig, bake: Bake, name: str, metres: float) -> None:
    """Gives the rig new helpers, which play one body of a bake."""
    rig.renew()
    tearing = bake.triangles(name) if _can_tear(rig.obj, bake, name) else None
    rig.bind(bake.embedding(name), tearing, bake.sideways(name))
    rig.show_nodes((bake.nodes(name, bake.frames.start) - bake.origin(name)).astype(np.float32))
    rig.show_torn_frames(bake.torn_frames(name) if bake.can_fail(name) else None)
    helper, matrix = rig.helper(node_tree.NODES), _transform(bake, name, metres)
    helper.location, helper.scale = matrix[:3, 3], np.diag(matrix)[:3]
    modifier = helper.modifiers.new("Pliant Bake", "MESH_CACHE")
    for setting, value in _MESH_CACHE.items():
        setattr(modifier, setting, value)
    modifier.frame_start = bake.frames.start
    modifier.filepath = bake_folders.stored(bake.nodes_file(name))
    rig.modifier.node_group[helper_objects.BAKED] = True


def keep_diagonals(rig: Rig, bake: Bake, name: str) -> None:
    """For a body that has been connected. Under a subdivision, neither diagonal is drawn."""
    if any(each.type == "SUBSURF" and each.show_render for each in modifier_stack.below(rig.obj)):
        return
    can_tear = _can_tear(rig.obj, bake, name)
    if columns := diagonals.folding(shapes.of(rig.obj), bake, name, can_tear=can_tear):
        for attribute, column in columns.items():
            rig.store(attribute, column)
        diagonals.add_to(rig.modifier.node_group)


def mesh_cache(obj: Any) -> Any:
    """The modifier that plays an object's bake, or None."""
    rig = Rig.of(obj) if obj else None
    helper = rig.helper(node_tree.NODES) if rig else None
    return next((m for m in helper.modifiers if m.type == "MESH_CACHE"), None) if helper else None


def file_of(modifier: Any) -> Path:
    return bake_folders.resolved(modifier.filepath, modifier.id_data)


def problem(obj: Any, first: int) -> str | None:
    """What is amiss with a body's playback, as far as shows without reading the bake."""
    if not (rig := Rig.of(obj)) or not rig.is_baked:
        return "its Pliant modifier is missing or does not play the bake"
    if not rig.is_whole:
        return "its playback helpers or node tree are incomplete"
    if amiss := modifier_stack.misplaced(obj, rig.modifier):
        return f"its {amiss}"
    if not (rig.modifier.show_viewport and rig.modifier.show_render):
        return f'its modifier "{rig.modifier.name}" is turned off in the viewport or in renders'
    helper, modifier = rig.helper(node_tree.NODES), mesh_cache(obj)
    if not modifier or len(helper.modifiers) != 1 or rig.helper(node_tree.BINDING).modifiers:
        return "its playback helpers must have one Mesh Cache modifier and no other"
    for setting, value in (_MESH_CACHE | {"frame_start": first}).items():
        if getattr(modifier, setting) != value:
            return f"{setting} of its Mesh Cache modifier has changed"
    if any(modifier.flip_axis):
        return "flip_axis of its Mesh Cache modifier has changed"
    if helper.parent or helper.constraints or helper.animation_data:
        return "its playback helper has a parent, a constraint or animation"
    if not file_of(modifier).is_file():
        return f"the file of its Mesh Cache modifier is missing ({file_of(modifier)})"
    return None


def _source(socket: Any, known: dict[Any, int]) -> Any:
    """All that feeds an input. Names, places and unconnected nodes do not count."""
    if not socket.is_linked:
        value = getattr(socket, "default_value", None)
        if isinstance(value, bpy.types.ID):
            return "data"
        return value if isinstance(value, str | float | int | None) else tuple(value)
    link = socket.links[0]
    node = link.from_node
    if node.name == node_tree.VIEW and node.inputs:  # In a render it only colours the mesh.
        return _source(node.inputs[0], known)
    if node not in known:
        known[node] = 0  # Ends a cycle of links.
        options = [getattr(node, option, None) for option in _NODE_OPTIONS]
        value = node.outputs[0].default_value if node.type == "VALUE" else None
        inputs = [(each.name, _source(each, known)) for each in node.inputs if each.enabled]
        known[node] = hash((*options, value, *inputs))
    return known[node], link.from_socket.name, link.is_muted


def _structure(tree: Any) -> list[Any]:
    return [_source(node.inputs[0], {}) for node in tree.nodes if node.type == "GROUP_OUTPUT"]


@cache
def _sound_structure(
    can_fail: bool, can_tear: bool, keeps_diagonals: bool, rides: bool, width: int, twists: bool
) -> list[Any]:
    stand_in = bpy.data.objects.new("Pliant stand-in", None)
    tree = node_tree.new_tree(stand_in, stand_in)
    try:
        vertex_source.use_sums(tree, width)
        node_tree.set_width(tree, width)
        node_tree.set_normals(tree, twists)
        node_tree.set_value(tree, node_tree.PLAYING, 1)
        node_tree.set_failure(tree, can_fail)
        parting.set_parting(tree, can_tear)
        render_detail.set_riding(tree, rides)
        if keeps_diagonals:
            diagonals.add_to(tree)
        return _structure(tree)
    finally:
        bpy.data.batch_remove([tree, stand_in])


def _is_bound(rig: Rig, bake: Bake, name: str) -> bool:
    mesh, embedding = rig.helper(node_tree.BINDING).data, bake.embedding(name)
    if _can_tear(rig.obj, bake, name):
        embedding = embedding[parting.rows(shapes.of(rig.obj), bake.triangles(name))]
    columns = node_tree.columns(embedding)
    if sideways := bake.sideways(name):
        columns |= node_tree.columns(sideways, node_tree.NORMAL)
    if bake.can_fail(name):
        frames = node_tree.stored_frames(bake.torn_frames(name))
        columns[node_tree.TORN_FRAME] = np.resize(frames, len(embedding))
    for attribute, column in zip(map(mesh.attributes.get, columns), columns.values(), strict=True):
        if not attribute or attribute.data_type not in ("INT", "FLOAT"):
            return False
        stored = meshes.read(attribute.data, "value", column.dtype.type, 1)[:, 0]
        if not np.array_equal(stored, column):
            return False
    return True


def mismatch(obj: Any, bake: Bake, name: str, metres: float) -> str | None:
    """Whether playback that has no `problem` shows something other than this body of the bake."""
    rig = Rig.of(obj)
    assert rig
    tree, helper = rig.modifier.node_group, rig.helper(node_tree.NODES)
    if not file_of(mesh_cache(obj)).samefile(bake.nodes_file(name)):
        return "its Mesh Cache modifier plays another file"
    if tree.animation_data or _structure(tree) != _sound_structure(
        bake.can_fail(name),
        _can_tear(obj, bake, name),
        diagonals.is_in(tree),
        render_detail.is_in(tree),
        bake.embedding(name).nodes.shape[1],
        bake.sideways(name) is not None,
    ):
        return "the node tree of its Pliant modifier has been edited"
    if not np.allclose(helper.matrix_basis, _transform(bake, name, metres), 1e-6, 0):
        return "its playback helper has been moved, turned or scaled"
    if len(helper.data.vertices) != bake.node_count(name):
        return "the mesh of its playback helper has been edited"
    if not _is_bound(rig, bake, name):
        return "the mesh of its binding helper has been edited"
    return None
