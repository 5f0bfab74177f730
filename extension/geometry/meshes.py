"""Reads what the user modelled, and never writes to it."""

from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

import bmesh
import bpy
import numpy as np

from pliant.arrays import Array
from pliant.scene.fingerprint import array_digest

from . import weight_names


def read(items: Any, field: str, dtype: type, width: int = 3) -> Array:
    flat: Array = np.empty(width * len(items), dtype)
    items.foreach_get(field, flat)
    return flat.reshape(-1, width)


def _corners(mesh: Any) -> Array:
    """Blender copies an attribute in bulk, a hundred times faster, but not in Edit Mode."""
    if mesh.is_editmode or not (stored := mesh.attributes.get(".corner_vert")):
        return read(mesh.loops, "vertex_index", np.int32, 1)
    return read(stored.data, "value", np.int32, 1)


def triangle_loops(mesh: Any) -> Array:
    # Only the type that Blender stores is copied in bulk.
    return read(mesh.loop_triangles, "loops", np.uint32)


def triangles(mesh: Any) -> Array:
    return _corners(mesh)[triangle_loops(mesh), 0]


def quad_loops(mesh: Any) -> Array:
    starts = read(mesh.polygons, "loop_start", np.uint32, 1)[:, 0]
    firsts = starts[np.diff(starts, append=len(mesh.loops)) == 4].astype(np.int64)
    return firsts[:, None] + (0, 1, 2, 3)


def quads(mesh: Any) -> Array:
    return _corners(mesh)[quad_loops(mesh), 0]


def is_among(pairs: Array, others: Array) -> Array:
    """By pair of vertices, whether `others` has it, either way round."""
    own, known = (np.sort(each).astype(np.int64) @ (2**31, 1) for each in (pairs, others))
    return np.isin(own, known)


@contextmanager
def _as_last_saved(mesh: Any) -> Iterator[Any]:
    """Edit Mode hides a mesh's attributes. This copy has those that go with its vertices."""
    copy = bmesh.new()
    try:
        copy.from_mesh(mesh)
        yield copy
    finally:
        copy.free()


def attribute(mesh: Any, name: str, domain: str, kind: str) -> Array:
    """A row for each vertex or edge. They are zeros if it has no such attribute."""
    field, width = ("vector", 3) if kind == "FLOAT_VECTOR" else ("value", 1)
    dtype, stored = np.int32 if kind == "INT" else np.float32, mesh.attributes.get(name)
    values = np.zeros((len(mesh.edges if domain == "EDGE" else mesh.vertices), width), dtype)
    if mesh.is_editmode:
        with _as_last_saved(mesh) as copy:
            items = copy.edges if domain == "EDGE" else copy.verts
            if layer := getattr(items.layers, kind.lower()).get(name):
                return np.array([item[layer] for item in items], dtype).reshape(-1, width)
    elif stored and (stored.domain, stored.data_type) == (domain, kind):
        return read(stored.data, field, dtype, width)
    return values


def uvs(mesh: Any) -> Array:
    """By face corner, those of the active map. They are zeros if it has none."""
    active, values = mesh.uv_layers.active, np.zeros((len(mesh.loops), 2), np.float32)
    if active and mesh.is_editmode:
        with _as_last_saved(mesh) as copy:
            if layer := copy.loops.layers.uv.get(active.name):
                corners = [loop[layer].uv for face in copy.faces for loop in face.loops]
                return np.array(corners, np.float32).reshape(-1, 2)
    elif active:
        return read(active.uv, "vector", np.float32, 2)
    return values


def edges(mesh: Any) -> Array:
    return read(mesh.edges, "vertices", np.int32, 2)


def topology(mesh: Any) -> str:
    """A digest of its polygons. Unlike their triangles, they stay the same as the mesh bends."""
    starts = read(mesh.polygons, "loop_start", np.uint32, 1).astype(np.int32)
    return array_digest(_corners(mesh), starts, np.array([len(mesh.vertices)], np.int32))


def shape_key_mix(obj: Any) -> tuple[float, ...]:
    """The time of absolute keys, then each key's value. Without shape keys, nothing."""
    keys = obj.data.shape_keys
    return (keys.eval_time, *(key.value for key in keys.key_blocks)) if keys else ()


def vertices(obj: Any, mix: Sequence[float]) -> Array:
    """In the object's own space, with shape keys and without modifiers."""
    keys = obj.data.shape_keys
    if not keys:
        return read(obj.data.vertices, "co", np.float32)
    if obj.show_only_shape_key:
        shown = obj.active_shape_key
        return read((keys.reference_key if shown.mute else shown).data, "co", np.float32)
    # Blender mixes keys only by adding one, so it is given a copy to add it to.
    mesh = obj.data.copy()
    stand_in = bpy.data.objects.new("Pliant shape", mesh)
    try:
        mesh.shape_keys.eval_time = mix[0]
        for key, value in zip(mesh.shape_keys.key_blocks, mix[1:], strict=False):
            key.value = value
        return read(stand_in.shape_key_add(from_mix=True).data, "co", np.float32)
    finally:
        bpy.data.batch_remove([stand_in, mesh])


def pin_groups(obj: Any) -> list[str]:
    names = [obj.pliant.pin_group, *(entry.name for entry in obj.pliant.more_pin_groups)]
    return [name for name in names if name]


def check_pins(obj: Any, names: Collection[str]) -> None:
    for name in names:
        weight_names.check(obj, name, "pin")


def pin_weights(obj: Any, names: Collection[str]) -> list[tuple[int, float]]:
    """Each vertex's weight in each of the named groups or attributes, before any modifier."""
    check_pins(obj, names)
    wanted = {obj.vertex_groups[name].index for name in names if name in obj.vertex_groups}
    rows = memberships(obj.data, wanted) if wanted else []
    for name in names:
        rows += () if name in obj.vertex_groups else attribute_weights(obj.data, name)
    return rows


def attribute_weights(mesh: Any, name: str) -> list[tuple[int, float]]:
    values = np.nan_to_num(attribute(mesh, name, "POINT", "FLOAT")[:, 0]).clip(0, 1)
    held = np.flatnonzero(values)
    return [*zip(held.tolist(), values[held].tolist(), strict=True)]


def memberships(mesh: Any, wanted: Collection[int]) -> list[tuple[int, float]]:
    # Blender has no bulk access to weights. This runs at a restart, never for a frame.
    return [
        (vertex.index, member.weight)
        for vertex in mesh.vertices
        for member in vertex.groups
        if member.group in wanted
    ]
