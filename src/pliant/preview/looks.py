"""The surface that is drawn for a body: its own, or for a rod a rounded tube along each edge."""

import numpy as np

from pliant.arrays import Array, arange
from pliant.bakes.reading import Bake
from pliant.geometry.shapes import ball
from pliant.model.simulation_mesh import SOFT


class Look:
    def __init__(self, bake: Bake, name: str) -> None:
        entry = bake.manifest["bodies"][bake.bodies.index(name)]
        self._bake, self._name, self._edges = bake, name, bake.edges(name)
        self.is_collider, self.triangles = entry["kind"] == "collider", bake.triangles(name)
        self.is_soft = entry["kind"] in SOFT
        if len(self._edges):
            self._cap, triangles = ball(entry["settings"]["radius"], 3)
            self.triangles = np.concatenate(
                triangles + len(self._cap) * arange(len(self._edges))[:, None, None]
            )

    def stretch(self, frame: int) -> Array:
        """By triangle, for a solid, a cloth or a rod."""
        by_vertex = self._bake.stretch(self._name, frame)
        if not len(self._edges):
            return np.asarray(by_vertex[self.triangles].mean(axis=1))
        by_edge = by_vertex[self._edges].mean(axis=1)
        return np.repeat(by_edge, len(self.triangles) // len(by_edge))

    def vertices(self, frame: int) -> Array:
        positions = self._bake.positions(self._name, frame)
        if not len(self._edges):
            return positions
        # Each half of a ball goes to one end of the edge.
        start, end = positions[self._edges.T]
        ahead = (end - start) @ self._cap.T > 0
        return (np.where(ahead[:, :, None], end[:, None], start[:, None]) + self._cap).reshape(
            -1, 3
        )
