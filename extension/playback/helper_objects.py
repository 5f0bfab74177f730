"""What Pliant adds to a body: a modifier, its node tree, and two helper objects.

One helper's vertices are the cage's nodes in world space; the other's attributes bind the mesh to
them. They are in no scene, so they cannot be seen, selected or exported. Live writes to the first
helper, and may append the mesh's vertices (see `vertex_source`). In a baked rig a Mesh Cache
modifier moves it, and Live leaves it alone.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TYPE_CHECKING, Any

import bpy
import numpy as np

from pliant import InputError
from pliant.arrays import Array

from ..geometry import shapes
from ..props import features
from . import modifier_kinds, modifier_stack, node_tree, parting, render_detail, vertex_source

if TYPE_CHECKING:
    from pliant.geometry.embedding import Embedding

BAKED = "pliant_baked"


def is_helper(block: Any) -> bool:
    return block is not None and modifier_stack.MARK in block


def _modifiers(obj: Any) -> list[Any]:
    return [each for each in obj.modifiers if modifier_kinds.is_ours(each)]


def is_own(obj: Any, modifier: Any) -> bool:
    """Whether this file can move or delete it. An override can, if it added it."""
    return not obj.library and not (obj.override_library and modifier.is_override_data)


def _resized(mesh: Any, count: int) -> Any:
    if len(mesh.vertices) != count:
        mesh.clear_geometry()
        mesh.vertices.add(count)
    return mesh


def _write(attribute: Any, field: str, values: Array) -> None:
    if not attribute.id_data.library:
        attribute.data.foreach_set(field, values.ravel())
        return
    # On a linked body's helper `foreach_set` does nothing, and says nothing.
    for entry, value in zip(attribute.data, values.tolist(), strict=True):
        setattr(entry, field, value)


def _place(mesh: Any, points: Array) -> None:
    _write(mesh.attributes["position"], "vector", points)
    mesh.update()


def _with_vertices(nodes: Array, embedding: Embedding) -> Array:
    return np.concatenate([nodes, embedding.apply(nodes)], dtype=np.float32)


def _new_helpers() -> Any:
    helpers = []
    for role in ("nodes", "binding"):
        name = f".Pliant {role}"
        helpers.append(bpy.data.objects.new(name, bpy.data.meshes.new(name)))
    tree = node_tree.new_tree(*helpers)
    for block in (tree, *helpers, *(helper.data for helper in helpers)):
        block[modifier_stack.MARK] = True
    return tree


def _helper(nodes: Any, name: str) -> Any:
    node = nodes.get(name)
    return node.inputs["Object"].default_value if node else None


def _whole_helper(tree: Any) -> Any:
    """The helper that holds the cage's nodes, or None if the tree lacks anything."""
    nodes = tree.nodes
    has_values = node_tree.PLAYING in nodes and node_tree.FLOOR in nodes
    is_whole = has_values and _helper(nodes, node_tree.BINDING)
    return _helper(nodes, node_tree.NODES) if is_whole else None


