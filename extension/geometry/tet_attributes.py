"""Tets that are kept on a Blender mesh, whose vertices are their nodes.

The tets are a custom property, and name nodes by a number that each vertex carries in a hidden
attribute. So they survive saving, duplicating and reordering, and any other edit can be seen.
"""

from typing import Any

import bpy
import numpy as np

from pliant import InputError
from pliant.arrays import Array, arange
from pliant.geometry.quality import plumpness
from pliant.scene.fingerprint import array_digest

from .meshes import read

VERSION = 1
_TETS, _NUMBERS = "pliant_tets", ".pliant_node"
_ROUNDING = 1e-5  # Of a tet's plumpness: how far float32 may turn a sliver inside out.
_FIX = "Undo that edit, or press Discard Tets."


def has_tets(mesh: Any) -> bool:
    return _TETS in mesh


def store(mesh: Any, tets: Array) -> None:
    nodes = len(mesh.vertices)
    mesh[_TETS] = {"version": VERSION, "nodes": nodes, "tets": tets.astype(np.int32).ravel()}
    numbers = mesh.attributes.new(_NUMBERS, "INT", "POINT")
    # From 1, since Blender gives a new vertex 0.
    numbers.data.foreach_set("value", arange(1, nodes + 1).astype(np.int32))


def discard(mesh: Any) -> None:
    del mesh[_TETS]
    if numbers := mesh.attributes.get(_NUMBERS):
        mesh.attributes.remove(numbers)
    mesh.update()


def _stored(mesh: Any) -> tuple[int, Array]:
    """The count of nodes, and the tets."""
    try:
        kept = mesh[_TETS]
        version, nodes = int(kept["version"]), int(kept["nodes"])
        if version <= VERSION:
            tets = np.array(kept["tets"], np.int32).reshape(-1, 4)
            if 0 <= tets.min() <= tets.max() < nodes:
                return nodes, tets
    except (KeyError, IndexError, TypeError, ValueError):
        version = VERSION
    if version > VERSION:
        raise InputError("its tets were saved by a newer Pliant. Update the extension.")
    raise InputError(f'its tets are damaged: the property "{_TETS}" was edited. {_FIX}')


def count(mesh: Any) -> int:
    """Of tets. It is quick, and 0 if they are damaged."""
    try:
        return len(mesh[_TETS]["tets"]) // 4
    except (KeyError, IndexError, TypeError):
        return 0


def _numbers(mesh: Any) -> Array:
    """From 0, or -1 for none. In Edit Mode only a copy of the mesh shows its attributes."""
    readable = mesh.copy() if mesh.is_editmode else mesh
    try:
        numbers = readable.attributes.get(_NUMBERS)
        if not numbers or (numbers.domain, numbers.data_type) != ("POINT", "INT"):
            return np.full(len(mesh.vertices), -1, np.int64)
        return read(numbers.data, "value", np.int32, 1)[:, 0] - 1
    finally:
        if readable is not mesh:
            bpy.data.meshes.remove(readable)


def tets(mesh: Any, vertices: Array) -> Array:
    """By the vertices' present order, which is that of `vertices`. Most meshes have none."""
    if not has_tets(mesh):
        return np.zeros((0, 4), np.int32)
    (nodes, stored), numbers = _stored(mesh), _numbers(mesh)
    present, firsts = np.unique(numbers, return_index=True)
    is_node = (present >= 0) & (present < nodes)
    vertex = np.full(nodes, -1, np.int64)
    vertex[present[is_node]] = firsts[is_node]
    found = vertex[stored]
    if (broken := (found < 0).any(axis=1)).any():
        raise InputError(
            f"{broken.sum():,} of its tets have lost a node, since vertices were deleted, merged "
            f"or remeshed. {_FIX}",
            vertices=found[broken][found[broken] >= 0],
        )
    if len(added := np.setdiff1d(arange(len(numbers)), vertex)):
        raise InputError(
            f"{len(added):,} of its vertices were added after its tets were made. {_FIX}",
            vertices=added,
        )
    shapes = plumpness(vertices, found)
    # A mirror turns every tet inside out, which does no harm.
    if (inverted := shapes * np.sign(np.median(shapes)) < -_ROUNDING).any():
        raise InputError(
            f"{inverted.sum():,} of its tets are inside out, since nodes moved too far. {_FIX}",
            vertices=found[inverted].flat,
        )
    return found


def digest(mesh: Any) -> str:
    try:
        return array_digest(_stored(mesh)[1], _numbers(mesh))
    except InputError as error:
        return str(error)
