"""Remembers where each refused body is at fault, and selects that place."""

from dataclasses import dataclass
from typing import Any

import bpy
import numpy as np

import pliant
from pliant.arrays import Array
from pliant.scene.fingerprint import array_digest

from ..geometry import meshes, shapes
from ..props import features, seams
from ..window.selection import edit_only, select_only
from . import members


@dataclass(frozen=True)
class Fault:
    """It holds no Blender data."""

    error: pliant.InputError
    outline: tuple[Any, ...]
    digest: str

    @property
    def kind(self) -> str:
        return "Faces" if self.error.faces and not self.error.vertices else "Vertices"


_faults: dict[int, Fault] = {}  # By the object's session_uid.


def _outline(obj: Any) -> tuple[Any, ...]:
    """Quick enough to read while a panel draws."""
    mesh, body = obj.data, obj.pliant
    counts = len(mesh.vertices), len(mesh.edges), len(mesh.polygons)
    cloth = body.rest_shape, body.rest_key, body.sealed, [k.name for k in seams.links(obj)]
    return mesh.session_uid, counts, tuple(mesh.keys()), body.kind, body.meshing, cloth


def _digest(obj: Any) -> str:
    mesh = obj.data
    pattern = [meshes.uvs(mesh)] if features.rests_as_uvs(obj) else []
    return array_digest(meshes.read(mesh.vertices, "co", np.float32), *pattern) + meshes.topology(
        mesh
    )


def noted(error: Exception) -> str:
    """Its message. If it has a place in a mesh, the panel then offers to select that."""
    if isinstance(error, pliant.InputError) and (error.vertices or error.faces):
        obj = next((obj for obj in bpy.data.objects if obj.name_full == error.body), None)
        if obj and obj.type == "MESH" and not _is_remade(obj):
            bare = pliant.InputError(str(error), **error.place)  # A traceback holds Blender data.
            _faults[obj.session_uid] = Fault(bare, _outline(obj), _digest(obj))
    return str(error)


def _is_remade(obj: Any) -> bool:
    """Whether it was read through modifiers, which number its vertices anew."""
    if members.is_collider(bpy.context.scene, obj):
        return bool(obj.modifiers)
    return shapes.is_renumbered(obj)


def of(obj: Any) -> Fault | None:
    fault = _faults.get(obj.session_uid)
    return fault if fault and obj.type == "MESH" and fault.outline == _outline(obj) else None


def among(scene: Any) -> list[Any]:
    """The objects that have one."""
    return [obj for obj in scene.objects if of(obj)] if _faults else []


def review(obj: Any) -> None:
    """Drops a fault that was found in the mesh as it no longer is."""
    if (fault := of(obj)) and fault.digest != _digest(obj):
        clear(obj)


def clear(*objects: Any) -> None:
    for obj in objects:
        _faults.pop(obj.session_uid, None)


def forget() -> None:
    _faults.clear()


def select(context: Any, obj: Any) -> int:
    """From Object Mode, goes to Edit Mode with just the fault selected. Returns its size."""
    fault, mesh = _faults[obj.session_uid], obj.data
    obj.hide_set(False)
    select_only(obj)
    by_faces = fault.kind == "Faces"
    chosen: Array = np.array(fault.error.vertices, np.int64)
    if by_faces:
        polygons = meshes.read(mesh.loop_triangles, "polygon_index", np.int32, 1)[:, 0]
        chosen = np.unique(polygons[list(fault.error.faces)])
    edit_only(context, obj, chosen, by_faces=by_faces)
    return len(chosen)
