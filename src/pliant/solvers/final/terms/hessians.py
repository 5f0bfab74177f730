"""Sums the Hessians of one energy's elements, and keeps the dear ones between iterations."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.host import FLOAT64_LANES as LANES
from pliant.compute.ports import aligned_zeros
from pliant.compute.team import Team
from pliant.materials.energy import Energy
from pliant.solvers.final.linear.assembly import measure_changes, scatter
from pliant.solvers.final.terms.element_kernels import KERNELS

_BATCH = 384 // LANES  # Runs of lanes whose derivatives stay in the cache until they are scattered.
_MOST_MENDED = 0.4  # Of the elements. Mending one takes two Hessians.


class Elements(NamedTuple):
    """In lanes, but for the slots of their blocks."""

    energy: Energy
    nodes: Array
    rest: Array
    moduli: Array
    slots: Array

    def taken(self, runs: Array) -> "Elements":
        rows = (LANES * runs[:, None] + arange(LANES)).ravel()
        slots = self.slots[rows[rows < len(self.slots)]]
        return Elements(self.energy, self.nodes[runs], self.rest[runs], self.moduli[runs], slots)


def add_hessians(
    elements: Elements, points: Array, blocks: Array, team: Team, sign: int = 1
) -> None:
    """Sums are made in one order whatever the threads."""
    energy, nodes, rest, moduli, slots = elements

    def evaluate(first: int) -> Array:
        own = slice(first, first + _BATCH)
        out = np.empty((len(nodes[own]), 9 * slots.shape[1], LANES))
        KERNELS[energy].hessian(points, nodes[own], rest[own], moduli[own], out)
        return out if sign > 0 else np.negative(out, out=out)

    firsts = range(0, len(nodes), _BATCH)
    for first, out in zip(firsts, team.map(evaluate, firsts), strict=True):
        scatter(out.ravel(), slots[LANES * first : LANES * (first + _BATCH)], blocks)


class KeptHessian:
    """An element's part is replaced once it has turned or changed shape noticeably."""

    def __init__(self, nodes: Array, blocks: Array, team: Team) -> None:
        self._blocks, self._team, self.is_void = np.empty_like(blocks), team, True
        # Each element's corners, as they were when its part was found.
        self._corners = aligned_zeros((nodes.size, 4), np.float64)
        self._places = arange(nodes.size).astype(np.int32).reshape(nodes.shape)

    def at(self, elements: Elements, points: Array) -> Array:
        corners = self._corners.reshape(*elements.nodes.shape, 4)
        if not self.is_void:
            changes = np.empty((len(elements.nodes), 1, LANES))
            measure_changes(self._corners, points, self._places, elements.nodes, changes)
            is_stale = ~(changes.ravel() <= (elements.energy.kept_until or 0) ** 2)
            runs = np.unique(np.flatnonzero(is_stale) // LANES)
            if len(runs) <= _MOST_MENDED * len(changes) and np.isfinite(changes).all():
                stale = elements.taken(runs)
                before = stale._replace(nodes=self._places[runs])
                add_hessians(before, self._corners, self._blocks, self._team, -1)
                add_hessians(stale, points, self._blocks, self._team)
                corners[runs] = points[stale.nodes]
                return self._blocks
        self._blocks[:], self.is_void = 0, False
        points.take(elements.nodes, axis=0, out=corners, mode="clip")
        add_hessians(elements, points, self._blocks, self._team)
        return self._blocks
