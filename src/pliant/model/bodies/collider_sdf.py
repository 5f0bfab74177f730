"""What Live touches of a collider that keeps its shape: triangles, and a distance field."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.cache import source_digest
from pliant.geometry.components import components
from pliant.geometry.decimation import decimated
from pliant.geometry.distance_field import DistanceField, distance_field
from pliant.geometry.orienting import oriented
from pliant.geometry.topology import distinct, first_twins, welded
from pliant.geometry.winding import hole_caps
from pliant.model.array_cache import ArrayCache, Arrays
from pliant.model.bodies.rigid import wound_inward
from pliant.scene.fingerprint import array_digest
from pliant.scene.mesh import Mesh

FORMAT_VERSION = 1
_MOST_EXACT, _MOST_THINNED = 4_000, 12_000  # Triangles.
_TOLERANCES = 1e-3 * 2.0 ** arange(5)  # Of the diagonal, tried in turn.
_COARSE, _FINE = 32, 128  # Cells along the longest side.
# The widest that a part's holes, taken as one disc, may be: in radii of a ball as thick as the
# part, or else as a share of the whole mesh's diagonal.
_HOLE, _PINHOLE = 0.1, 0.002
_CACHE = ArrayCache("colliders", most_in_memory=128 << 20, most_on_disk=512 << 20)


@dataclass(frozen=True, eq=False)
class ColliderShape:
    """In the mesh's own space. The arrays are read-only."""

    triangles: Array  # Of the mesh's vertices, welded. Wound outward if the mesh is closed.
    is_thinned: bool
    field: DistanceField | None  # Only where the mesh is closed, or very nearly.


def collider_shape(mesh: Mesh) -> ColliderShape:
    """Built once for each geometry, and for a large one kept on disk."""
    geometry = array_digest(mesh.vertices, mesh.triangles)[:32]
    key = f"{geometry}-{source_digest(Path(__file__))}-v{FORMAT_VERSION}"
    kept = _CACHE.fetch(key, lambda: _build(mesh), on_disk=len(mesh.triangles) > _MOST_EXACT)
    field = None
    if "values" in kept:
        field = DistanceField(kept["values"], kept["corner"], float(kept["cell"]))
    return ColliderShape(kept["triangles"], bool(kept["is_thinned"]), field)


def _build(mesh: Mesh) -> Arrays:
    vertices = mesh.vertices
    triangles = welded(vertices, mesh.triangles).astype(np.int32)
    if not len(triangles):
        return {"triangles": triangles, "is_thinned": np.array(False)}
    is_large, arrays = len(triangles) > _MOST_EXACT, {}
    alike = oriented(vertices, triangles)
    corners, caps = vertices[alike], hole_caps(vertices, alike)
    diagonal = float(np.linalg.norm([np.ptp(axis) for axis in corners.reshape(-1, 3).T]))
    parts = components(alike, len(vertices))
    if not len(caps):
        centred = corners - corners[0, 0]
        inward = wound_inward(centred, np.linalg.det(centred), parts[alike[:, 0]])
        triangles = np.where(inward[:, None], alike[:, ::-1], alike)
        corners = vertices[triangles]
    if not len(caps) or _is_nearly_closed(vertices, alike, caps, parts, diagonal):
        field = distance_field(np.concatenate([corners, caps]), _FINE if is_large else _COARSE)
        if (
            field.values.min() < -1e-4 * field.cell
        ):  # A sheet with a face on each side has no inside.
            arrays = {name: np.asarray(value) for name, value in field._asdict().items()}
    kept = _thinned(vertices, triangles, diagonal) if is_large else triangles
    return arrays | {"triangles": kept, "is_thinned": np.array(len(kept) < len(triangles))}


def _is_nearly_closed(
    vertices: Array, triangles: Array, caps: Array, parts: Array, diagonal: float
) -> bool:
    """Holes are measured against their own part's thickness, so no tube is long enough to pass."""
    rims = first_twins(np.concatenate([vertices, caps[:, 0]]))[len(vertices) :]
    part = parts[np.concatenate([triangles[:, 0], rims])]
    a, b, c = (np.concatenate([vertices[triangles], caps]) - vertices[rims[0]]).transpose(1, 0, 2)
    normals = 0.5 * np.cross(b - a, c - a)
    areas = np.linalg.norm(normals, axis=1)
    ball = abs(np.bincount(part, (a * normals).sum(axis=1))) / (np.bincount(part, areas) + 1e-300)
    holes = np.bincount(part[len(triangles) :], areas[len(triangles) :], len(ball))
    return bool((holes <= np.pi * np.maximum(_HOLE * ball, _PINHOLE * diagonal) ** 2).all())


def _thinned(vertices: Array, triangles: Array, diagonal: float) -> Array:
    """A coarser tolerance that gains little is not worth its error."""
    triangles = triangles[np.sort(distinct(triangles)[0])]  # A doubled face could never collapse.
    triangles = decimated(vertices, triangles, tolerance=_TOLERANCES[0] * diagonal)
    for share in _TOLERANCES[1:]:
        if len(triangles) <= _MOST_THINNED:
            break
        fewer = decimated(vertices, triangles, tolerance=share * diagonal)
        triangles = fewer if len(fewer) < 0.9 * len(triangles) else triangles
    return triangles
