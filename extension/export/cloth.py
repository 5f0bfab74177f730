"""What a cloth's mesh gives the library besides its shape: seams, a pattern and tough edges."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import pliant
from pliant.arrays import Array
from pliant.geometry.topology import edges_of

from ..geometry import meshes
from ..geometry.shapes import Shape
from ..props import features, seams
from .transforms import Pose, rounded


def uvs(obj: Any, shape: Shape) -> Any:
    """By corner of each triangle, if they are its pattern."""
    return shape.uvs[shape.triangle_loops] if features.rests_as_uvs(obj) else ()


def settings(obj: Any, shape: Shape, pose: Pose, to_mesh: Array) -> dict[str, Any]:
    """`to_mesh` takes the object's own space to that of the library's mesh."""
    found = {"seams": shape.seams}
    if key := features.rest_key(obj):
        rest = meshes.read(key.data, "co", np.float32) if pose.rest is None else pose.rest
        if not (np.isfinite(rest).all() and np.ptp(rest, axis=0).any()):
            raise pliant.InputError(
                f'its rest shape key "{key.name}" has no size, or is NaN. Mend it, or choose none.'
            )
        found["rest_vertices"] = rounded(rest @ to_mesh.T)
    if features.can_tear(obj):  # So that each polygon stays whole, with its UVs and attributes.
        edges = edges_of(shape.triangles)
        found["tough_edges"] = edges[~meshes.is_among(edges, shape.edges)]
    return found


def seams_among(objects: Sequence[Any]) -> list[pliant.Seam]:
    sewn = (seams.stitched(*seam) for seam in seams.among([*objects]))
    return [pliant.Seam(bodies=(a.name_full, b.name_full), stitches=rows) for a, b, rows in sewn]
