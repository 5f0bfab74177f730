"""Cloth: the mesh's own triangles, with vertices at one position joined."""

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area_vectors
from pliant.geometry.topology import distinct, first_twins
from pliant.model.bodies.cage import shaped
from pliant.model.discretisation import Discretisation, lumped
from pliant.scene.body import Body


def cloth_form(body: Body) -> Discretisation:
    """Doubled faces count once and flat ones not at all. A vertex in no face stays put."""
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
    return Discretisation(
        rest,
        volumes,
        _carried(rest, faces[~sound], volumes > 0)[node],
        triangles,
        faces=faces[sound],
    )


def _carried(rest: Array, flat: Array, live: Array) -> Embedding:
    """Each node by itself, but one that has only flat faces rides on the line that they lie in."""
    carried, flat = Embedding.at_nodes(arange(len(rest))), flat[~live[flat].all(axis=1)]
    stranded = np.take_along_axis(flat, live[flat].argmin(axis=1)[:, None], axis=1)
    lines = components(np.where(live[flat], stranded, flat), len(rest))[stranded[:, 0]]
    for line in np.unique(lines):
        nodes = np.unique(flat[lines == line])
        ends, riders = nodes[live[nodes]], nodes[~live[nodes]]
        if len(ends) > 1:
            along = rest[:, np.ptp(rest[ends], axis=0).argmax()]
            a, b = ends[along[ends].argmin()], ends[along[ends].argmax()]
            shares = (along[riders] - along[a]) / (along[b] - along[a])
            carried.nodes[riders] = a, b, a, a
            carried.weights[riders, :2] = np.column_stack([1 - shares, shares])
    return carried
