"""How far tets, triangles and edges are stretched: 1 at rest, however they have moved or turned."""

import numpy as np

from pliant.arrays import Array, arange

LEAST = 1e-3  # What an element that is flat or inside out counts as.
TIE = 1.05  # Simple shear stretches exactly as much as it squeezes. This makes it read as stretch.


def _arms(nodes: Array, elements: Array) -> Array:
    """Each element's edges from its first corner, as columns."""
    return (nodes[elements[:, 1:]] - nodes[elements[:, :1]]).transpose(0, 2, 1)


def rest_inverses(rest: Array, elements: Array) -> Array:
    """The square matrices that turn each element's arms into its deformation gradient."""
    arms = _arms(rest.astype(np.float64), elements)
    return np.linalg.inv(arms if elements.shape[1] == 4 else np.linalg.qr(arms, "r"))


def pattern_inverses(corners: Array) -> Array:
    """The same for triangles that are given by their corners."""
    return rest_inverses(corners.reshape(-1, 3), arange(3 * len(corners)).reshape(-1, 3))


def gradients(nodes: Array, elements: Array, inverses: Array) -> Array:
    """Of each element's deformation."""
    return np.asarray(_arms(nodes, elements) @ inverses)


def extremes(nodes: Array, elements: Array, inverses: Array) -> Array:
    """The logarithms of each element's least and greatest principal stretch."""
    F = gradients(nodes, elements, inverses)
    squares = np.linalg.eigvalsh(F.transpose(0, 2, 1) @ F)[:, [0, -1]]
    if elements.shape[1] == 4:
        squares[np.linalg.det(F) < 0, 0] = 0
    return 0.5 * np.log(np.maximum(squares, LEAST**2))


def dominant(logarithms: Array) -> Array:
    """Of each pair of `extremes`, the stretch that is further from 1 as a ratio."""
    least, greatest = logarithms.T
    return np.exp(np.where(least + TIE * greatest < 0, least, greatest))
