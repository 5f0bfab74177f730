"""Points the user at one object."""

from typing import Any

import bmesh
import bpy

from pliant.arrays import Array


def select_only(obj: Any) -> None:
    """Does nothing outside Object Mode, or for an object that is not in the view layer."""
    objects = bpy.context.view_layer.objects
    if obj and obj.name in objects and bpy.context.mode == "OBJECT":
        for other in list(objects.selected):
            other.select_set(False)
        obj.select_set(True)
        objects.active = obj


def edit_only(context: Any, obj: Any, chosen: Array, *, by_faces: bool = False) -> None:
    """Takes the active object to Edit Mode, with just these vertices or faces selected."""
    _edit(context, by_faces=by_faces)
    _choose(obj.data, chosen, by_faces=by_faces)


def edit_together(context: Any, chosen: dict[Any, Array]) -> None:
    """Takes these objects to Edit Mode, with just these vertices selected. The first is active."""
    select_only(next(iter(chosen)))
    for obj in chosen:
        obj.select_set(True)
    _edit(context, by_faces=False)
    for obj, vertices in chosen.items():
        if obj.data.is_editmode:
            _choose(obj.data, vertices, by_faces=False)


def _edit(context: Any, *, by_faces: bool) -> None:
    bpy.ops.object.mode_set(mode="EDIT")
    context.tool_settings.mesh_select_mode = (not by_faces, False, by_faces)
    bpy.ops.mesh.select_all(action="DESELECT")


def _choose(mesh: Any, chosen: Array, *, by_faces: bool) -> None:
    edited = bmesh.from_edit_mesh(mesh)
    elements = edited.faces if by_faces else edited.verts
    elements.ensure_lookup_table()
    for index in chosen.tolist():
        elements[index].hide_set(False)
        elements[index].select_set(True)
    edited.select_flush_mode()
    bmesh.update_edit_mesh(mesh, loop_triangles=False, destructive=False)
