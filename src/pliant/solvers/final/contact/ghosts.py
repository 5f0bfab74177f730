"""Keeps what slides from catching on the edges and vertices within a smooth surface.

The way to a point beside such a feature leans over a face, and a plane across it would be a ramp or
a wall. So the normal is turned until no neighbour of the feature rises along it. In a hollow,
where one still does, it is left alone: it would flip between the faces, and never settle. So it is
for cloth and rods on a crest, which wrap around it and would tremble.
"""

from typing import NamedTuple, TypeAlias

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.jit import inlined
from pliant.contact.candidates import Corners
from pliant.contact.collision_mesh import Surface
from pliant.geometry.closest_points import Weights
from pliant.geometry.vectors import NULL, Vector, across, add, dot, norm, row, scale, subtract

_RISE = 1e-3  # The sine below which a neighbour does not count.
_FLAT = 0.1  # Likewise, for one that falls away under cloth.
_LEAST_LEFT = 0.1  # Of a normal. With less, the point is not over the surface.


class Rings(NamedTuple):
    """Each vertex's neighbours."""

    starts: Array
    vertices: Array
    is_thin: Array  # By vertex, whether it is cloth's or a rod's.

    @staticmethod
    def of(surface: Surface, is_wanted: Array, is_thin: Array) -> "Rings":
        """Only for the bodies that are wanted. Both flags are by body."""
        edges = surface.edges[is_wanted[surface.body[surface.edges[:, 0]]]].astype(np.int64)
        order = np.argsort(edges.ravel(), kind="stable")
        starts = np.searchsorted(edges.ravel()[order], arange(len(surface.body) + 1))
        return Rings(starts, edges[:, ::-1].ravel()[order], is_thin[surface.body])


Moment: TypeAlias = tuple[Array, Array, float]  # Between two sets of vertices.


@inlined
def _step(now: Moment, v: int, other: int) -> Vector:
    before, after, share = now
    first, last = (
        subtract(row(before, other), row(before, v)),
        subtract(row(after, other), row(after, v)),
    )
    return add(first, scale(share, subtract(last, first)))


@inlined
def _steepest(
    rings: Rings, now: Moment, v: int, other: int, held: Vector, way: Vector, least: float
) -> Vector:
    """The direction, across `held`, of the neighbour of both vertices that rises most, or zero."""
    best, most = NULL, least
    for k in range(rings.starts[v], rings.starts[v + 1]):
        whole = _step(now, v, rings.vertices[k])
        rise, step = dot(whole, way), across(whole, held)
        if rise > 0 and rise * rise > most * most * dot(step, step) > 1e-4 * most * most * dot(
            whole, whole
        ):
            is_common = other == v
            for m in range(rings.starts[other], rings.starts[other + (other != v)]):
                is_common |= rings.vertices[m] == rings.vertices[k]
            if is_common:
                best, most = scale(1 / norm(step), step), rise / norm(step)
    return best


@inlined
def upright(
    rings: Rings, now: Moment, corners: Corners, weights: Weights, normal: Vector
) -> Vector:
    """For the closest points of a pair."""
    for sign in (1.0, -1.0):
        v, other, count = 0, 0, 0
        for k in range(4):
            if sign * weights[k] > 0:
                v, other, count = v if count else corners[k], corners[k], count + 1
        if not 0 < count < 3 or rings.starts[v] == rings.starts[v + 1]:
            continue
        way, held = scale(-sign, normal), _step(now, v, other)
        held = scale(1 / (norm(held) + 1e-300), held)
        way = across(way, held)  # The other side may have turned it along this edge.
        for _ in range(3 - count):
            held = _steepest(rings, now, v, other, held, way, _RISE)
            way = across(way, held)
            if dot(held, held) == 0:
                break
        rising = _steepest(rings, now, v, other, NULL, way, _RISE)
        if dot(rising, rising) == 0 and rings.is_thin[corners[3 if sign > 0 else 0]]:
            rising = _steepest(rings, now, v, other, NULL, scale(-1.0, way), _FLAT * norm(way))
        if norm(way) > _LEAST_LEFT and dot(rising, rising) == 0:
            normal = scale(-sign / norm(way), way)
    return normal
