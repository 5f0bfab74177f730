"""What a cloth's mesh gives the library besides its shape: seams, a pattern and tough edges."""

from collections.abc import Sequence
from typing import Any

import numpy as np

import pliant
from pliant.arrays import Array
from pliant.geometry.topology import edges_of

from ..geometry import meshes, stitches
from ..props import features, seams
from .transforms import rounded


def uvs(obj: Any) -> Any:
    """By corner of each triangle, if they are its pattern."""
    return (
        meshes.uvs(obj.data)[meshes.triangle_loops(obj.data)] if features.rests_as_uvs(obj) else ()
    )


def settings(obj: Any, to_mesh: Array) -> dict[str, Any]:
    """`to_mesh` takes the object's own space to that of the library's mesh."""
    mesh, found = obj.data, {"seams": stitches.within(obj.data)}
    if key := features.rest_key(obj):
        rest = meshes.read(key.data, "co", np.float32)
        if not (np.isfinite(rest).all() and np.ptp(rest, axis=0).any()):
            raise pliant.InputError(
                f'its rest shape key "{key.name}" has no size, or is NaN. Mend it, or choose none.'
            )
        found["rest_vertices"] = rounded(rest @ to_mesh.T)
    if features.can_tear(obj):  # So that each polygon stays whole, with its UVs and attributes.
        edges = edges_of(meshes.triangles(mesh))
        found["tough_edges"] = edges[~meshes.is_among(edges, meshes.edges(mesh))]
    return found


def seams_among(objects: Sequence[Any]) -> list[pliant.Seam]:
    sewn = (seams.stitched(*seam) for seam in seams.among([*objects]))
    return [pliant.Seam(bodies=(a.name_full, b.name_full), stitches=rows) for a, b, rows in sewn]
