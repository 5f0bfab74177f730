"""Reads the centreline of a Curve object."""

from typing import Any

import bpy
import numpy as np

from pliant import InputError
from pliant.arrays import Array

from . import meshes


def centreline(source: Any) -> Any:
    """A new mesh of edges at the curve's own resolution, without its modifiers."""
    curve = source.data.copy()
    stand_in = bpy.data.objects.new("Pliant centreline", curve)
    try:
        curve.dimensions, curve.bevel_mode = "3D", "ROUND"
        curve.bevel_depth = curve.extrude = curve.offset = 0
        return bpy.data.meshes.new_from_object(stand_in)
    finally:
        bpy.data.batch_remove([stand_in, curve])


def _posed(evaluated: Any, count: int) -> Array | None:
    """With its hooks and shape keys, unless a bevel or a modifier makes it more than a line."""
    try:
        mesh = evaluated.to_mesh()
        is_line = mesh and not mesh.polygons and len(mesh.vertices) == count
        return meshes.read(mesh.vertices, "co", np.float32) if is_line else None
    finally:
        evaluated.to_mesh_clear()


def spine(curve: Any, depsgraph: Any) -> Array:
    """A fibre curve's points from tail to head, in the world and in Blender units."""
    splines = curve.data.splines if curve.type == "CURVE" else []
    if len(splines) != 1:
        raise InputError(
            f'its fibre curve "{curve.name}" has {len(splines)} splines. Give it exactly one.'
        )
    line, evaluated = centreline(curve), curve.evaluated_get(depsgraph)
    points = meshes.read(line.vertices, "co", np.float32)
    bpy.data.meshes.remove(line)
    if len(points) < 2 or not np.ptp(points, axis=0).any():
        raise InputError(f'its fibre curve "{curve.name}" has no length. Draw it along the body.')
    if curve.modifiers or curve.data.shape_keys:
        posed = _posed(evaluated, len(points))
        points = points if posed is None else posed
    if splines[0].use_cyclic_u:
        points = np.concatenate([points, points[:1]])
    matrix = np.array(evaluated.matrix_world, np.float64)
    return points @ matrix[:3, :3].T + matrix[:3, 3]
