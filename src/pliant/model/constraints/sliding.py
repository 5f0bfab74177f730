"""Glue that holds a layer at its height over its partner's surface, but lets it slide there.

On each frame, a node's row is aimed anew at the plane that touches the surface under that node.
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
        self._partner, self._nodes, self._reach = partner, nodes, reach
        vertices = partner.embedding.apply(start[partner.nodes])
        faces = oriented(vertices, welded(vertices, partner.triangles))
        areas = np.linalg.norm(area_vectors(vertices, faces), axis=1)
        self._faces = faces[areas > 1e-6 * areas.max()]
        self._heights = self._over_surface(start)[0]

    def _over_surface(self, positions: Array) -> tuple[Array, Array]:
        """Each node's height, and the surface's normal under it."""
        points = positions[self._nodes]
        vertices = self._partner.embedding.apply(positions[self._partner.nodes])
        faces = self._faces[nearest_triangles(vertices[self._faces], points)]
        ways, flat = ways_to_triangles(vertices[faces], points), area_vectors(vertices, faces)
        arms = vertices[faces] - (points + ways)[:, None]
        shares = np.linalg.norm(
            np.cross(np.roll(arms, 1, axis=1), np.roll(arms, 2, axis=1)), axis=2
        )
        corners, flat = vertex_normals(vertices, self._faces)[faces], units(flat)[:, None]
        corners = np.where((corners * flat).sum(axis=2, keepdims=True) > _SMOOTH, corners, flat)
        normals = units(np.einsum("nc,ncx->nx", shares, corners))
        return -np.einsum("nx,nx->n", ways, normals), normals

    def aimed(self, rows: Constraints, positions: Array) -> Constraints:
        """From the rows that would hold the nodes fast."""
        (heights, normals), offsets = self._over_surface(positions), rows.world_offsets(positions)
        lags = weighted(rows.nodes, rows.weights, positions) - offsets
        drops = np.einsum("nx,nx->n", lags, normals) - (heights - self._heights)
        axes = triangle_axes(positions[rows.frames])
        return rows._replace(
            offsets=np.einsum("rx,rax->ra", offsets + drops[:, None] * normals, axes),
            normals=np.einsum("rx,rax->ra", normals, axes),
            max_length=np.full(len(drops), self._reach),
        )
