"""Stitches as rows of the constraint table. They draw a seam shut, and hold one that is no weld.

A stitch is drawn by a steady force, against a dashpot that sets its speed. Both act only along it,
so that borders which overlap curl toward each other, and no cloth comes between them.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

import numpy as np

from pliant.arrays import Array, arange, least_in, units
from pliant.geometry.embedding import Embedding
from pliant.geometry.stitching import Stitches
from pliant.geometry.topology import opposites, sides
from pliant.materials.membrane import MEMBRANE
from pliant.materials.plate import PLATE
from pliant.model.constraints.table import Constraints, weighted
from pliant.model.elements import settings_in
from pliant.model.fitting import softened
from pliant.model.inputs import Inputs, first_rate
from pliant.model.model import skin

if TYPE_CHECKING:
    from pliant.model.model import BodyModel, Model

_SLACK = 1.5  # A closed stitch's length, over the distance that contact keeps.
_CLOSED, _OF_AN_EDGE = 2.0, 0.3  # It counts as closed within so many of those, or within this.
_FIRMNESS, _WORN_STRAIN = 10.0, 0.02  # Its stiffness, over the cloth's at that strain.
_LOOSEST, _TIGHTEST = 0.01, 0.4  # The strain to which sewing pulls the cloth, first and last.
_SLACK_HINGE = 1e9
# Panels that overlap must be drawn off each other before other seams gather them, or they would
# interlock. Their stitches, which are known by this cosine, take this share of the time.
_BACKWARD, _AHEAD = 0.5, 0.25


class Thread:
    """Some stitches from one cloth to another, or to itself. Indices are the model's."""

    def __init__(
        self, model: Model, bodies: tuple[int, int], ends: list[Embedding], t: Array
    ) -> None:
        """`ends` are a, b and c, by the nodes of their own bodies."""
        self.bodies, self._fps = bodies, first_rate(model.scene)
        first, second = self._cloths = [model.bodies[index] for index in bodies]
        starts = np.repeat([first.nodes.start, second.nodes.start, second.nodes.start], 4)
        self._nodes = np.column_stack([end.nodes for end in ends]) + starts
        shares = np.column_stack([np.ones(len(t)), t - 1, -t]).repeat(4, axis=1)
        self._weights = shares * np.column_stack([end.weights for end in ends])
        self.spacing = float(np.mean([_typical_edge(cloth) for cloth in self._cloths]))
        self.length = _SLACK * (skin(first.body) + skin(second.body) + model.gaps[[*bodies]].min())
        self.reach = max(_CLOSED * self.length, _OF_AN_EDGE * self.spacing)
        self.is_own = first is second
        self._hinges = None if self.is_own else _hinges(model, bodies, ends, t)
        self._is_ahead = self._overlapping(model.positions, ends)
        self.draw(model.positions, 0, 1, 0.0)

    @staticmethod
    def within(model: Model, body: int, pairs: Array) -> Thread:
        a, b = (Embedding.at_nodes(nodes) for nodes in pairs.T)
        return Thread(model, (body, body), [a, b, b], np.zeros(len(pairs)))

    @staticmethod
    def between(model: Model, bodies: tuple[int, int], stitches: Stitches) -> Thread:
        first, second = (model.bodies[index].embedding for index in bodies)
        ends = [first[stitches.a], second[stitches.b], second[stitches.c]]
        return Thread(model, bodies, ends, stitches.t)

    def gaps(self, positions: Array) -> Array:
        return np.linalg.norm(weighted(self._nodes, self._weights, positions), axis=1)

    def places(self, positions: Array) -> Array:
        return weighted(self._nodes[:, :4], self._weights[:, :4], positions)

    def _overlapping(self, positions: Array, ends: list[Embedding]) -> Array:
        """By stitch, whether it runs back over the cloth at both of its ends."""
        ways, cosines = units(weighted(self._nodes, self._weights, positions)), []
        for cloth, end, sign in zip(self._cloths, ends, (-1, 1), strict=False):
            x, faces = positions[cloth.nodes], cloth.discrete.faces
            inward = np.zeros_like(x)
            np.add.at(inward, faces, x[faces].mean(axis=1, keepdims=True) - x[faces])
            cosines.append(sign * (ways * units(inward)[end.heaviest()]).sum(axis=1))
        return np.asarray(np.min(cosines, axis=0) > _BACKWARD)

    def draw(self, positions: Array, done: int, frames: int, effort: float) -> None:
        """For the next frame, when so many are `done` of those in which each stitch is to shut.

        `effort` rises from 0 to 1 as sewing goes on, and is over 1 once it has ended.
        """
        gaps, self._effort = self.gaps(positions), effort
        self.is_closed, self._spans = gaps < self.reach, np.maximum(gaps, self.reach)
        left = np.where(self._is_ahead, _AHEAD, 1) * frames - done
        self._rate = self._fps * np.log1p(1 / np.maximum(left - 1, 1))
        self.speed = float((self._rate * gaps * ~self.is_closed).max())  # The most that it gives.

    def rows(self, inputs: Inputs, _positions: Array, /) -> Constraints:
        settings = [
            settings_in(cloth.body, inputs.bodies[index])
            for cloth, index in zip(self._cloths, self.bodies, strict=True)
        ]
        stretch, _, _, stiffening, *_ = min(map(MEMBRANE.moduli, settings))
        strain = _LOOSEST * (_TIGHTEST / _LOOSEST) ** min(self._effort, 1)
        soft = min(MEMBRANE.moduli({**own, **softened(own)})[0] for own in settings)
        drawing = soft * strain * self.spacing / self._spans
        is_lasting = self.is_closed & (self._effort > 1) & (not self.is_own)
        holding = _FIRMNESS * stretch * (1 + stiffening * _WORN_STRAIN)
        stitches = Constraints.of(
            self._nodes,
            self._weights,
            arange(12) >= 4,
            self.bodies,
            stiffness=np.where(is_lasting, holding, drawing),
            damping=~self.is_closed * drawing / self._rate,
            max_length=self.length,
        )
        if not self._hinges:
            return stitches
        rows, nodes, weights, widths = self._hinges
        rigidities = [PLATE.moduli(own)[0] + 1e-15 for own in settings]
        hinges = Constraints.of(
            nodes,
            weights,
            arange(8) >= 4,
            self.bodies,
            stiffness=1 / (widths @ np.reciprocal(rigidities)),
            max_length=_SLACK_HINGE * ~self.is_closed[rows],
        )
        return Constraints.joined([stitches, hinges])


