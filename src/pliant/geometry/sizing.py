"""Chooses a cage's cell size and foretells its cost, without building it."""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array
from pliant.geometry.measures import area_vectors, signed_volume

DEFAULT_CELLS = 4000


@dataclass(frozen=True)
class Extent:
    """The measures of a mesh that decide the size of its cage."""

    size: Array  # Of the bounding box.
    volume: float
    staircase: float  # The area of the surface's shadows along the three axes, back and front.

    @staticmethod
    def of(vertices: Array, triangles: Array) -> Extent:
        size = np.ptp(vertices, axis=0)
        volume = min(abs(signed_volume(vertices, triangles)), float(size.prod()))
        return Extent(size, volume, float(abs(area_vectors(vertices, triangles)).sum()))

    def cell_size(self, resolution: float) -> float:
        """The cell nearest to `resolution`, or to a default, that divides the longest side.

        The ends of a bar then lie on lattice planes, so pins there hold no more than the end.
        """
        longest = float(self.size.max())
        return longest / max(
            1.0, round(longest / (resolution or self.resolution_for(DEFAULT_CELLS)))
        )

    def resolution_for(self, cells: float) -> float:
        """The cell size that gives about this many cells."""
        low, high = 1e-6 * float(self.size.max()), float(self.size.max())
        for _ in range(30):
            middle = math.sqrt(low * high)
            low, high = (middle, high) if self.cells(middle) > cells else (low, middle)
        return high

    def grid(self, cell: float) -> Array:
        """Cells along each axis, as floats because an absurd cell size overflows integers."""
        return np.maximum(np.ceil(self.size / cell - 1e-4), 1)

    def cells(self, cell: float, hollow: int = 0) -> float:
        touched = self.staircase / cell**2 + float(self.size.sum()) / cell
        solid = min(self.volume / cell**3 + 0.5 * touched, float(self.grid(cell).prod()))
        return max(1.0, min(solid, hollow * touched) if hollow else solid)

    def nodes(self, cell: float, hollow: int = 0) -> float:
        skin = (
            self.staircase / cell**2 * (1.0 if hollow else 0.5) + 3 * float(self.size.sum()) / cell
        )
        return min(self.cells(cell, hollow) + skin, float((self.grid(cell) + 1).prod()))
