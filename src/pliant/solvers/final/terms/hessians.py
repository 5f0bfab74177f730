"""Sums the Hessians of one energy's elements, and keeps the dear ones between iterations."""

import numpy as np

from pliant.arrays import Array, arange
from pliant.compute.crew import Crew
from pliant.compute.host import FLOAT64_LANES as LANES
from pliant.compute.ports import aligned_zeros
from pliant.materials.energy import Energy
from pliant.solvers.final.linear.assembly import keep_corners, mark_changed, sum_blocks
from pliant.solvers.final.terms.element_kernels import (
    HESSIANS_AT_ONCE,
    KERNELS,
    Elements,
    Scattering,
)

_MOST_MENDED = 0.4  # Of the elements. Mending one takes two Hessians.


class Hessian:
    def __init__(self, energy: Energy, elements: Elements, crew: Crew) -> None:
        self._energy, self._crew, self._all = energy, crew, np.ones(len(elements.nodes), np.bool_)
        shape = crew.seats, HESSIANS_AT_ONCE, 9 * elements.slots.shape[1], LANES
        self._scratch = aligned_zeros(shape, np.float64)

    def add(self, elements: Elements, points: Array, blocks: Array) -> None:
        self._add(elements, points, blocks, self._all, 1.0)

    def _add(
        self, elements: Elements, points: Array, blocks: Array, runs: Array, sign: float
    ) -> None:
        job = Scattering(runs, sign, self._scratch, blocks)
        KERNELS[self._energy].hessian(self._crew.ready, points, elements, job)


class KeptHessian(Hessian):
    """An element's part is replaced once it has turned or changed shape noticeably."""

    def __init__(self, energy: Energy, elements: Elements, crew: Crew, blocks: Array) -> None:
        super().__init__(energy, elements, crew)
        self._blocks, self.is_void, nodes = blocks, True, elements.nodes
        # Each element's corners, as they were when its part was found.
        self._corners = aligned_zeros((nodes.size, 4), np.float64)
        self._places = arange(nodes.size).astype(np.int32).reshape(nodes.shape)
        self._changes = np.empty((len(nodes), 1, LANES))

    def renew(self, elements: Elements, points: Array) -> None:
        crew, runs, stale, count = self._crew.ready, len(self._all), self._all.copy(), np.inf
        if not self.is_void:
            given = self._corners, points, self._places, elements.nodes, self._changes
            count = mark_changed(crew, runs, *given, self._energy.kept_until, stale)
        if not count:
            return
        if count <= _MOST_MENDED * runs:
            before = elements._replace(nodes=self._places)
            self._add(before, self._corners, self._blocks, stale, -1.0)
        else:
            stale, self.is_void = self._all, False
            sum_blocks(crew, len(self._blocks), np.zeros((0, 0, 3, 3)), self._blocks)
        self._add(elements, points, self._blocks, stale, 1.0)
        keep_corners(crew, runs, points, elements.nodes, stale, self._corners)
