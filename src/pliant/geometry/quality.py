"""How well shaped tets are."""

import numpy as np

from pliant.arrays import Array
from pliant.geometry.measures import tet_volumes

_FIRST, _SECOND = np.triu_indices(4, 1)  # The ends of each edge. Reversed, of the edge opposite.


def edge_lengths(vertices: Array, tets: Array) -> Array:
    """Six for each tet."""
    return np.linalg.norm(vertices[tets[:, _FIRST]] - vertices[tets[:, _SECOND]], axis=2)


def dihedral_angles(vertices: Array, tets: Array) -> Array:
    """Six for each tet, in degrees. A regular tet has 70.5, and a sliver nearly 0 and 180."""
    start = vertices[tets[:, _FIRST]]
    hinge, a, b = (
        vertices[tets[:, ends]] - start for ends in (_SECOND, _FIRST[::-1], _SECOND[::-1])
    )
    sines = np.linalg.norm(hinge, axis=2) * 6 * abs(tet_volumes(vertices, tets))[:, None]
    return np.degrees(np.arctan2(sines, (np.cross(hinge, a) * np.cross(hinge, b)).sum(axis=2)))


def plumpness(vertices: Array, tets: Array) -> Array:
    """Volume over the cube of the longest extent: about 0.15 if regular, negative if inside out."""
    sizes = np.ptp(vertices[tets], axis=1).max(axis=1)
    return tet_volumes(vertices, tets) / np.maximum(sizes, 1e-30) ** 3


def flat_tets(vertices: Array, tets: Array) -> Array:
    """The indices of those too flat to simulate."""
    return np.flatnonzero(plumpness(vertices, tets) <= 1e-10)
