"""Finds the point of a body that lies under the cursor. It needs no window."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant.arrays import Array

_NEAR_PIXELS = 12  # A rod is picked from this far away on the screen.


@dataclass(frozen=True, eq=False)
class View:
    matrix: Array  # From the world to clip space.
    size: tuple[int, int]  # In pixels.

    @staticmethod
    def of(region: Any) -> View:
        matrix = np.array(region.data.perspective_matrix, np.float64)
        return View(matrix, (region.width, region.height))

    def _clip(self, points: Array) -> Array:
        return points @ self.matrix[:, :3].T + self.matrix[:, 3]

    def pixels(self, points: Array) -> Array:
        clip = self._clip(points)
        return (clip[..., :2] / clip[..., 3:] + 1) * self.size / 2

    def _point(self, pixel: Any, depth: float) -> Array:
        point = np.linalg.solve(self.matrix, [*(2 * np.divide(pixel, self.size) - 1), depth, 1])
        return point[:3] / point[3]

    def ray(self, pixel: Any) -> tuple[Array, Array]:
        """Its origin on the near clipping plane, and its unit direction."""
        origin = self._point(pixel, -1)
        along = self._point(pixel, 0) - origin
        return origin, along / np.linalg.norm(along)

    def level_with(self, point: Array, pixel: Any) -> Array:
        """What a pixel shows of the plane that faces the view and passes through `point`."""
        clip = self._clip(point)
        return self._point(pixel, clip[2] / clip[3]) if clip[3] > 0 else point


@dataclass(frozen=True, eq=False)
class Hit:
    distance: float  # Along the ray.
    vertices: Array
    weights: Array


def on_surface(view: View, pixel: Any, vertices: Array, triangles: Array) -> Hit | None:
    """The nearest crossing of a face, from either side (Möller and Trumbore 1997)."""
    origin, direction = view.ray(pixel)
    a, b, c = vertices[triangles].transpose(1, 0, 2)
    p, q = np.cross(direction, c - a), np.cross(origin - a, b - a)
    with np.errstate(divide="ignore", invalid="ignore"):
        terms = [((origin - a) * p).sum(axis=1), q @ direction, ((c - a) * q).sum(axis=1)]
        u, v, distances = np.array(terms) / ((b - a) * p).sum(axis=1)
        weights = np.column_stack([1 - u - v, u, v])
    return _nearest((weights > -1e-9).all(axis=1), distances, triangles, weights)


def on_rod(view: View, pixel: Any, vertices: Array, edges: Array, radius: float) -> Hit | None:
    """The point nearest the ray, if that is within the rod or close to it on the screen."""
    origin, direction = view.ray(pixel)
    depths = (vertices - origin) @ direction
    first, second = (vertices - origin - np.outer(depths, direction))[edges].transpose(1, 0, 2)
    steps = second - first
    shares = (-(first * steps).sum(axis=1) / ((steps**2).sum(axis=1) + 1e-300)).clip(0, 1)
    weights = np.column_stack([1 - shares, shares])
    points = (weights[..., None] * vertices[edges]).sum(axis=1)
    with np.errstate(divide="ignore", invalid="ignore"):
        on_screen = np.linalg.norm(view.pixels(points) - pixel, axis=1)
    inside = np.linalg.norm(first + shares[:, None] * steps, axis=1) <= radius
    distances = (weights * depths[edges]).sum(axis=1)
    near = (inside | (on_screen <= _NEAR_PIXELS)) & (distances > 0)
    if not near.any():
        return None
    best = np.flatnonzero(near)[np.argmin(on_screen[near])]
    return Hit(float(distances[best]) - radius, edges[best], weights[best])


def _nearest(is_hit: Array, distances: Array, elements: Array, weights: Array) -> Hit | None:
    if not len(hits := np.flatnonzero(is_hit & (distances > 0))):
        return None
    best = hits[np.argmin(distances[hits])]
    return Hit(float(distances[best]), elements[best], weights[best].clip(0, 1))
