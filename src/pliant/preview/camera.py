"""An orthographic view."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array
from pliant.geometry.rotations import rotation_matrix


@dataclass(frozen=True)
class Camera:
    axes: Array  # Rows: right, down and forward, in pixels a metre.
    offset: Array
    shape: tuple[int, int]

    @staticmethod
    def framing(points: Array, azimuth: float, elevation: float, shape: tuple[int, int]) -> Camera:
        """Sees all the points, from angles in degrees. At zero it looks along +Y."""
        axes = rotation_matrix((-90 - elevation, 0, azimuth)).T
        seen = points @ axes.T
        low, high = seen.min(axis=0), seen.max(axis=0)
        zoom = 0.9 * float((np.array(shape[::-1]) / np.maximum(high - low, 1e-12)[:2]).min())
        middle = np.array([shape[1] / 2, shape[0] / 2, 0])
        return Camera(np.ascontiguousarray(zoom * axes), middle - zoom * (low + high) / 2, shape)

    def project(self, points: Array) -> Array:
        return np.asarray(points @ self.axes.T + self.offset)

    @property
    def forward(self) -> Array:
        return np.asarray(self.axes[2] / np.linalg.norm(self.axes[2]))
