"""Carries a cloth's shown vertices on whatever nodes it has, and closes its seams to the eye."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pliant.arrays import Array, arange, least_in, units
from pliant.geometry.embedding import Embedding
from pliant.geometry.stitching import Stitches
from pliant.geometry.topology import around
from pliant.model.bodies.garment import shown
from pliant.model.model import Model
from pliant.model.start_nodes import Starts
from pliant.solvers.tailoring.topology import Cloth

_PASSES = 3  # A stitch's other end may be sewn on in its turn.
_SLID = 1.5  # Edges: the most that the ends of a stitch in a welded seam may be apart.
_ROUNDING = 1e-12
_OPENING = 1e-3  # Of the way to the middle of each of its faces.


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
    """Moves each vertex that is sewn onto its stitch's other end, once that is within reach.

    Its arrays are by the nodes of the `shown` model.
    """

    def __init__(self, model: Model, shown: Model, displays: Mapping[int, Display]) -> None:
        self._seams, self._sources = [], arange(len(shown.positions))
        self.pairs = [thread.bodies for thread in model.seams]
        self.bodies, self.is_sewn = set(displays), np.zeros(len(self._sources), np.bool_)
        for index, display in displays.items():
            nodes = shown.bodies[index].nodes
            self._sources[nodes] = nodes.start + display.sources
        tables = iter(seam.stitches for seam in model.scene.seams if len(seam.stitches))
        for thread in model.seams:
            first, second = thread.bodies
            table = model.scene.bodies[first].stitches if first == second else next(tables)
            (a, b, c, t), starts = Stitches.of(table), [own.nodes.start for own in shown.bodies]
            stitches = Stitches(a + starts[first], b + starts[second], c + starts[second], t)
            self._seams.append((thread, stitches))
            self.is_sewn[np.concatenate(stitches[:3])] = True
        self.is_sewn = self.is_sewn[self._sources]
        faces = np.concatenate(
            [d.form.faces + shown.bodies[i].nodes.start for i, d in displays.items()]
        )
        self._faces = faces[self.is_sewn[faces].any(axis=1)]

    def close(self, positions: Array, is_welded: Mapping[int, bool]) -> None:
        """`is_welded` is by body. Where seams are, a side may have slid."""
        for thread, stitches in _PASSES * self._seams:
            (first, second), reach = thread.bodies, thread.reach
            if first == second:
                reach = is_welded[first] * max(reach, _SLID * thread.spacing)
            pulls = stitches.points(positions) - positions[stitches.a]
            is_near, moves = np.linalg.norm(pulls, axis=1) < reach, np.zeros_like(positions)
            moves[stitches.a[is_near]] = pulls[is_near]
            positions += moves[self._sources]

    def partings(self, simulated: Array, positions: Array) -> Array:
        """How far each vertex that is sewn to another cloth lies from where it is shown."""
        partings = np.zeros_like(positions)
        for sewn in (stitches.a for thread, stitches in self._seams if not thread.is_own):
            partings[sewn] = simulated[sewn] - positions[sewn]
        return np.asarray(partings[self._sources])

    def reopened(self, starts: Starts, shown: Model) -> Starts:
        """A stitch to another cloth only looks shut. Its vertex goes back toward its own faces.

        That is a guess, for a start state that has only what was shown.
        """
        x, found = shown.positions.copy(), dict(starts)
        for index in starts.keys() & self.bodies:
            nodes = shown.bodies[index].nodes
            x[nodes] = starts[index].vertices[self._sources[nodes] - nodes.start]
        inward, corners = np.zeros_like(x), x[self._faces]
        np.add.at(inward, self._sources[self._faces], corners.mean(axis=1, keepdims=True) - corners)
        for thread, stitches in self._seams:
            if not thread.is_own and (index := thread.bodies[0]) in starts:
                gaps = np.linalg.norm(stitches.points(x) - x[stitches.a], axis=1)
                is_shut, vertices = gaps < thread.length / 2, found[index].vertices.copy()
                ways = units(units(inward[stitches.a]) - units(stitches.points(units(inward))))
                shut = stitches.a[is_shut] - shown.bodies[index].nodes.start
                vertices[shut] += thread.length * ways[is_shut]
                found[index] = replace(found[index], vertices=vertices)
        return found

    def open_out(self, positions: Array) -> None:
        """Two corners of a face may be sewn to one point. They part enough to give it a normal."""
        ends, corners = np.roll(self._faces, 1, axis=1), positions[self._faces]
        is_shut = np.isclose(corners, positions[ends], _ROUNDING, _ROUNDING).all(axis=2)
        if is_shut.any():
            is_own = np.isin(self._faces, np.append(self._faces[is_shut], ends[is_shut]))
            pulls = corners.mean(axis=1, keepdims=True) - corners
            np.add.at(positions, self._faces[is_own], _OPENING * pulls[is_own])

    def shared(self, pushes: Array) -> Array:
        """With what pushes on a vertex passed on to its copies and to what it is sewn to."""
        sums = np.zeros_like(pushes)
        np.add.at(sums, self._sources, pushes)
        for _, (a, b, c, t) in self._seams:
            np.add.at(sums, b, (1 - t[:, None]) * sums[a])
            np.add.at(sums, c, t[:, None] * sums[a])
        return np.asarray(sums[self._sources])
