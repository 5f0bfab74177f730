"""Areas, volumes and normals of triangle meshes."""

import numpy as np

from pliant.arrays import Array


def area_vectors(vertices: Array, triangles: Array) -> Array:
    """Each triangle's normal times its area."""
    a, b, c = (vertices[triangles[:, corner]] for corner in range(3))
    return 0.5 * np.cross(b - a, c - a)


def areas_of(corners: Array) -> Array:
    """Of triangles that are given by their corners, in the shape (n, 3, 3)."""
    spans = corners[:, 1:] - corners[:, :1]
    return np.asarray(0.5 * np.linalg.norm(np.cross(spans[:, 0], spans[:, 1]), axis=1))


def area(vertices: Array, triangles: Array) -> float:
    return float(np.linalg.norm(area_vectors(vertices, triangles), axis=1).sum())


def signed_volume(vertices: Array, triangles: Array) -> float:
    """Negative where the normals point inward. Exact only for a closed surface."""
    corners = vertices[triangles[:, 0]] - vertices.mean(axis=0)
    return float(np.einsum("ij,ij->", corners, area_vectors(vertices, triangles)) / 3)


def tet_volumes(vertices: Array, tets: Array) -> Array:
    """Negative for a tet that is inside out."""
    first = vertices.take(tets[:, 0], axis=0)
    a, b, c = (vertices.take(tets[:, corner], axis=0) - first for corner in (1, 2, 3))
    return np.einsum("ij,ij->i", np.cross(a, b), c) / 6


def vertex_normals(vertices: Array, triangles: Array) -> Array:
    """Unit normals weighted by area; zero at a vertex with no triangle."""
    faces = np.repeat(area_vectors(vertices, triangles), 3, axis=0)
    sums = np.stack([np.bincount(triangles.ravel(), f, len(vertices)) for f in faces.T], axis=1)
    normals: Array = sums / np.maximum(np.linalg.norm(sums, axis=1, keepdims=True), 1e-300)
    return normals
