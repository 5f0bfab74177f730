"""Cuts a mesh's polygons as its tets have cut them, and carries their data over."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import bmesh
import numpy as np

from pliant.arrays import Array

from ..geometry import meshes

if TYPE_CHECKING:
    from pliant.model.meshing.mesher import Meshed


def split_faces(obj: Any, meshed: Meshed, polygons: Array) -> None:
    """The mesh has every node as a vertex already. `polygons` says where each face lies.

    Only BMesh interpolates UVs, colours and weights, and it has no bulk access.
    """
    is_cut = np.isin(polygons, polygons[np.isin(meshed.faces, meshed.split).any(axis=1)])
    supports = dict(zip(meshed.split.tolist(), map(set, meshed.supports.tolist()), strict=True))
    edited = bmesh.new()
    try:
        edited.from_mesh(obj.data)
        vertices, old = list(edited.verts), list(edited.faces)
        for face, polygon in zip(meshed.faces[is_cut].tolist(), polygons[is_cut], strict=True):
            _add_face(edited, vertices, face, old[polygon], supports)
        cut = [old[polygon] for polygon in np.unique(polygons[is_cut])]
        edges = dict.fromkeys(edge for polygon in cut for edge in polygon.edges)
        bmesh.ops.delete(edited, geom=cut, context="FACES_ONLY")
        for edge in (edge for edge in edges if edge.is_wire):
            edited.edges.remove(edge)
        _limit_pins(obj, edited, vertices, supports)
        edited.to_mesh(obj.data)
    finally:
        edited.free()


def _add_face(
    edited: Any, vertices: list[Any], face: list[int], whole: Any, supports: dict[int, set[int]]
) -> None:
    corners = [vertices[node] for node in face]
    if edited.faces.get(corners):
        return
    made = edited.faces.new(corners, whole)
    for loop, node, following in zip(made.loops, face, face[1:] + face[:1], strict=True):
        loop.copy_from_face_interp(whole, node in supports, False)
        ends = [
            vertices[i] for i in supports.get(node, {node}) | supports.get(following, {following})
        ]
        if len(ends) == 2 and (edge := edited.edges.get(ends)) and edge != loop.edge:
            loop.edge.copy_from(edge)
            loop.edge.seam, loop.edge.smooth = edge.seam, edge.smooth


def _limit_pins(obj: Any, edited: Any, vertices: list[Any], supports: dict[int, set[int]]) -> None:
    """Blended weights would carry a pin halfway down the faces beside it."""
    pins = [group.index for group in obj.vertex_groups if group.name in meshes.pin_groups(obj)]
    if not pins or not (layer := edited.verts.layers.deform.active):
        return
    for node, corners in supports.items():
        for group in pins:
            if least := min(vertices[corner][layer].get(group, 0.0) for corner in corners):
                vertices[node][layer][group] = least
            elif group in vertices[node][layer]:
                del vertices[node][layer][group]
