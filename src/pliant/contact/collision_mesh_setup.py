"""Joins the visible surfaces of some bodies into one collision mesh."""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.collision_mesh import Surface
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area_vectors, vertex_normals
from pliant.geometry.topology import distinct, sides, welded
from pliant.model.discretisation import Discretisation, lumped
from pliant.model.model import BodyModel, Model, skin


def build_surface(
    model: Model,
    bodies: Sequence[BodyModel],
    faces: Sequence[Array] | None = None,
    probes: Sequence[Embedding | None] | None = None,
) -> tuple[Surface, Embedding]:
    """The embedding counts nodes through these bodies in turn.

    `faces` stand in for each body's `contact_faces`, and `probes` follow its cage's supports.
    """
    parts, vertex_count, node_count = [], 0, 0
    for index, body in enumerate(bodies):
        given = faces[index] if faces else contact_faces(body.discrete)[1]
        embedding, facets, real = _facets(body.discrete, given, probes[index] if probes else None)
        own = _vertex_data(body, embedding.apply(model.positions[body.nodes]), facets, real)
        own |= {"body": np.full(len(embedding), index, np.int64), "facets": facets + vertex_count}
        own["radius"] = body.skins(embedding.nodes[:, 0])
        own["slickness"] = body.slickness(embedding)
        parts.append(own | {"nodes": embedding.nodes + node_count, "weights": embedding.weights})
        vertex_count, node_count = (
            vertex_count + len(embedding),
            node_count + len(body.discrete.positions),
        )
    joined = {name: np.concatenate([part[name] for part in parts]) for name in parts[0]}
    carriers = Embedding(joined.pop("nodes").astype(np.int32), joined.pop("weights"))
    facets = joined["facets"] = joined["facets"].astype(np.int64, "C")

    (own_vertices, own_edges), directed = np.full((2, len(facets), 3), -1, np.int64), sides(facets)
    own_vertices.flat[np.unique(facets, return_index=True)[1]] = arange(vertex_count)
    firsts = np.sort(distinct(directed)[0])
    firsts = firsts[directed[firsts, 0] != directed[firsts, 1]]
    own_edges.flat[firsts], edges = arange(len(firsts)), directed[firsts]
    spacing = float(np.median(np.linalg.norm(np.diff(joined["start"][edges], axis=1), axis=2)))
    joined |= {"edges": edges, "own_vertices": own_vertices, "own_edges": own_edges}
    return Surface(**joined, spacing=spacing), carriers


def _vertex_data(body: BodyModel, start: Array, facets: Array, real: int) -> dict[str, Array]:
    count, on_rod = len(start), bool(len(body.discrete.edges))
    if on_rod:
        spans = start[facets[:, 1]] - start[facets[:, 0]]
        lengths, axis = np.linalg.norm(spans, axis=1), np.zeros_like(start)
        axis[facets[:, 0]] = axis[facets[:, 1]] = spans / lengths[:, None]
        area = lumped(facets[:, :2], 2 * skin(body.body) * lengths, count)
    else:
        axis = vertex_normals(start, facets)
        area = lumped(facets, np.linalg.norm(area_vectors(start, facets), axis=1), count)
    if count > real:
        area = np.minimum(np.where(area > 0, area, np.inf), body.cage.cell_size**2)
    return {
        "start": start,
        "axis": axis,
        "on_rod": np.full(count, on_rod),
        "area": area,
        "probe": arange(count) >= real,
    }


def _points(discrete: Discretisation) -> Embedding:
    return (
        Embedding.at_nodes(arange(len(discrete.positions)))
        if len(discrete.faces) or len(discrete.edges)
        else discrete.embedding
    )


def contact_faces(discrete: Discretisation) -> tuple[Array, Array]:
    """A body's points at rest, and its triangles with none doubled or collapsed."""
    points = _points(discrete).apply(discrete.positions)
    triangles = discrete.faces if len(discrete.faces) else welded(points, discrete.triangles)
    return points, triangles[np.sort(distinct(triangles)[0])]


def _facets(
    discrete: Discretisation, triangles: Array, more: Embedding | None
) -> tuple[Embedding, Array, int]:
    """A body's contact vertices and facets, and how many of those vertices are not probes."""
    if len(discrete.edges):
        used, edges = np.unique(discrete.edges, return_inverse=True)
        return Embedding.at_nodes(used), edges.reshape(-1, 2)[:, [0, 1, 1]], len(used)
    used, facets = np.unique(triangles, return_inverse=True)
    points, facets = _points(discrete)[used], facets.reshape(-1, 3)
    if discrete.cage is None:
        return points, facets, len(points)
    joined = Embedding.joined(points, discrete.cage.supports, *([more] if more else []))
    lone = np.repeat(arange(len(points), len(joined)), 3).reshape(-1, 3)
    return joined, np.concatenate([facets, lone]), len(points)
