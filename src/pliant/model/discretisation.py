"""A body cut into nodes and elements, in its own space once scaled."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from pliant.arrays import Array
from pliant.geometry import lattice
from pliant.geometry.cage import Cage
from pliant.geometry.embedding import Embedding
from pliant.geometry.following import Follower
from pliant.materials.rest_shape import RestShape


def _none(*shape: int) -> Callable[[], Array]:
    return lambda: np.zeros((0, *shape), np.int32)


@dataclass(frozen=True, eq=False)
class Discretisation:
    positions: Array  # Of the nodes, as the body starts.
    volumes: Array  # The material that each node carries.
    embedding: Embedding  # The mesh's vertices.
    triangles: Array  # The visible faces, by vertex.
    faces: Array = field(default_factory=_none(3))  # By node: cloth's, a rod's, a solid's.
    edges: Array = field(default_factory=_none(2))
    tets: Array = field(default_factory=_none(4))
    tet_volumes: Array = field(default_factory=_none())
    cage: Cage | None = None
    pattern: Array | None = None  # Of cloth; see `RestShape`.
    warp: Array | None = None
    radii: Array | None = None  # Of a rod, likewise.

    @property
    def normals(self) -> Embedding | None:
        """By vertex of a rod that twists, a vector that turns with its material."""
        return None

    @property
    def dampings(self) -> Array:
        """By node, a factor on the body's `damping`."""
        return np.ones(len(self.positions))

    @property
    def material(self) -> slice:
        """The nodes that are no ghosts."""
        return slice(len(self.positions))

    @property
    def rest_shape(self) -> RestShape:
        elements = self.edges, self.faces, self.tets, self.tet_volumes
        return RestShape(self.positions, *elements, self.warp, self.pattern, radii=self.radii)

    @staticmethod
    def caged(cage: Cage, triangles: Array) -> Discretisation:
        volumes = np.outer(cage.fill, lattice.VOLUMES).ravel() * cage.cell_size**3
        return Discretisation(
            cage.nodes,
            cage.node_volumes(),
            cage.vertices,
            triangles,
            tets=cage.tets,
            tet_volumes=volumes,
            cage=cage,
        )

    def spread(self, vertex_weights: Array) -> Array:
        """The highest weight that each node carries."""
        if self.cage:
            return self.cage.spread(vertex_weights)
        weights = np.zeros(len(self.positions))
        vertex, corner = np.nonzero(abs(self.embedding.weights) > 1e-3)
        np.maximum.at(weights, self.embedding.nodes[vertex, corner], vertex_weights[vertex])
        return weights

    def follower(self, heeded: Array | None = None) -> Follower:
        none = self.embedding[:0], np.zeros(0, np.int64)
        cuts, faces = (self.cage.cuts, self.cage.cut_triangles) if self.cage else none
        return Follower(
            self.positions, self.tets, self.triangles, self.embedding, cuts, faces, heeded
        )

    @cached_property
    def _follower(self) -> Follower:
        return self.follower()

    def blend(self, vertex_values: Array) -> Array:
        """By node, the mean of the values on the surface around it."""
        if len(self.tets):
            return self._follower.blend(vertex_values)
        nodes = self.embedding.nodes[:, 0]
        return np.bincount(nodes, vertex_values) / np.bincount(nodes)

    def posed(self, vertices: Array) -> Array:
        """The nodes that put the mesh's vertices in these places."""
        if len(self.tets):
            return self._follower.pose(vertices)
        return np.column_stack([self.blend(axis) for axis in vertices.T])


@dataclass(frozen=True, eq=False, kw_only=True)
class TetMesh(Discretisation):
    """Tets that were made for a surface. Its `faces` are their boundary."""

    split: Array  # The nodes that were added to the surface,
    supports: Array  # and for each, three nodes of the edge or triangle that it lies in.
    messages: tuple[str, ...]

    def spread(self, vertex_weights: Array) -> Array:
        """A face that was split is held with its corners."""
        weights = super().spread(vertex_weights)
        weights[self.split] = weights[self.supports].min(axis=1)
        return weights


def lumped(elements: Array, volumes: Array, count: int) -> Array:
    """Each element's volume, shared equally among its nodes."""
    corners = elements.shape[1]
    return np.bincount(elements.ravel(), np.repeat(volumes / corners, corners), count)
