"""Reads what the user modelled, and never writes to it."""

from collections.abc import Collection, Sequence
from typing import Any

import bpy
import numpy as np

from pliant import InputError
from pliant.arrays import Array
from pliant.scene.fingerprint import array_digest


def read(items: Any, field: str, dtype: type, width: int = 3) -> Array:
    flat: Array = np.empty(width * len(items), dtype)
    items.foreach_get(field, flat)
    return flat.reshape(-1, width)


def _corners(mesh: Any) -> Array:
    """Blender copies an attribute in bulk, a hundred times faster, but not in Edit Mode."""
    if mesh.is_editmode or not (stored := mesh.attributes.get(".corner_vert")):
        return read(mesh.loops, "vertex_index", np.int32, 1)
    return read(stored.data, "value", np.int32, 1)


def triangles(mesh: Any) -> Array:
    # Only the type that Blender stores is copied in bulk.
    return _corners(mesh)[read(mesh.loop_triangles, "loops", np.uint32), 0]


def quads(mesh: Any) -> Array:
    starts, corners = read(mesh.polygons, "loop_start", np.uint32, 1)[:, 0], _corners(mesh)[:, 0]
    firsts = starts[np.diff(starts, append=len(corners)) == 4].astype(np.int64)
    return corners[firsts[:, None] + (0, 1, 2, 3)]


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


def pin_weights(obj: Any, names: Collection[str]) -> list[tuple[int, float]]:
    """Each vertex's weight in each of the named groups."""
    for name in names:
        if name not in obj.vertex_groups:
            raise InputError(f'it has no vertex group "{name}" to pin. Choose another, or none.')
    if not (wanted := {obj.vertex_groups[name].index for name in names}):
        return []
    # Blender has no bulk access to weights. This runs at a restart, never for a frame.
    return [
        (vertex.index, member.weight)
        for vertex in obj.data.vertices
        for member in vertex.groups
        if member.group in wanted
    ]
