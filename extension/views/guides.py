"""The points that each overlay is drawn through, in metres. Lines are pairs of rows."""

import numpy as np

from pliant.arrays import Array
from pliant.geometry.measures import vertex_normals
from pliant.geometry.topology import sides

from .display_data import Source

MOST_GUIDES = 512


def _vertices(source: Source, nodes: Array) -> Array:
    """`Embedding.apply` may have to be compiled, which must not happen while drawing."""
    return np.einsum("vc,vca->va", source.embedding.weights, nodes[source.embedding.nodes])


def _sampled(count: int, most: int) -> Array:
    return np.linspace(0, count - 1, min(count, most)).astype(np.int64)


def mesh_lines(source: Source, nodes: Array) -> Array:
    if source.soft:
        return nodes[source.soft.edges.ravel()]
    return _vertices(source, nodes)[sides(source.triangles).ravel()]


def fixed_points(source: Source, nodes: Array) -> Array:
    if source.soft:
        return nodes[source.soft.held]
    return _vertices(source, nodes) if source.is_fixed else nodes[:0]


def thickness_lines(source: Source, nodes: Array) -> Array:
    """Along the normals of a surface, and as crosses over a rod."""
    if not source.reach:
        return nodes[:0]
    if source.soft and source.corners == 2:
        edges = source.soft.elements
        start, end = nodes[edges[_sampled(len(edges), MOST_GUIDES // 2)].T]
        across = np.linalg.svd((end - start)[:, None])[2][:, 1:]
        centres, directions = np.repeat((start + end) / 2, 2, axis=0), across.reshape(-1, 3)
    else:
        vertices, used = _vertices(source, nodes), np.unique(source.triangles)
        chosen = used[_sampled(len(used), MOST_GUIDES)]
        centres, directions = vertices[chosen], vertex_normals(vertices, source.triangles)[chosen]
    arms = source.reach * directions
    return np.stack([centres - arms, centres + arms], axis=1).reshape(-1, 3)