@dataclass(frozen=True)
class Rig:
    """It holds Blender data, so it must not outlive a handler's or an operator's call."""

    obj: Any
    modifier: Any

    @staticmethod
    def of(obj: Any) -> Rig | None:
        found = _modifiers(obj) if obj.type == "MESH" else []
        return Rig(obj, found[0]) if found else None

    def helper(self, name: str) -> Any:
        return _helper(self.modifier.node_group.nodes, name)

    def _set(self, name: str, value: float) -> None:
        node_tree.set_value(self.modifier.node_group, name, value)

    @property
    def is_baked(self) -> bool:
        return BAKED in self.modifier.node_group

    @property
    def is_whole(self) -> bool:
        return bool(_whole_helper(self.modifier.node_group))

    @property
    def key(self) -> int:
        """Names the rig across renames and undo."""
        return self.helper(node_tree.NODES).session_uid

    @property
    def nodes(self) -> Any:
        """The mesh whose vertices are the cage's nodes."""
        return self.helper(node_tree.NODES).data

    @property
    def bound_vertices(self) -> int:
        return len(self.helper(node_tree.BINDING).data.vertices)

    @property
    def width(self) -> int:
        return node_tree.width_of(self.helper(node_tree.BINDING).data)

    @property
    def fits_its_mesh(self) -> bool:
        """Whether it is bound to as many vertices as the mesh has now, or to none yet."""
        shape, can_part = shapes.of(self.obj), node_tree.PARTING in self.modifier.node_group.nodes
        return self.bound_vertices in (0, shape.vertex_count + can_part * shape.corner_count)

    def bind(
        self, embedding: Embedding, tearing: Array | None = None, normals: Embedding | None = None
    ) -> None:
        """`tearing` has the shown triangles of a cloth that can tear."""
        shape, tree = shapes.of(self.obj), self.modifier.node_group
        if self.width != embedding.nodes.shape[1]:
            vertex_source.drop_sums(tree, self.width)
            self.helper(node_tree.BINDING).data.clear_geometry()
        node_tree.set_width(tree, embedding.nodes.shape[1])
        node_tree.set_normals(tree, normals is not None)
        if tearing is not None:
            vertex_source.use_sums(tree)
        parting.set_parting(tree, tearing is not None)
        if tearing is not None:
            embedding = embedding[parting.rows(shape, tearing)]
        mesh = _resized(self.helper(node_tree.BINDING).data, len(embedding))
        if not mesh.library:
            self._bind_surface(mesh, shape)
        columns = node_tree.columns(embedding)
        columns |= node_tree.columns(normals, node_tree.NORMAL) if normals else {}
        for name, column in columns.items():
            kind = "INT" if column.dtype == np.int32 else "FLOAT"
            attribute = mesh.attributes.get(name) or mesh.attributes.new(name, kind, "POINT")
            _write(attribute, "value", column)
        mesh.update()

    def _bind_surface(self, binding: Any, shape: shapes.Shape) -> None:
        """Only modifiers can give a render other vertices than the viewport has."""
        count = len(binding.vertices)
        rides = False
        if isinstance(shape, shapes.Remade) and shape.corner_count and shape.vertex_count <= count:
            render_detail.store_surface(binding, count, shape.vertices, shape.triangles)
            rides = True
        render_detail.set_riding(self.modifier.node_group, rides)

    def show_nodes(self, nodes: Array, embedding: Embedding | None = None) -> None:
        """`nodes` are float32, in world space and Blender units. Live gives its embedding too."""
        tree, width = self.modifier.node_group, self.width
        if embedding is not None and vertex_source.suits_ready_made(tree, len(embedding), width):
            vertex_source.use_ready_made(tree, len(nodes), len(embedding), width)
        else:
            vertex_source.use_sums(tree, width)
        if embedding is not None and vertex_source.first_row(tree) is not None:
            nodes = _with_vertices(nodes, embedding)
        _place(_resized(self.nodes, len(nodes)), nodes)
        self._set(node_tree.PLAYING, 1)
        self._set(node_tree.FLOOR, node_tree.NO_FLOOR)

    def move_nodes(self, nodes: Array, embedding: Embedding) -> None:
        """Quicker than `show_nodes`, for a rig that already shows these at another time."""
        mesh = self.nodes
        count = len(mesh.vertices)
        if count == len(nodes) + len(embedding):
            _place(mesh, _with_vertices(nodes, embedding))
        elif count == len(nodes):
            _place(mesh, nodes)
        else:
            self.show_nodes(nodes, embedding)

    def show_torn_frames(self, frames: Array | None) -> None:
        """By vertex, the frame from which it shows as torn. None for a body that cannot fail."""
        node_tree.set_failure(self.modifier.node_group, frames is not None)
        if frames is None:
            return
        self.store(node_tree.TORN_FRAME, node_tree.stored_frames(frames))

    def store(self, name: str, column: Array) -> None:
        """In the binding, a float32 for each vertex. The rows of face corners are never read."""
        mesh = self.helper(node_tree.BINDING).data
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name, "FLOAT", "POINT")
        _write(attribute, "value", np.resize(column, len(mesh.vertices)))
        mesh.update()

    def store_rest_normals(self, normals: Array) -> None:
        """Those that a rod shows while it does not play, given with the object's scale applied."""
        mesh, name = self.helper(node_tree.BINDING).data, node_tree.NORMAL
        attribute = mesh.attributes.get(name) or mesh.attributes.new(name, "FLOAT_VECTOR", "POINT")
        sizes = np.linalg.norm(np.array(self.obj.matrix_world)[:3, :3], axis=0)
        _write(attribute, "vector", (normals / sizes).astype(np.float32))
        mesh.update()

    def show_torn(self, torn: Array | None) -> None:
        """Whatever the scene's frame, since Live may be showing another."""
        self.show_torn_frames(None if torn is None else np.where(torn, -np.inf, np.inf))

    def show_rest(self, floor: float | None = None) -> None:
        """The mesh as modelled, raised if it reaches below the world height `floor`."""
        self._set(node_tree.PLAYING, 0)
        self._set(node_tree.FLOOR, node_tree.NO_FLOOR if floor is None else floor)

    def arrange(self) -> None:
        """Moves the modifier if the body follows its animation, or has just ceased to."""
        obj = self.obj
        is_due = obj.pliant.stack_order or features.is_rigged(obj)
        if is_due and is_own(obj, self.modifier):
            modifier_stack.arrange(obj, self.modifier)

    def renew(self) -> None:
        """Gives the body helpers of its own, not yet bound."""
        self.modifier.node_group = _new_helpers()


