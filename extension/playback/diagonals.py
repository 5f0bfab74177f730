"""Keeps a quad that folds on the diagonal that was simulated.

Blender draws a quad as two triangles, and changes their diagonal once they fold past a right angle.
The surface would then cut through whatever lies in the fold. So each quad that ever comes near that
in a bake is shown as its two triangles, on every frame.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from pliant.arrays import Array

from ..geometry.shapes import Shape
from . import node_tree, parting

if TYPE_CHECKING:
    from pliant import Bake

# The binding's attribute for the corners of such quads, and the method that splits them, for the
# diagonal from the first corner and for the other.
METHODS = {"folds_first": "Fixed", "folds_second": "Fixed Alternate"}
_NEARLY = 0.3  # The cosine of a fold that may pass a right angle between frames.


def folding(shape: Shape, bake: Bake, name: str, *, can_tear: bool) -> dict[str, Array]:
    """By attribute, a column of 0 and 1 for the vertices. It is empty if no quad folds."""
    quads, triangles = shape.quads, bake.triangles(name).astype(np.int64)
    count, shown = shape.vertex_count, quads
    if can_tear and (corners := parting.corner_nodes(shape, triangles)) is not None:
        shown, triangles = corners[shape.quad_loops], shape.triangles.astype(np.int64)
    elif bake.embedding(name).nodes.shape[0] != count:
        return {}
    if not len(quads):
        return {}
    sides = np.sort(np.stack([triangles, np.roll(triangles, 1, axis=1)], axis=2)) @ (count, 1)
    is_first = np.isin(np.sort(quads[:, [0, 2]].astype(np.int64)) @ (count, 1), sides)
    folds = ~is_first  # Blender may go back to the first at any time.
    for frame in bake.frames:
        a, b, c, d = bake.positions(name, frame)[shown.T]
        left, right = np.cross(b - a, c - a), np.cross(c - a, d - a)
        sizes = np.linalg.norm(left, axis=1) * np.linalg.norm(right, axis=1)
        folds |= np.einsum("ij,ij->i", left, right) < _NEARLY * sizes
    if not folds.any():
        return {}
    marked = (quads[folds & is_first], quads[~is_first])
    return {
        attribute: np.bincount(own.ravel(), minlength=count).clip(0, 1).astype(np.float32)
        for attribute, own in zip(METHODS, marked, strict=True)
    }


def is_in(tree: Any) -> bool:
    return any(node.bl_idname == "GeometryNodeTriangulate" for node in tree.nodes)


def add_to(tree: Any) -> None:
    build, result = node_tree.Builder(tree), node_tree.before(tree, node_tree.SPLIT)
    shown, binding = result.links[0].from_socket, tree.nodes[node_tree.BINDING].outputs["Geometry"]
    index = build.add("GeometryNodeInputIndex")[0]
    corners = build.add("GeometryNodeInputMeshFaceNeighbors")["Vertex Count"]
    is_quad = build.math("COMPARE", corners, 4.0, 0.5)
    for attribute, method in reversed(METHODS.items()):
        marks = build.stored(binding, attribute, index, "FLOAT")
        mean = build.add("GeometryNodeFieldOnDomain", {0: marks}, domain="POINT")[0]
        chosen = build.math("MULTIPLY", build.math("GREATER_THAN", mean, 0.9), is_quad)
        shown = build.add("GeometryNodeTriangulate", {"Mesh": shown, "Selection": chosen})[0]
        if menu := shown.node.inputs.get("Quad Method"):  # From Blender 5.0.
            menu.default_value = method
        else:
            shown.node.quad_method = method.upper().replace(" ", "_")
    tree.links.new(shown, result)
