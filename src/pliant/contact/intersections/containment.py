"""Which surfaces have an inside, and what lies in it."""

from functools import cached_property

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.collision_mesh import Surface
from pliant.geometry.enclosing import encloses
from pliant.geometry.measures import area, signed_volume
from pliant.geometry.orienting import oriented
from pliant.geometry.winding import hole_caps

_HOLES = 0.05  # Of its area: a surface with less missing has an inside.


def facing_out(points: Array, triangles: Array) -> tuple[Array, bool]:
    """The triangles, and whether they enclose anything. If so, they face out."""
    alike = oriented(points, triangles)
    caps, whole = hole_caps(points, alike).reshape(-1, 3), area(points, alike)
    volume = signed_volume(points, alike)
    holes = area(caps, arange(len(caps)).reshape(-1, 3))
    if holes > _HOLES * whole or not abs(volume) > 1e-6 * whole**1.5:
        return triangles, False
    return alike[:, :: 1 if volume > 0 else -1], True


class Hull:
    """One body's share of a surface."""

    def __init__(self, surface: Surface, body: int) -> None:
        corner, self._surface = surface.facets[:, 0], surface
        self.facets = np.flatnonzero((surface.body[corner] == body) & ~surface.probe[corner])
        self.radius = float(surface.radius[corner[self.facets[0]]])
        self.size = float(np.ptp(surface.start[surface.facets[self.facets]], axis=(0, 1)).max())

    @cached_property
    def _outward(self) -> tuple[Array, bool]:
        corners = self._surface.facets[self.facets]
        if self._surface.on_rod[corners[0, 0]]:
            return corners, False
        first = corners.min()
        points = self._surface.start[first : corners.max() + 1]
        triangles, closed = facing_out(points, corners - first)
        return first + (triangles if closed else oriented(points, triangles)), closed

    @property
    def corners(self) -> Array:
        """By facet. They are wound alike, and outward if it is closed."""
        return self._outward[0]

    @property
    def is_closed(self) -> bool:
        return self._outward[1]

    def holds(self, x: Array, points: Array) -> Array:
        """Which of a few points are inside it, with the surface's vertices at `x`."""
        corners = x[self.corners]
        return np.array([self.is_closed and encloses(corners, p) for p in points], np.bool_)


def hulls_of(surface: Surface) -> list[Hull]:
    return [Hull(surface, body) for body in range(surface.body[-1] + 1)]
