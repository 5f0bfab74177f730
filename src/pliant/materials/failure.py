"""Which tets of a solid have failed, and what is left of their material.

A failed tet is neo-Hookean still, with almost no shear modulus, so that it only keeps its volume.
Its rest volume becomes the one that it had, but never more than it began with.
"""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, matches
from pliant.compute.algebra import Scalar
from pliant.compute.jit import kernel
from pliant.geometry.embedding import Embedding
from pliant.geometry.vectors import add, dot, row, scale, subtract
from pliant.materials.isotropic import tet_rest
from pliant.materials.rest_shape import RestShape

SLACK = 0.02  # Of the shear modulus. With none at all, a failed tet's nodes would wander.


def slackened(mu: Scalar, lam: Scalar, share: Scalar) -> tuple[Scalar, Scalar]:
    """The Lame constants with this share of the shear modulus left.

    The second becomes twice the shear modulus that was lost. Any stiffer, and tets that only keep
    their volumes lock each other, and crumple instead of necking.
    """
    return mu * share, lam + (1 - share) * (2 * mu - lam)


class Tears(NamedTuple):
    """By tet. It is never changed in place."""

    frames: Array  # On which each failed, or infinity.
    sizes: Array  # The cube root of its rest volume's change.

    @staticmethod
    def none(count: int) -> Tears:
        return Tears(np.full(count, np.inf), np.ones(count))

    @property
    def shares(self) -> Array:
        return np.where(self.frames < np.inf, SLACK, 1.0)


class Failure:
    def __init__(self, shape: RestShape, embedding: Embedding, stretch: float) -> None:
        self._embedding, self._stretch = embedding, stretch
        self._tets = np.ascontiguousarray(shape.tets, np.int64)
        rest = tet_rest(shape.positions[shape.tets], shape.tet_volumes)
        self._gradients = np.ascontiguousarray(rest[:, :9]).reshape(-1, 3, 3)

    def after(self, tears: Tears, x: Array, frame: int) -> Tears:
        """The most stretched tets fail first. If none does, the result is `tears` itself."""
        x, over = np.array(x, order="C"), tears.frames == np.inf
        _keep_overstretched(self._tets, self._gradients, x, self._stretch**2, over)
        if not over.any():
            return tears
        tets = self._tets[over]
        F = (x[tets[:, 1:]] - x[tets[:, :1]]).swapaxes(1, 2) @ self._gradients[over]
        order = np.argsort(-np.linalg.eigvalsh(F.swapaxes(1, 2) @ F)[:, 2], kind="stable")
        holders = np.bincount(self._tets[tears.frames == np.inf].ravel(), minlength=len(x))
        order = order[_may_fail(tets[order], holders)]
        if not len(order):
            return tears
        frames, sizes, failed = tears.frames.copy(), tears.sizes.copy(), np.flatnonzero(over)[order]
        frames[failed], sizes[failed] = frame, np.cbrt(np.clip(np.linalg.det(F[order]), 0.5, 1))
        return Tears(frames, sizes)

    def vertex_frames(self, tears: Tears) -> Array:
        """When the first tet failed that each vertex lies in or on."""
        nodes, weights = self._embedding.nodes, self._embedding.weights
        failed = np.flatnonzero(tears.frames < np.inf)
        corners = self._tets[failed].ravel()
        order = np.argsort(corners)
        vertices, rows = matches(corners[order], self._embedding.heaviest())
        tets = failed[order[rows] // 4]
        shared = (nodes[vertices, :, None] == self._tets[tets, None]).any(axis=2)
        within = (shared | (abs(weights[vertices]) < 1e-3)).all(axis=1)
        frames = np.full(len(nodes), np.inf)
        np.minimum.at(frames, vertices[within], tears.frames[tets[within]])
        return frames


@kernel
def _keep_overstretched(tets: Array, gradients: Array, x: Array, limit: float, over: Array) -> None:
    """A tet is within the limit if `limit I - F^T F` is positive definite."""
    for tet in range(len(tets)):
        if not over[tet]:
            continue
        a = b = c = (0.0, 0.0, 0.0)
        for k in range(3):
            edge = subtract(row(x, tets[tet, k + 1]), row(x, tets[tet, 0]))
            u, v, w = row(gradients, 3 * tet + k)
            a, b, c = add(a, scale(u, edge)), add(b, scale(v, edge)), add(c, scale(w, edge))
        aa, ab, ac = limit - dot(a, a), dot(a, b), dot(a, c)
        minor, mixed = aa * (limit - dot(b, b)) - ab * ab, aa * dot(b, c) + ab * ac
        whole = minor * (aa * (limit - dot(c, c)) - ac * ac) - mixed * mixed
        over[tet] = aa < 0 or minor < 0 or whole < 0


@kernel
def _may_fail(tets: Array, holders: Array) -> Array:
    """In turn, all but those that are the last to hold a node, which would fly off as a spike."""
    may = np.ones(len(tets), np.bool_)
    for tet in range(len(tets)):
        for corner in range(4):
            may[tet] &= holders[tets[tet, corner]] > 1
        for corner in range(4 if may[tet] else 0):
            holders[tets[tet, corner]] -= 1
    return may
