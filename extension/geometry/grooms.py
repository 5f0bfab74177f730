"""Reads a Hair Curves object, as its modifiers leave it, into a mesh of edges."""

from typing import Any

import bpy
import numpy as np

import pliant
from pliant.arrays import Array
from pliant.scene.fingerprint import array_digest

from . import meshes

GROOMED = "pliant_groomed"  # The attribute with the points as they reached Pliant's modifier.
COUNT = "pliant_points"  # On a stand-in's roots, the points of their hairs. Elsewhere it is 0.


def is_groom(obj: Any) -> bool:
    return obj is not None and obj.type == "CURVES"


def points(curves: Any) -> Array:
    own = curves.attributes.get(GROOMED)
    return meshes.read(own.data if own else curves.position_data, "vector", np.float32)


def counts(curves: Any) -> Array:
    return np.diff(meshes.read(curves.curve_offset_data, "value", np.int32, 1)[:, 0])


def weights(curves: Any) -> dict[str, Array]:
    """Its attributes that can serve as vertex groups, by point."""
    found = {}
    for each in curves.attributes:
        if each.data_type in ("FLOAT", "BOOLEAN") and not each.name.startswith("."):
            dtype = np.float32 if each.data_type == "FLOAT" else np.bool_
            own = meshes.read(each.data, "value", dtype, 1)[:, 0].astype(np.float32)
            found[each.name] = own.repeat(counts(curves)) if each.domain == "CURVE" else own
    return dict(sorted(found.items()))


def digest(curves: Any) -> str:
    painted = weights(curves)
    names = np.frombuffer(repr([*painted]).encode(), np.uint8)
    return array_digest(points(curves), counts(curves), names, *painted.values())


def as_mesh(curves: Any) -> Any:
    mesh, x = bpy.data.meshes.new(curves.name), points(curves)
    edges = pliant.Mesh.of_strands(np.zeros(x.shape), counts(curves)).edges
    mesh.vertices.add(len(x))
    mesh.vertices.foreach_set("co", x.ravel())
    mesh.edges.add(len(edges))
    mesh.edges.foreach_set("vertices", edges.ravel())
    for name, values in weights(curves).items():
        if name not in mesh.attributes:
            mesh.attributes.new(name, "FLOAT", "POINT").data.foreach_set("value", values)
    own, sizes = np.zeros(len(x), np.int32), counts(curves)
    own[np.cumsum(sizes) - sizes] = sizes
    mesh.attributes.new(COUNT, "INT", "POINT").data.foreach_set("value", own)
    mesh.update()
    return mesh


def check_count(groom: Any, depsgraph: Any, simulated: int) -> None:
    evaluated = groom.evaluated_get(depsgraph)
    if evaluated.is_evaluated and (count := len(evaluated.data.points)) != simulated:
        raise pliant.InputError(
            f'its groom "{groom.name}" has {count:,} points, but had {simulated:,} on the start '
            "frame. Do not animate what adds or removes hairs."
        )