def _typical_edge(cloth: BodyModel) -> float:
    rest = cloth.discrete.rest_shape.triangles
    return float(np.median(np.linalg.norm(rest - np.roll(rest, 1, axis=1), axis=2)))


def _hinges(
    model: Model, bodies: tuple[int, int], ends: list[Embedding], t: Array
) -> tuple[Array, Array, Array, Array]:
    """The sum of the ways into the cloth on each side is the angle of a seam's bend.

    For the stitches between two borders: their places, nodes, weights, and compliance on each side.
    """
    heads = ends[0].heaviest(), np.where(t < 0.5, ends[1].heaviest(), ends[2].heaviest())
    found = [_inward(model.bodies[index], own) for index, own in zip(bodies, heads, strict=True)]
    nodes, weights, heights, lengths = (np.stack(each, axis=1) for each in zip(*found, strict=True))
    rows = np.flatnonzero(lengths.all(axis=1))
    shared = np.bincount(heads[0])[heads[0]] / np.maximum(lengths[:, 0], 1e-300)
    scale = heights.mean(axis=1)[:, None]  # So that the weights are of the order of 1.
    widths = (0.5 * heights * scale**2 * shared[:, None])[rows]
    return rows, nodes.reshape(-1, 8)[rows], (weights.reshape(-1, 8) * scale)[rows], widths


def _inward(cloth: BodyModel, heads: Array) -> tuple[Array, Array, Array, Array]:
    """At each node: a border face, the weights of its slope inward, its height, and its side."""
    faces, rest = cloth.discrete.faces, cloth.discrete.rest_shape.triangles
    corners = np.flatnonzero(opposites(faces) == arange(faces.size))
    count, ends = len(cloth.discrete.positions), sides(np.roll(faces, -1, axis=1))[corners]
    chosen, is_on_border = np.zeros(count, np.int64), np.zeros(count, np.bool_)
    firsts = least_in(ends.ravel(), arange(ends.size) % 2)
    chosen[ends.flat[firsts]], is_on_border[ends] = corners[firsts // 2], True
    face, order = chosen[heads, None] // 3, (chosen[heads, None] + arange(3)) % 3
    apex, start, end = rest[face, order].swapaxes(0, 1)
    length = np.linalg.norm(end - start, axis=1)
    share = ((apex - start) * units(end - start)).sum(axis=1) / length
    height = np.linalg.norm(apex - start - share[:, None] * (end - start), axis=1)
    weights = np.column_stack([1 + 0 * share, share - 1, -share, 0 * share]) / height[:, None]
    nodes = faces[face, order][:, [0, 1, 2, 0]] + cloth.nodes.start
    return nodes, weights, height, length * is_on_border[heads]
