"""Repairs mixed winding, in which opposite faces cancel and a closed mesh encloses nothing."""

import numpy as np

from pliant.arrays import Array
from pliant.geometry.components import components
from pliant.geometry.measures import area_vectors
from pliant.geometry.topology import first_twins


def oriented(vertices: Array, triangles: Array) -> Array:
    """The triangles, with each sheet wound as most of its area is, so a cavity stays a cavity."""
    first, second, clash = _neighbours(vertices, triangles)
    if not clash.any():
        return triangles
    # Triangle t stands as 2t and, flipped, as 2t + 1. A sheet is then two components, one for
    # each of its windings, or a single one if it cannot be oriented.
    links = np.stack([2 * first, 2 * second + clash], axis=1)
    given, flipped = (
        components(np.concatenate([links, links ^ 1]), 2 * len(triangles)).reshape(-1, 2).T
    )
    areas = np.linalg.norm(area_vectors(vertices, triangles), axis=1)
    votes = np.bincount(given, areas, 2 * len(triangles))
    flip = np.where(votes[flipped] == votes[given], flipped < given, votes[flipped] > votes[given])
    return np.where(flip[:, None], triangles[:, ::-1], triangles)


def _neighbours(vertices: Array, triangles: Array) -> tuple[Array, Array, Array]:
    """The pairs of triangles that alone share an edge, and whether they run along it alike."""
    welded = first_twins(vertices)[triangles]
    following = np.roll(welded, -1, axis=1)
    edges = np.flatnonzero(np.repeat((welded != following).all(axis=1), 3))
    start, end = welded.ravel()[edges], following.ravel()[edges]
    keys = np.minimum(start, end) * len(vertices) + np.maximum(start, end)
    order = np.argsort(keys)
    runs = np.flatnonzero(np.diff(keys[order], prepend=-1, append=-1))
    pairs = runs[:-1][np.diff(runs) == 2]
    a, b = order[pairs], order[pairs + 1]
    return edges[a] // 3, edges[b] // 3, start[a] == start[b]
