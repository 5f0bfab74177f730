"""Cloth: the mesh's own triangles, with vertices at one position joined."""

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.geometry.chambers import Chambers
from pliant.geometry.cleaning import across_cracks
from pliant.geometry.components import components
from pliant.geometry.embedding import Embedding
from pliant.geometry.measures import area_vectors, areas_of
from pliant.geometry.topology import borders, distinct, first_twins, uncollapsed
from pliant.materials.gas import LEAST_VOLUME
from pliant.model.bodies.cage import shaped
from pliant.model.bodies.pattern import ALONG_V, pattern_of
from pliant.model.discretisation import Discretisation, lumped
from pliant.scene.body import Body, RestForm

# The gap that is joined: a share of the mesh's size, which covers five decimals, or of an edge.
_ROUNDING, _OF_AN_EDGE = 2e-5, 3e-3


def cloth_form(body: Body) -> Discretisation:
    """Doubled faces count once and flat ones not at all. A vertex in no face stays put."""
    vertices, triangles = shaped(body)
    kept, node = np.unique(joined_vertices(vertices, triangles), return_inverse=True)
    rest, faces = vertices[kept], node[triangles]
    faces = faces[chosen := np.sort(distinct(faces)[0])]
    areas = np.linalg.norm(area_vectors(rest, faces), axis=1)
    sound = areas > 1e-8 * np.ptp(rest[faces], axis=1).max(axis=1) ** 2
    if not sound.any():
        raise InputError(
            "the mesh has no face with any area, and cloth needs a surface. Add faces."
        )
    if body.sealed and body.holds_gas and not len(body.stitches):
        _check_volumes(rest, faces[sound], chosen[sound])
    pattern = pattern_of(body, rest, faces[sound], chosen[sound])
    areas = areas[sound] if pattern is None else areas_of(pattern)
    volumes = lumped(faces[sound], body.thickness * areas, len(rest))
    return Discretisation(
        rest,
        volumes,
        _carried(rest, faces[~sound], volumes > 0)[node],
        triangles,
        faces=faces[sound],
        pattern=pattern,
        warp=ALONG_V if body.rest_shape is RestForm.UV else None,
    )


def _check_volumes(x: Array, faces: Array, triangles: Array) -> None:
    chambers = Chambers.of(x, faces)
    is_flat = (chambers.volumes(x) <= LEAST_VOLUME * chambers.capacities)[chambers.owners]
    if len(flat := triangles[is_flat[faces[:, 0]]]):
        part = "it" if len(flat) == len(faces) else f"the part of it with triangle {flat[0]}"
        raise InputError(
            f"it is sealed, but {part} encloses no volume. Give that some, or turn sealed off to "
            "inflate it.",
            faces=flat,
        )


def joined_vertices(vertices: Array, triangles: Array) -> Array:
    """For each vertex, the one that stands for it. Borders that meet to rounding are joined."""
    twins, size = first_twins(vertices), np.ptp(vertices, axis=0).max()
    if not len(rim := borders(uncollapsed(twins[triangles]))):
        return twins
    edge = np.median(np.linalg.norm(np.diff(vertices[rim], axis=1), axis=2))
    crack = min(_ROUNDING, _OF_AN_EDGE * edge / size)
    return across_cracks(vertices, uncollapsed(twins[triangles]), crack)[twins]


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
