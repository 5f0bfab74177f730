"""A body cut into nodes and elements, in its own space once scaled."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np

from pliant.arrays import Array
from pliant.geometry import lattice
from pliant.geometry.cage import Cage
from pliant.geometry.embedding import Embedding


def _none(width: int) -> Array:
    return field(default_factory=lambda: np.zeros((0, width), np.int32))


@dataclass(frozen=True, eq=False)
class Form:
    rest: Array  # The nodes.
    volumes: Array  # The material that each node carries.
    embedding: Embedding  # The mesh's vertices.
    triangles: Array  # The visible faces, by vertex.
    faces: Array = _none(3)  # The elements, by node: of cloth, of a rod, and of a solid.
    edges: Array = _none(2)
    tets: Array = _none(4)
    tet_volumes: Array = _none(1)
    cage: Cage | None = None

    @staticmethod
    def caged(cage: Cage, triangles: Array) -> Form:
        volumes = np.outer(cage.fill, lattice.VOLUMES).ravel() * cage.cell_size**3
        return Form(
            cage.nodes, cage.node_volumes(), cage.vertices, triangles, tets=cage.tets, tet_volumes=volumes, cage=cage
        )

    def spread(self, vertex_weights: Array) -> Array:
        """The highest weight that each node carries."""
        if self.cage:
            return self.cage.spread(vertex_weights)
        weights = np.zeros(len(self.rest))
        vertex, corner = np.nonzero(self.embedding.weights > 1e-3)
        np.maximum.at(weights, self.embedding.nodes[vertex, corner], vertex_weights[vertex])
        return weights


def lumped(elements: Array, volumes: Array, count: int) -> Array:
    """Each element's volume, shared equally among its nodes."""
    corners = elements.shape[1]
    return np.bincount(elements.ravel(), np.repeat(volumes / corners, corners), count)
