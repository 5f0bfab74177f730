"""Chains of edges, each in order from one end to the other."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange, units
from pliant.errors import InputError
from pliant.geometry.embedding import Embedding
from pliant.geometry.polylines import walk


class Strands(NamedTuple):
    edges: Array  # Each starts where the one before it ends, within a strand.
    strand: Array  # By edge.
    firsts: Array  # The first edge of each strand, and then their total.

    @staticmethod
    def of(edges: Array, count: int, preferred: Array | None = None) -> Strands:
        """A strand starts at its lower end, or at a `preferred` vertex if it can."""
        path, joined = walk(edges, count, preferred)
        places = np.flatnonzero(joined)
        is_first = np.diff(places, prepend=-2) > 1
        firsts = np.append(np.flatnonzero(is_first), len(places)).astype(np.int64)
        ordered = np.column_stack([path[places], path[places + 1]])
        return Strands(ordered, np.cumsum(is_first, dtype=np.int64) - 1, firsts)

    @property
    def joints(self) -> Array:
        """Rows of an edge and the one after it, around a loop too."""
        after = arange(len(self.edges)) + 1
        after[self.firsts[1:] - 1] = self.firsts[:-1]
        before = np.flatnonzero(self.edges[:, 1] == self.edges[after, 0])
        return np.column_stack([before, after[before]])

    def spans(self, points: Array) -> Array:
        return np.asarray(points[self.edges[:, 1]] - points[self.edges[:, 0]])

    def totals(self, values: Array) -> Array:
        """By strand, of values by edge."""
        return np.add.reduceat(values, self.firsts[:-1])

    def running(self, values: Array) -> Array:
        """By edge, the sum of the values before it in its strand."""
        sums = np.cumsum(values, axis=0) - values
        return np.asarray(sums - sums[self.firsts[self.strand]])

    def normals(self, points: Array, first: Array | None = None) -> Array:
        """By edge, with no twist between them (Bishop 1975), from about the `first` of each strand.

        What a loop lacks of closing is spread along it.
        """
        spans, (before, after) = self.spans(points), self.joints.T
        tangents, lengths = units(spans), np.linalg.norm(spans, axis=1)
        normals = across(tangents)
        if first is not None:
            own = self.firsts[:-1]
            normals[own] = without(first + 1e-9 * normals[own], tangents[own])
        others, angles = np.cross(tangents, normals), np.zeros(len(spans))
        carried = transported(normals[before], tangents[before], tangents[after])
        angles[before] = np.arctan2(*((carried * v[after]).sum(axis=1) for v in (others, normals)))
        is_loop = self.edges[self.firsts[:-1], 0] == self.edges[self.firsts[1:] - 1, 1]
        gaps = is_loop * np.angle(np.exp(1j * self.totals(angles))) / self.totals(lengths)
        angles = self.running(angles - gaps[self.strand] * lengths)[:, None]
        return np.asarray(np.cos(angles) * normals + np.sin(angles) * others)


def without(vectors: Array, axes: Array) -> Array:
    """The directions of what is left across unit axes."""
    return units(vectors - (vectors * axes).sum(axis=1, keepdims=True) * axes)


def normals_of(
    name: str, sideways: Embedding | None, nodes: Array, points: Array, edges: Array
) -> Array:
    """By point of a body's chains, the direction across them of its vector `sideways`."""
    if not sideways:
        raise InputError(
            f'body "{name}" has no normals. Only a rod that twists has them, and no hair. Give a '
            "rod a twist_young."
        )
    strands, tangents = Strands.of(edges, len(points)), np.zeros_like(points)
    np.add.at(tangents, strands.edges, units(strands.spans(points))[:, None])
    return without(sideways.apply(nodes), units(tangents))


def across(tangents: Array) -> Array:
    """A direction across each: upward, where that is one."""
    is_steep = abs(tangents[:, 2:]) > 0.9
    return without(np.where(is_steep, (1.0, 0.0, 0.0), (0.0, 0.0, 1.0)), tangents)


def transported(normals: Array, before: Array, after: Array) -> Array:
    """By the least turn that takes each tangent `before` to the one `after`."""
    both = before + after
    shares = 2 * (normals * after).sum(axis=1) / ((both * both).sum(axis=1) + 1e-300)
    return np.asarray(normals - shares[:, None] * both)
