"""Points as weighted sums of nodes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.jit import kernel
from pliant.geometry.vectors import add, put, row, scale


@dataclass(frozen=True, eq=False)
class Embedding:
    nodes: Array  # (points, width) int32. The width is 4, but for hair.
    weights: Array  # Likewise, in float64. The row of a point sums to one.

    @staticmethod
    def at_nodes(nodes: Array) -> Embedding:
        """Points that are nodes themselves."""
        weights = np.tile([1.0, 0, 0, 0], (len(nodes), 1))
        return Embedding(np.repeat(nodes.astype(np.int32)[:, None], 4, axis=1), weights)

    @staticmethod
    def in_tets(points: Array, nodes: Array, tets: Array) -> Embedding:
        """Each point in the tet on its row, or all in one. A point may lie outside its tet."""
        corners = nodes[tets]
        inverse = np.linalg.inv(corners[:, 1:] - corners[:, :1])
        shares = ((points - corners[:, 0])[:, None] @ inverse)[:, 0]
        weights = np.column_stack([1 - shares.sum(axis=1), shares])
        return Embedding(np.broadcast_to(tets, weights.shape).astype(np.int32, "C"), weights)

    @staticmethod
    def in_triangles(points: Array, nodes: Array, faces: Array) -> Embedding:
        """Each point, as it projects on the plane of the face on its row."""
        spans = nodes[faces[:, 1:]] - nodes[faces[:, :1]]
        offsets = (points - nodes[faces[:, 0]])[:, :, None]
        u, v = np.linalg.solve(spans @ spans.swapaxes(1, 2), spans @ offsets)[:, :, 0].T
        weights = np.column_stack([1 - u - v, u, v, 0 * u])
        return Embedding(faces[:, [0, 1, 2, 0]].astype(np.int32, "C"), weights)

    @staticmethod
    def joined(*parts: Embedding) -> Embedding:
        nodes, weights = [part.nodes for part in parts], [part.weights for part in parts]
        return Embedding(np.concatenate(nodes), np.concatenate(weights))

    def __len__(self) -> int:
        return len(self.nodes)

    def __getitem__(self, points: Array | slice) -> Embedding:
        return Embedding(self.nodes[points], self.weights[points])

    def heaviest(self) -> Array:
        """The node that carries most of each point."""
        return np.take_along_axis(self.nodes, self.weights.argmax(axis=1)[:, None], axis=1)[:, 0]

    def apply(self, node_values: Array) -> Array:
        """Interpolates an array of shape (nodes, 3) at the points."""
        values = np.empty((len(self), 3))
        _interpolate(
            self.nodes, self.weights, np.ascontiguousarray(node_values, np.float64), values
        )
        return values


@kernel
def _interpolate(nodes: Int32, weights: Array, node_values: Array, values: Array) -> None:
    for point in range(len(nodes)):
        value = (0.0, 0.0, 0.0)
        for corner in range(nodes.shape[1]):
            own = row(node_values, nodes[point, corner])
            value = add(value, scale(weights[point, corner], own))
        put(values, point, value)
