"""Colliders. Four nodes carry one that keeps its shape; one that deforms has a node a vertex."""

import numpy as np

from pliant.arrays import arange
from pliant.errors import InputError
from pliant.geometry.embedding import Embedding
from pliant.geometry.topology import welded
from pliant.model.bodies.rigid import TET
from pliant.model.discretisation import Discretisation
from pliant.model.pose import Pose
from pliant.scene.body import Body


def collider_form(body: Body, start: Pose) -> Discretisation:
    """Its nodes are not scaled, since its scale can be keyed."""
    vertices, triangles = body.mesh.vertices, body.mesh.triangles
    if not len(welded(vertices, triangles)):
        raise InputError(
            "the mesh has no faces for anything to touch. Add faces, or set its shape."
        )
    triangles = triangles[:, :: int(np.sign(start.transforms[0, 2]).prod())].copy()
    if start.vertices is not None:
        return Discretisation(
            start.vertices,
            np.zeros(len(vertices)),
            Embedding.at_nodes(arange(len(vertices))),
            triangles,
        )
    rest = vertices.min(axis=0) + 3 * np.ptp(vertices, axis=0).max() * np.eye(4, 3, -1)
    return Discretisation(
        rest, np.zeros(4), Embedding.in_tets(vertices, rest, TET), triangles, tets=TET
    )
