"""Glue that holds a layer at its height over its partner's surface, but lets it slide there.

On each frame, a node's row is aimed anew at the plane that touches the surface under that node.
That is looked up on the surface as it started, around the node's own anchor. In the crease of a
bent limb the nearest surface would jump from side to side, and the layer would never settle.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pliant.arrays import Array, units
from pliant.geometry.measures import area_vectors, vertex_normals
from pliant.geometry.nearest import nearest_triangles, ways_to_triangles
from pliant.geometry.orienting import oriented
from pliant.geometry.topology import welded
from pliant.model.constraints.table import Constraints, triangle_axes, weighted

if TYPE_CHECKING:
    from pliant.model.model import BodyModel

_SMOOTH = 0.94  # The cosine with a face's normal down to which a corner's is taken for it.


class Sliding:
    def __init__(self, partner: BodyModel, nodes: Array, start: Array, reach: float) -> None:
        self._nodes, self._start, self._reach = nodes, start, reach
        vertices = partner.embedding.apply(start[partner.nodes])
        faces = oriented(vertices, welded(vertices, partner.triangles))
        areas = np.linalg.norm(area_vectors(vertices, faces), axis=1)
        faces = faces[areas > 1e-6 * areas.max()]
        flat, smooth = (
            units(area_vectors(vertices, faces))[:, None],
            vertex_normals(vertices, faces),
        )
        is_smooth = (smooth[faces] * flat).sum(axis=2, keepdims=True) > _SMOOTH
        self._corners, self._normals = vertices[faces], np.where(is_smooth, smooth[faces], flat)
        self._heights = self._over_surface(start[nodes])[0]

    def _over_surface(self, points: Array) -> tuple[Array, Array]:
        """Each one's height, and the surface's normal under it."""
        corners = self._corners[under := nearest_triangles(self._corners, points)]
        arms = corners - (points + (ways := ways_to_triangles(corners, points)))[:, None]
        areas = np.cross(np.roll(arms, 1, axis=1), np.roll(arms, 2, axis=1))
        normals = units(
            np.einsum("nc,ncx->nx", np.linalg.norm(areas, axis=2), self._normals[under])
        )
        return -np.einsum("nx,nx->n", ways, normals), normals

    def aimed(self, rows: Constraints, positions: Array) -> Constraints:
        """From the rows that would hold the nodes fast."""
        now, first = (triangle_axes(x[rows.frames]) for x in (positions, self._start))
        spans = np.einsum("rx,rax->ra", weighted(rows.nodes, rows.weights, positions), now)
        lags = spans - rows.offsets
        points = self._start[self._nodes] + np.einsum("ra,rax->rx", lags, first)
        heights, normals = self._over_surface(points)
        normals = np.einsum("rx,rax->ra", normals, first)
        drops = np.einsum("ra,ra->r", lags, normals) - (heights - self._heights)
        return rows._replace(
            offsets=rows.offsets + drops[:, None] * normals,
            normals=normals,
            max_length=np.full(len(drops), self._reach),
        )
