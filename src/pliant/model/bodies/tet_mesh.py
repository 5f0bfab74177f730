"""A solid that is simulated on tets that share its surface: its mesh's own, or made for it."""

from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.geometry.cleaning import CRACK
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import tet_volumes
from pliant.geometry.nearest import nearest
from pliant.geometry.quality import flat_tets
from pliant.model.bodies.cage import shaped
from pliant.model.discretisation import Discretisation, TetMesh, lumped
from pliant.model.meshing.mesher import mesh_body
from pliant.scene.body import Body


def conforming_form(body: Body) -> Discretisation:
    vertices, triangles = shaped(body)
    tets = body.mesh.tets[:, [0, 1, 3, 2]] if np.prod(np.sign(body.scale)) < 0 else body.mesh.tets
    if len(flat := flat_tets(vertices, tets)):
        raise InputError(
            f"tet {flat[0]} is flat, one of {len(flat)}. Mesh the body again.",
            vertices=tets[flat].flat,
        )
    return _form(vertices, tets, triangles)


def meshed_form(body: Body, node_budget: int) -> Discretisation:
    meshed = mesh_body(body, node_budget=node_budget)
    discrete = _form(meshed.mesh.vertices, meshed.mesh.tets, shaped(body)[1])
    node = discrete.embedding.nodes[:, 0]
    own: dict[str, Any] = {
        "embedding": discrete.embedding[: len(body.mesh.vertices)],
        "faces": node[meshed.mesh.triangles].astype(np.int64),
    }
    return TetMesh(
        **vars(discrete) | own,
        split=node[meshed.split],
        supports=node[meshed.supports],
        messages=meshed.messages,
    )


def _form(vertices: Array, tets: Array, triangles: Array) -> Discretisation:
    used, tets = np.unique(tets, return_inverse=True)
    rest, tets = vertices[used], tets.reshape(-1, 4)
    volumes = tet_volumes(rest, tets)

    # A vertex that is no tet's corner is one with the node that it lies on, as along a seam.
    node, loose = np.zeros(len(vertices), np.int64), np.setdiff1d(arange(len(vertices)), used)
    node[used], node[loose] = arange(len(used)), nearest(rest, vertices[loose])
    gaps = np.linalg.norm(vertices[loose] - rest[node[loose]], axis=1)
    # Any other, such as a node of a second-order tet, rides the nearest tet.
    embedding, loose = (
        Embedding.at_nodes(node),
        loose[gaps > 7 * CRACK * np.ptp(rest, axis=0).max()],
    )
    riders = Embedding.in_tets(
        vertices[loose], rest, tets[nearest(rest[tets].mean(axis=1), vertices[loose])]
    )
    embedding.nodes[loose], embedding.weights[loose] = riders.nodes, riders.weights
    return Discretisation(
        rest, lumped(tets, volumes, len(rest)), embedding, triangles, tets=tets, tet_volumes=volumes
    )
