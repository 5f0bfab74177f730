"""A surface that a garment belongs outside of: its wearer, or a garment under it."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, units
from pliant.geometry.chambers import Chambers
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area_vectors, areas_of, vertex_normals
from pliant.geometry.nearest import nearest_triangles, ways_to_triangles
from pliant.geometry.orienting import oriented
from pliant.geometry.topology import borders

_HOLES = 0.25  # Of its area: a wearer with more missing has no inside.
_FLAT = 0.02  # A sheet whose normals lean less than this from its middle is flat.
_UNDER = 0.9  # The least cosine between the normal and the way to a point that counts as under it.


class Underlay(NamedTuple):
    points: Array
    faces: Array  # Wound outward.
    normals: Array  # By point.
    is_rim: Array

    @staticmethod
    def _of(points: Array, faces: Array) -> Underlay:
        is_rim = np.bincount(borders(faces).ravel(), minlength=len(points)) > 0
        return Underlay(points, faces, vertex_normals(points, faces), is_rim)

    @staticmethod
    def wearer(points: Array, faces: Array) -> Underlay | None:
        closed = Chambers.of(points, faces).faces
        areas = areas_of(points[closed])
        if areas[len(faces) :].sum() > _HOLES * areas[: len(faces)].sum():
            return None
        return Underlay._of(points, closed[: len(faces)])

    @staticmethod
    def garment(points: Array, faces: Array, wearers: Sequence[Underlay]) -> Underlay:
        """Each panel faces away from its wearer, or else from its own middle, or else up."""
        faces = oriented(points, faces)
        areas, middles = area_vectors(points, faces), points[faces].mean(axis=1)
        away = units(middles - middles.mean(axis=0)) + np.array([0, 0, _FLAT])
        nearest = np.full(len(faces), np.inf)
        for heights, ups in (wearer.heights(middles) for wearer in wearers):
            is_nearer = abs(heights) < nearest
            away[is_nearer], nearest[is_nearer] = ups[is_nearer], abs(heights[is_nearer])
        panel = components(faces, len(points))[faces[:, 0]]
        is_inward = np.bincount(panel, (areas * away).sum(axis=1))[panel] < 0
        return Underlay._of(points, np.where(is_inward[:, None], faces[:, ::-1], faces))

    def heights(self, x: Array) -> tuple[Array, Array]:
        """Of points over it, and the way up there. One that lies beside it is infinitely high."""
        faces = self.faces[nearest_triangles(self.points[self.faces], x)]
        ways = ways_to_triangles(self.points[faces], x)
        feet = Embedding.in_triangles(x + ways, self.points, faces)
        ups, distances = units(feet.apply(self.normals)), np.linalg.norm(ways, axis=1)
        heights = -(ways * ups).sum(axis=1)
        is_at_rim = (feet.weights * self.is_rim[feet.nodes]).sum(axis=1) > 1 - 1e-6
        is_beside = is_at_rim & (abs(heights) < _UNDER * distances)
        return np.where(is_beside, np.inf, np.copysign(distances, heights)), ups