@dataclass(frozen=True, slots=True)
class LiveRig(Rig):
    """A whole one whose helper was looked up once, so that it must not outlive a renewal."""

    key: int
    nodes: Any


def _live_rig(obj: Any) -> LiveRig | None:
    """`Rig.of`, `is_baked` and `is_whole` in one pass, since each frame asks of each object."""
    for modifier in obj.modifiers.values() if obj.type == "MESH" else ():
        if modifier.type == "NODES" and is_helper(tree := modifier.node_group):
            helper = BAKED not in tree and _whole_helper(tree)
            return LiveRig(obj, modifier, helper.session_uid, helper.data) if helper else None
    return None


def _trees() -> list[Any]:
    return [tree for tree in bpy.data.node_groups if is_helper(tree)]


def every_rig(objects: Any) -> list[Rig]:
    return [rig for obj in objects if (rig := Rig.of(obj))]


def rigs_in(objects: Any) -> list[Rig]:
    """Those that Live looks after, in the order of their objects' names."""
    if not any(BAKED not in tree and is_helper(tree) for tree in bpy.data.node_groups):
        return []
    return sorted(filter(None, map(_live_rig, objects)), key=lambda rig: rig.obj.name)


def check_attachable(obj: Any) -> None:
    if obj.library:
        raise InputError(f'body "{obj.name}": it is linked. Press Prepare to override it.')
    # Blender keeps it ahead of any Geometry Nodes.
    if first := next((m for m in obj.modifiers if m.type == "SOFT_BODY"), None):
        raise InputError(
            f'body "{obj.name}": the modifier "{first.name}" must come first, where it would '
            "simulate the mesh a second time. Apply or remove it."
        )


def append(obj: Any) -> Rig:
    """A new rig, whose modifier is the last."""
    stack = obj.modifiers
    active, rig = stack.active, Rig(obj, stack.new("Pliant", "NODES"))
    rig.modifier.show_in_editmode = False
    rig.modifier.show_group_selector = False
    rig.renew()
    stack.active = active or rig.modifier
    return rig


def attach(obj: Any) -> Rig:
    """The object's rig, made or mended if need be, and in its place in the stack."""
    check_attachable(obj)
    if (rig := Rig.of(obj)) is None:
        rig = append(obj)
        obj.pliant.property_unset("stack_order")
        modifier_stack.place(obj, rig.modifier)
    elif not rig.is_whole:
        rig.renew()
    rig.arrange()
    return rig


def detach(obj: Any) -> None:
    modifier_stack.restore(obj)
    shapes.note(obj, None)
    for modifier in _modifiers(obj):
        obj.modifiers.remove(modifier)


def separate_copies() -> None:
    """A duplicate or a library override starts out with its original's helpers.

    A linked body keeps them, or else the one that was baked, or else the older one. A linked bake
    is never written to, so it passes to one override.
    """
    trees = _trees()
    held = [helper.data for tree in trees if (helper := _helper(tree.nodes, node_tree.NODES))]
    if all(tree.users <= 1 for tree in trees) and len(set(held)) == len(held):
        return
    records = (scene.pliant.bake for scene in bpy.data.scenes)
    owners = {member.object: record for record in records for member in record.members}
    whole = [rig for rig in every_rig(bpy.data.objects) if rig.is_whole]
    taken = {rig.nodes for rig in whole if rig.obj.library and not rig.is_baked}
    own = (rig for rig in whole if not rig.obj.library)
    for rig in sorted(own, key=lambda rig: (rig.obj not in owners, rig.obj.session_uid)):
        if rig.nodes in taken:
            rig.renew()
            if rig.obj in owners:  # Its whole scene was copied.
                owners[rig.obj].members.clear()
        taken.add(rig.nodes)


def purge() -> None:
    """Deletes the helpers of bodies that are gone. Each kind frees the next."""
    data = bpy.data
    shapes.keep_only(data.objects)
    for blocks in (data.node_groups, data.node_groups, data.objects, data.meshes, data.materials):
        if unused := [block for block in blocks if not block.users and is_helper(block)]:
            bpy.data.batch_remove(unused)
