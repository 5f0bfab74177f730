"""Finds the nodes that put the points of an embedding in given places."""

import numpy as np

from pliant.arrays import Array
from pliant.geometry.embedding import Embedding

_ITERATIONS = 200
_STAYING = 1e-6  # The weight with which a node keeps to its guess. It settles those that are free.


def rigid_motion(before: Array, after: Array) -> tuple[Array, Array]:
    """The rotation, and then the shift, that fit best (Kabsch 1976)."""
    start, end = before.mean(axis=0), after.mean(axis=0)
    turn = best_turns((after - end).T @ (before - start))
    return turn, end - turn @ start


def best_turns(moments: Array) -> Array:
    """The rotations nearest to some matrices."""
    left, _, right = np.linalg.svd(moments)
    left[..., 2] *= np.sign(np.linalg.det(left @ right))[..., None]
    return np.asarray(left @ right)


def at_own_points(embedding: Embedding, points: Array, others: Array) -> Array:
    """Each node at the point that it carries most. One that carries none is as in `others`."""
    order, nodes = np.argsort(embedding.weights.ravel(), kind="stable"), others.copy()
    nodes[embedding.nodes.ravel()[order]] = points[order // 4]
    return nodes


def least_squares(embedding: Embedding, points: Array, trust: Array, guess: Array) -> Array:
    """By preconditioned conjugate gradients. `trust` is each point's weight."""
    carriers, weights = embedding.nodes.ravel(), embedding.weights * trust[:, None]

    def gathered(by_point: Array) -> Array:
        shares = (weights * axis[:, None] for axis in by_point.T)
        return np.column_stack([np.bincount(carriers, own.ravel(), len(guess)) for own in shares])

    diagonal = np.bincount(carriers, (weights * embedding.weights).ravel(), len(guess)) + _STAYING
    nodes, residual = guess.copy(), gathered(points - embedding.apply(guess))
    direction, size, least = np.zeros_like(guess), 1.0, (1e-12 * np.ptp(points)) ** 2
    for _ in range(_ITERATIONS):
        step, before = residual / diagonal[:, None], size
        if (size := float((residual * step).sum())) <= least:
            break
        direction = step + size / before * direction
        change = gathered(embedding.apply(direction)) + _STAYING * direction
        length = size / (direction * change).sum()
        nodes, residual = nodes + length * direction, residual - length * change
    return nodes
