"""The visible surfaces of some bodies, joined into one mesh for contact."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area_vectors
from pliant.geometry.topology import distinct, sides, welded
from pliant.model.form import Form, lumped
from pliant.model.model import BodyModel, Model, skin


class Surface(NamedTuple):
    """A facet is a triangle, a rod's edge (a, b, b) or a lone probe (a, a, a).

    Each vertex and edge belongs to one facet only, so that a pair of them is met only once.
    """

    start: Array  # By vertex: its position on the start frame,
    radius: Array
    area: Array
    body: Array
    probe: Array  # and whether it only helps a coarse mesh to carry its cage.
    edges: Array
    facets: Array
    own_vertices: Array  # By facet, three each, with -1 for none.
    own_edges: Array
    spacing: float  # The median length of an edge.


def build_surface(model: Model, bodies: Sequence[BodyModel]) -> tuple[Surface, Embedding]:
    """The embedding counts nodes through these bodies in turn."""
    columns, vertex_count, node_count = [], 0, 0
    for index, body in enumerate(bodies):
        embedding, facets, real = _facets(body.form)
        start, count = embedding.apply(model.positions[body.nodes]), len(embedding)
        lengths = np.linalg.norm(start[facets[:, 1]] - start[facets[:, 0]], axis=1)
        strips = 2 * skin(body.body) * lengths * (facets[:, 1] == facets[:, 2])
        area = lumped(facets, np.linalg.norm(area_vectors(start, facets), axis=1) + strips, count)
        if count > real:
            area = np.minimum(np.where(area > 0, area, np.inf), body.cage.cell_size**2)
        by_vertex = (
            start,
            np.full(count, skin(body.body)),
            area,
            np.full(count, index),
            np.arange(count) >= real,
        )
        columns.append(
            (*by_vertex, facets + vertex_count, embedding.nodes + node_count, embedding.weights)
        )
        vertex_count, node_count = vertex_count + count, node_count + len(body.form.rest)
    start, radius, area, owner, probe, facets, nodes, weights = map(
        np.concatenate, zip(*columns, strict=True)
    )

    own_vertices, own_edges, directed = (
        np.full(facets.size, -1),
        np.full(facets.size, -1),
        sides(facets),
    )
    own_vertices[np.unique(facets, return_index=True)[1]] = np.arange(len(start))
    firsts = np.sort(distinct(directed)[0])
    firsts = firsts[directed[firsts, 0] != directed[firsts, 1]]
    own_edges[firsts] = np.arange(len(firsts))
    spacing = float(np.median(np.linalg.norm(np.diff(start[directed[firsts]], axis=1), axis=2)))
    facets, edges = facets.astype(np.int64, "C"), directed[firsts].astype(np.int64)
    owned = own_vertices.reshape(-1, 3), own_edges.reshape(-1, 3)
    surface = Surface(start, radius, area, owner, probe, edges, facets, *owned, spacing)
    return surface, Embedding(nodes.astype(np.int32), weights)


def _facets(form: Form) -> tuple[Embedding, Array, int]:
    """A body's contact vertices and facets, and how many of those vertices are not probes."""
    if len(form.edges):
        return form.embedding, form.edges[:, [0, 1, 1]], len(form.embedding)
    if len(form.faces):
        points, triangles = Embedding.at_nodes(np.arange(len(form.rest))), form.faces
    else:
        points, triangles = form.embedding, welded(form.embedding.apply(form.rest), form.triangles)
    used, facets = np.unique(triangles[np.sort(distinct(triangles)[0])], return_inverse=True)
    points, facets = points[used], facets.reshape(-1, 3)
    if form.cage is None:
        return points, facets, len(points)
    probes = form.cage.supports
    lone = np.repeat(len(points) + np.arange(len(probes)), 3).reshape(-1, 3)
    joined = Embedding(
        np.concatenate([points.nodes, probes.nodes]),
        np.concatenate([points.weights, probes.weights]),
    )
    return joined, np.concatenate([facets, lone]), len(points)
