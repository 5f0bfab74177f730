"""What lies around each vertex and beside each edge of a surface."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.collision_mesh import Surface
from pliant.geometry.measures import area_vectors
from pliant.geometry.nearest import nearest
from pliant.geometry.topology import distinct, sides
from pliant.solvers.live.collision.patch_bvh import listed


def _triangles(surface: Surface) -> Array:
    return np.flatnonzero(surface.facets[:, 1] != surface.facets[:, 2])


def rings(surface: Surface) -> tuple[Array, Array]:
    """Each vertex's neighbours; see `listed`.

    A lone probe borrows those of the nearest vertex. Without any, it could hook behind something.
    """
    count, edges = len(surface.start), surface.edges
    starts, around = listed(edges.ravel(), edges[:, ::-1].ravel(), count)
    hosts = arange(count)
    for body in np.unique(surface.body[surface.probe]):
        real, probes = (
            np.flatnonzero((surface.body == body) & (surface.probe == lone)) for lone in (0, 1)
        )
        hosts[probes] = real[nearest(surface.start[real], surface.start[probes])]
    sizes = np.diff(starts)[hosts]
    ends = np.cumsum(sizes)
    return np.append(0, ends), around[np.repeat(starts[hosts + 1] - ends, sizes) + arange(ends[-1])]


def fans(surface: Surface) -> tuple[Array, Array]:
    """Each vertex's triangles; see `listed`."""
    triangles = _triangles(surface)
    return listed(surface.facets[triangles].ravel(), np.repeat(triangles, 3), len(surface.start))


class Creases(NamedTuple):
    """The edges at rest."""

    facets: Array  # A triangle on each side, and its far corner; -1 for none.
    wings: Array
    lengths: Array
    cosines: Array  # Between those triangles' normals; 0 at a border.
    normals: Array  # By facet.

    @staticmethod
    def of(surface: Surface) -> Creases:
        triangles, edges, x = _triangles(surface), surface.edges, surface.start
        corners = surface.facets[triangles]
        group = distinct(np.concatenate([edges, sides(corners)]))[1]
        edge = np.argsort(group[: len(edges)])[group[len(edges) :]]
        side = np.ones(len(edge), np.int64)
        side[np.unique(edge, return_index=True)[1]] = 0
        facets, wings = np.full((2, len(edges), 2), -1, np.int64)
        facets[edge, side] = np.repeat(triangles, 3)
        wings[edge, side] = corners[:, [2, 0, 1]].ravel()
        normals = area_vectors(x, surface.facets)
        normals /= np.linalg.norm(normals, axis=1, keepdims=True) + 1e-300
        cosines = normals[facets].prod(axis=1).sum(axis=1)
        cosines *= np.bincount(edge, minlength=len(edges)) == 2
        lengths = np.linalg.norm(x[edges[:, 0]] - x[edges[:, 1]], axis=1)
        return Creases(facets, wings, lengths, cosines, normals)
