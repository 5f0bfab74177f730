"""Cloth: the mesh's own triangles, with vertices at one position joined."""

import numpy as np

from pliant.errors import InputError
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area_vectors
from pliant.geometry.topology import distinct, first_twins
from pliant.model.caging import shaped
from pliant.model.form import Form, lumped
from pliant.scene.body import Body


def cloth_form(body: Body) -> Form:
    """Doubled faces count once and flat ones not at all. A vertex left with no face stays put."""
    vertices, triangles = shaped(body)
    kept, node = np.unique(first_twins(vertices), return_inverse=True)
    rest, faces = vertices[kept], node[triangles]
    faces = faces[np.sort(distinct(faces)[0])]
    areas = np.linalg.norm(area_vectors(rest, faces), axis=1)
    sound = areas > 1e-8 * np.ptp(rest[faces], axis=1).max(axis=1) ** 2
    if not sound.any():
        raise InputError(
            "the mesh has no face with any area, and cloth needs a surface. Add faces."
        )
    volumes = lumped(faces[sound], body.thickness * areas[sound], len(rest))
    return Form(rest, volumes, Embedding.at_nodes(node), triangles, faces=faces[sound])
