"""Lights one picture: matt bodies with a highlight, over a tiled floor, with one sun's shadows."""

import math
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.jit import helper, kernel
from pliant.geometry.measures import area_vectors, vertex_normals
from pliant.geometry.vectors import Vector, add, dot, norm, row, scale, subtract
from pliant.preview.camera import Camera
from pliant.preview.raster import rasterise

_BACKDROP = (0.86, 0.88, 0.91)
_CREASE = 0.75  # The cosine beyond which a corner is shaded flat.


class _View(NamedTuple):
    axes: Array
    offset: Array
    depth: Array
    nearest: Int32
    weights: Array


def _view(camera: Camera, vertices: Array, triangles: Array) -> _View:
    buffers = (
        np.full(camera.shape, np.inf),
        np.zeros(camera.shape, np.int32),
        np.zeros((*camera.shape, 3), np.float32),
    )
    rasterise(camera.project(vertices), triangles, *buffers)
    return _View(camera.axes, camera.offset, *buffers)


def shade(
    camera: Camera,
    vertices: Array,
    triangles: Array,
    colours: Array,
    ground: float | None,
    tile: float,
) -> Array:
    """An RGB picture. `colours` has a row for each triangle; `tile` is a floor square's size."""
    faces = area_vectors(vertices, triangles)[:, None]
    faces /= np.maximum(np.linalg.norm(faces, axis=2, keepdims=True), 1e-300)
    smooth = vertex_normals(vertices, triangles)[triangles]
    normals = np.where((smooth * faces).sum(axis=2, keepdims=True) > _CREASE, smooth, faces)
    normals *= -np.copysign(1, faces @ camera.forward)[:, :, None]  # Both sides are lit.
    sun = Camera.framing(vertices, -25, 58, (768, 768))
    picture = np.empty((*camera.shape, 3), np.uint8)
    views = _view(camera, vertices, triangles), _view(sun, vertices, triangles)
    floor = -math.inf if ground is None else ground
    _shade(*views, normals.reshape(-1, 3), colours, floor, tile, picture)
    return picture


@helper
def _sunlight(sun: _View, point: Vector, slack: float) -> float:
    """The share of nine nearby shadow-map pixels that see the point, or within `slack` of it."""
    x = dot(row(sun.axes, 0), point) + sun.offset[0]
    y = dot(row(sun.axes, 1), point) + sun.offset[1]
    if not (3 <= x < sun.depth.shape[1] - 3 and 3 <= y < sun.depth.shape[0] - 3):
        return 1.0
    z, lit = dot(row(sun.axes, 2), point) + sun.offset[2], 0
    for tap in range(9):
        lit += (
            z - slack
            < sun.depth[int(y + 0.5) + 2 * (tap // 3 - 1), int(x + 0.5) + 2 * (tap % 3 - 1)]
        )
    return lit / 9


@helper
def _unit(vector: Vector) -> Vector:
    return scale(1 / (norm(vector) + 1e-300), vector)


@kernel
def _shade(
    eye: _View,
    sun: _View,
    normals: Array,
    colours: Array,
    floor: float,
    tile: float,
    picture: Array,
) -> None:
    right, down, forward = row(eye.axes, 0), row(eye.axes, 1), row(eye.axes, 2)
    shrink, to_sun = 1 / dot(forward, forward), _unit(scale(-1.0, row(sun.axes, 2)))
    halfway = _unit(subtract(to_sun, _unit(forward)))
    for y in range(picture.shape[0]):
        for x in range(picture.shape[1]):
            start = scale(
                shrink, add(scale(x - eye.offset[0], right), scale(y - eye.offset[1], down))
            )
            to_floor = (floor - start[2]) / (shrink * forward[2])
            to_body = eye.depth[y, x] - eye.offset[2]
            point = add(start, scale(shrink * min(to_floor, to_body), forward))
            colour = _BACKDROP
            if to_body < to_floor:
                t, normal = eye.nearest[y, x], (0.0, 0.0, 0.0)
                for corner in range(3):
                    normal = add(
                        normal, scale(1.0 * eye.weights[y, x, corner], row(normals, 3 * t + corner))
                    )
                normal = _unit(normal)
                facing = max(dot(normal, to_sun), 0.0)
                direct = _sunlight(sun, point, 4 / (facing + 0.1))
                light = (
                    0.3
                    + 0.12 * normal[2]
                    - 0.22 * dot(normal, _unit(forward))
                    + 0.5 * facing * direct
                )
                gleam = 0.3 * direct * max(dot(normal, halfway), 0.0) ** 40
                colour = add(scale(light, row(colours, t)), (gleam, gleam, gleam))
            elif to_floor < np.inf:
                odd = (math.floor(point[0] / tile) + math.floor(point[1] / tile)) % 2
                colour = scale(
                    (1 - 0.05 * odd) * (0.68 + 0.32 * _sunlight(sun, point, 0.0)), colour
                )
            for channel in range(3):
                picture[y, x, channel] = min(255.0, 255 * colour[channel])
