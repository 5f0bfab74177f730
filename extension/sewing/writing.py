"""Writes a seam into meshes that are in Edit Mode, in the forms that `geometry.stitches` reads."""

import secrets
from typing import Any

import bmesh
import numpy as np

from pliant import InputError

from ..geometry import stitches
from ..geometry.stitches import Border
from ..props import seams


def _layer(layers: Any, name: str) -> Any:
    return layers.get(name) or layers.new(name)


def _done(obj: Any) -> None:
    bmesh.update_edit_mesh(obj.data)
    obj.update_from_editmode()


def sew_within(obj: Any, fine: Border, coarse: Border) -> int:
    """Replaces any loose edges between the two borders. Returns the number of stitches."""
    edited = bmesh.from_edit_mesh(obj.data)
    edited.verts.ensure_lookup_table()
    others = {edited.verts[index] for index in coarse.vertices.tolist()}
    own = (edited.verts[index] for index in fine.vertices.tolist())
    across = [edge for v in own for edge in v.link_edges if edge.other_vert(v) in others]
    if len([edge for edge in across if not edge.is_wire]) >= len(coarse.vertices):
        raise InputError("Faces already join these borders. Select two that lie apart.")
    for edge in [edge for edge in across if edge.is_wire]:
        edited.edges.remove(edge)
    numbers = _layer(edited.edges.layers.int, stitches.NUMBER)
    shares = _layer(edited.edges.layers.float, stitches.SHARE)
    last, rows = max(edge[numbers] for edge in edited.edges), stitches.along(fine, coarse)
    for number, (a, b, c, t) in enumerate(rows.tolist(), last + 1):
        for end, share in ((b, 1 - t), (c, t)):
            pair = edited.verts[int(a)], edited.verts[int(end)]
            if share and not edited.edges.get(pair):
                edge = edited.edges.new(pair)
                edge[numbers], edge[shares] = number, share
    _done(obj)
    return len(rows)


def sew_between(first: Any, second: Any, fine: Border, coarse: Border) -> int:
    """Replaces any seam that joins the same two borders. Returns the number of stitches."""
    sides = (first, fine), (second, coarse)
    for obj, _ in sides:
        obj.update_from_editmode()
    for link in [link for link in seams.links(first) if link.other == second]:
        shared = (
            np.intersect1d(stitches.border(obj.data, link.name).vertices, border.vertices)
            for obj, border in sides
        )
        if min(map(len, shared)) > 2:  # Seams that only meet share their ends.
            seams.remove(first, link)
    name = stitches.BORDER + secrets.token_hex(4)
    for obj, border in sides:
        edited = bmesh.from_edit_mesh(obj.data)
        layer = edited.verts.layers.float_vector.new(name)
        edited.verts.ensure_lookup_table()
        for index, value in zip(border.vertices.tolist(), border.as_attribute(), strict=True):
            edited.verts[index][layer] = value
        _done(obj)
    seams.introduce(first, second)
    return len(fine.vertices)
