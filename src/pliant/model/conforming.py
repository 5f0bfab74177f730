"""A solid that is simulated on its mesh's own tets."""

import numpy as np

from pliant.errors import InputError
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import tet_volumes
from pliant.geometry.nearest import nearest
from pliant.model.caging import shaped
from pliant.model.form import Form, lumped
from pliant.scene.body import Body


def conforming_form(body: Body) -> Form:
    vertices, triangles = shaped(body)
    used, tets = np.unique(body.mesh.tets, return_inverse=True)
    rest, tets = vertices[used], tets.reshape(-1, 4)
    if np.prod(np.sign(body.scale)) < 0:
        tets = tets[:, [0, 1, 3, 2]]
    volumes, sizes = tet_volumes(rest, tets), np.ptp(rest[tets], axis=1).max(axis=1)
    if len(flat := np.flatnonzero(volumes <= 1e-10 * sizes**3)):
        raise InputError(
            f"tet {flat[0]} is flat, one of {len(flat)}. Mesh the body again.",
            vertices=body.mesh.tets[flat].ravel(),
        )

    # Nodes that are no tet's corner, such as those of second-order tets, ride the nearest tet.
    embedding = Embedding.at_nodes(np.searchsorted(used, np.arange(len(vertices))))
    loose = np.setdiff1d(np.arange(len(vertices)), used)
    riders = Embedding.in_tets(
        vertices[loose], rest, tets[nearest(rest[tets].mean(axis=1), vertices[loose])]
    )
    embedding.nodes[loose], embedding.weights[loose] = riders.nodes, riders.weights
    return Form(
        rest, lumped(tets, volumes, len(rest)), embedding, triangles, tets=tets, tet_volumes=volumes
    )
