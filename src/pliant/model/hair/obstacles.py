"""What hair may start inside of. Guides are moved out, and the hairs stay as they were groomed."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from pliant.arrays import Array, least_in, norms, units
from pliant.geometry.measures import area_vectors, vertex_normals
from pliant.geometry.nearest import nearest_triangles, ways_to_triangles
from pliant.geometry.orienting import oriented
from pliant.model.model import skin
from pliant.model.pose import placed
from pliant.scene.body import Body, Kind

_SHARES = np.linspace(0, 1, 6)  # Of an edge, at which it is tried.
_ROUNDS, _BEYOND = 8, 1.15  # It is pushed a little further than it must be.
_UNDER = 0.5  # The cosine within which a point counts as under a surface, and not beside its rim.


@dataclass(frozen=True, eq=False)
class Obstacle:
    triangles: Array
    corners: Array
    normals: Array  # Toward the side on which most of the hair lies.
    reach: float
    is_sheet: bool

    @staticmethod
    def of(body: Body, frame: int, points: Array) -> Obstacle | None:
        """Unless it has no faces. `points` are some of the hair's."""
        x, triangles = placed(body, frame), body.mesh.triangles
        if not len(triangles := triangles[norms(area_vectors(x, triangles)) > 0]):
            return None
        triangles = oriented(x, triangles) if body.kind is Kind.CLOTH else triangles
        normals = units(vertex_normals(x, triangles)[triangles].sum(axis=1))
        own = Obstacle(triangles, x[triangles], normals, skin(body), body.kind is Kind.CLOTH)
        is_inverted = (own.heights(points, np.inf)[0] < 0).mean() > 0.5
        return replace(own, normals=-normals) if is_inverted else own

    def heights(self, points: Array, deepest: Array | float) -> tuple[Array, Array]:
        """Above it, and the ways up. No point is taken to lie further under it than `deepest`."""
        nearest = nearest_triangles(self.corners, points)
        ways, normals = -ways_to_triangles(self.corners[nearest], points), self.normals[nearest]
        distances, ways = norms(ways), units(ways + 1e-12 * normals)
        signs = np.where(
            ((ways * normals).sum(axis=1) < -_UNDER) & (distances < deepest), -1.0, 1.0
        )
        return signs * distances - self.reach, signs[:, None] * ways


def cleared(
    x: Array, edges: Array, obstacles: list[Obstacle], clearance: float, deepest: Array
) -> Array:
    """Points of chains, moved until their edges are clear. `deepest` is by edge."""
    x, shares = x.copy(), _SHARES[:, None]
    for obstacle in sorted(obstacles, key=lambda each: each.is_sheet):  # Clothes lie outermost.
        own, depths = edges, deepest
        for _ in range(_ROUNDS):
            samples = (1 - shares) * x[own[:, :1]] + shares * x[own[:, 1:]]
            heights, ways = obstacle.heights(samples.reshape(-1, 3), depths.repeat(len(shares)))
            if not len(low := np.flatnonzero(heights < clearance)):
                break
            along, lacks = _SHARES[low % len(shares)], _BEYOND * clearance - heights[low]
            weights = np.column_stack([1 - along, along])
            lengths = (lacks[:, None] * weights / (weights**2).sum(axis=1, keepdims=True)).ravel()
            most = least_in(ends := own[low // len(shares)].ravel(), -lengths)
            x[ends[most]] += lengths[most, None] * ways[low[most // 2]]
            is_moved = np.isin(edges, ends).any(axis=1)
            own, depths = edges[is_moved], deepest[is_moved]
    return x
