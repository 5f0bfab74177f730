"""Sewing, as it is done by hand: select two borders in Edit Mode, and press Sew."""

import bmesh
import bpy
import numpy as np

from . import stage


def sew(obj, where):
    """`where(x, y, z)` is true for the vertices of both borders, in the object's own space."""
    chosen = where(*np.transpose([vertex.co for vertex in obj.data.vertices]))
    stage.select(obj)
    bpy.ops.object.mode_set(mode="EDIT")
    for edge in (edges := bmesh.from_edit_mesh(obj.data).edges):
        edge.select = False
    for edge in edges:
        if all(chosen[vertex.index] for vertex in edge.verts):
            edge.select = True
    bpy.ops.pliant.sew()
    bpy.ops.object.mode_set(mode="OBJECT")


def unpick(obj):
    """Deletes the loose edges, which are its seams."""
    edited = bmesh.new()
    edited.from_mesh(obj.data)
    for edge in [edge for edge in edited.edges if edge.is_wire]:
        edited.edges.remove(edge)
    edited.to_mesh(obj.data)
    edited.free()
    obj.data.update()
