"""Rods: open or closed chains of edges."""

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.geometry.embedding import Embedding
from pliant.geometry.topology import distinct, joints
from pliant.model.discretisation import Discretisation, lumped
from pliant.scene.body import Body
from pliant.scene.body_options import THINNEST
from pliant.scene.mesh import Mesh


def _refuse(places: Array, problem: str) -> None:
    if len(places):
        more = f" ({len(places)} places are like this)" if len(places) > 1 else ""
        raise InputError(problem.format(*np.atleast_1d(places[0]), more=more), vertices=places.flat)


def check_unbranched(mesh: Mesh) -> None:
    if not len(mesh.edges):
        raise InputError('the mesh has no edges. A rod needs lines: "l" records in an OBJ file.')
    _refuse(
        np.flatnonzero(np.bincount(mesh.edges.ravel()) > 2),
        "the rod branches at vertex {}{more}. Split it into separate chains.",
    )


def rod_form(body: Body) -> Discretisation:
    rest, edges = body.mesh.vertices * body.scale, body.mesh.edges
    lengths = np.linalg.norm(rest[edges[:, 1]] - rest[edges[:, 0]], axis=1)
    degrees, (firsts, _, repeats) = np.bincount(edges.ravel(), minlength=len(rest)), distinct(edges)
    _refuse(
        edges[lengths <= 1e-9 * lengths.max(initial=0)],
        "the edge from vertex {} to {} has no length{more}. Merge them.",
    )
    _refuse(
        edges[firsts[repeats > 1]], "the edge from vertex {} to {} is doubled{more}. Delete one."
    )
    check_unbranched(body.mesh)
    _refuse(np.flatnonzero(degrees == 0), "vertex {} is loose, on no edge{more}. Delete it.")
    bends = joints(edges)
    arms = rest[bends[:, 1:]] - rest[bends[:, :1]]
    arms /= np.linalg.norm(arms, axis=2, keepdims=True)
    folded = np.linalg.norm(arms[:, 0] - arms[:, 1], axis=1) < 1e-6
    _refuse(
        bends[folded, 0], "the rod turns exactly back on itself at vertex {}{more}. Open the bend."
    )
    volumes, radii = lumped(edges, np.pi * body.radius**2 * lengths, len(rest)), None
    if len(body.radius_weights):
        radii = np.maximum(body.painted(body.radius_weights), THINNEST)
        volumes *= radii * radii
    return Discretisation(
        rest,
        volumes,
        Embedding.at_nodes(arange(len(rest))),
        np.zeros((0, 3), np.int32),
        edges=edges,
        radii=radii,
    )
