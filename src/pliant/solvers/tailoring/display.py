"""Carries a cloth's shown vertices on whatever nodes it has, and closes its seams to the eye."""

from collections.abc import Mapping

import numpy as np

from pliant.arrays import Array, least_in
from pliant.geometry.embedding import Embedding
from pliant.geometry.stitching import Stitches
from pliant.geometry.topology import around
from pliant.model.bodies.garment import shown
from pliant.model.model import Model
from pliant.solvers.tailoring.topology import Cloth

_PASSES = 3  # A stitch's other end may be sewn on in its turn.


class Display:
    """`sources` has the mesh's vertex of each shown one."""

    def __init__(self, cloth: Cloth) -> None:
        base = cloth.base
        self.form, self.sources = shown(cloth.body.at_start, base)
        self.carried = base.embedding[self.sources]
        # Each of its nodes is read at a corner of the face that lies nearest to its own triangle.
        triangles, middles = self.form.triangles, self.form.positions.copy()
        middles[triangles] = self.form.positions[triangles].mean(axis=1, keepdims=True)
        rows, corners = around(base.faces, self.carried.nodes.ravel())
        apart = base.positions[base.faces].mean(axis=1)[corners // 3] - middles[rows // 4]
        best = least_in(rows, np.einsum("ij,ij->i", apart, apart))
        self._corners = np.full(self.carried.nodes.shape, -1, np.int64)
        self._corners.flat[rows[best]] = corners[best]

    def embedding(self, cloth: Cloth) -> Embedding:
        nodes = np.append(cloth.corners, -1)[self._corners]
        nodes = np.where(nodes < 0, cloth.nodes[self.carried.nodes], nodes)
        return Embedding(nodes.astype(np.int32), self.carried.weights)


class ShownSeams:
    """Moves each vertex that is sewn onto its stitch's other end, once that is within reach."""

    def __init__(self, model: Model, displays: Mapping[int, Display]) -> None:
        self._displays, self._seams = displays, []
        tables = iter(seam.stitches for seam in model.scene.seams if len(seam.stitches))
        for thread in model.seams:
            first, second = thread.bodies
            table = model.scene.bodies[first].stitches if first == second else next(tables)
            self._seams.append((thread, Stitches.of(table)))

    def close(self, shown: Mapping[int, Array], is_welded: Mapping[int, bool]) -> None:
        """`shown` has the vertices by body. Where seams are welded, a side may have slid."""
        for thread, stitches in _PASSES * self._seams:
            (first, second), reach = thread.bodies, thread.reach
            if first == second:
                reach = is_welded[first] * max(reach, thread.spacing)
            pulls = stitches.points(shown[second]) - shown[first][stitches.a]
            is_near, moves = np.linalg.norm(pulls, axis=1) < reach, np.zeros_like(shown[first])
            moves[stitches.a[is_near]] = pulls[is_near]
            shown[first][:] += moves[self._displays[first].sources]
