"""The drag of air on cloth and rods, with its axes and rates fixed for the step."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, inner, norms
from pliant.compute.algebra import Vec3
from pliant.compute.crew import Chunk, Crew, parallel
from pliant.compute.jit import inlined
from pliant.geometry.vectors import Vector, add, dot, put, row, scale, subtract
from pliant.materials.air import Drag
from pliant.solvers.final.linear.sparsity import Pattern
from pliant.solvers.final.terms.node_kernels import NODES
from pliant.solvers.final.terms.term import Assembly, Term


class Exposure(NamedTuple):
    """Of an island's nodes."""

    drag: Drag
    rings: Array
    masses: Array
    pattern: Pattern
    crew: Crew


class _Dashpots(NamedTuple):
    """By node, as springs to where the air would carry it."""

    axes: Array
    along: Array
    across: Array
    carried: Array


class AirDrag(Term):
    def __init__(
        self, exposure: Exposure, winds: Array, x: Array, v: Array, start: Array, span: float
    ) -> None:
        """`x` and `v` are about those of the step, whose velocities count from `start`."""
        self._pattern, self._crew, self.winds = exposure.pattern, exposure.crew, winds
        ring = [Vec3(*x.take(nodes, axis=0).T) for nodes in exposure.rings]
        axes, *rates = exposure.drag.rates(ring, Vec3(*(v - winds).T))
        along, across = (exposure.masses * rate / span for rate in rates)
        self._dashpots = _Dashpots(np.stack([*axes], 1), along, across, start + span * winds)

    def steady_force(self, start: Array) -> Array:
        """On nodes that stay there."""
        axes, along, across, carried = self._dashpots
        lags = carried - start
        extra = (along - across) * np.einsum("ij,ij->i", axes, lags)
        return np.asarray(across[:, None] * lags + extra[:, None] * axes)

    def value(self, x: Array) -> float:
        return _energy(self._crew.ready, len(x), self._dashpots, x)

    def assemble(self, x: Array, system: Assembly) -> None:
        given = self._dashpots, self._pattern, x, system.gradient, system.blocks
        _add(self._crew.ready, len(x), *given)

    def gross_work(self, before: Array, after: Array) -> float:
        if not self.winds.any():
            return 0.0
        return inner(norms(self.steady_force(after)), norms(after - before))


@inlined
def _resisted(d: _Dashpots, node: int, move: Vector) -> Vector:
    axis, surplus = row(d.axes, node), d.along[node] - d.across[node]
    return add(scale(d.across[node], move), scale(surplus * dot(axis, move), axis))


@parallel(NODES)
def _energy(chunk: Chunk, d: _Dashpots, x: Array) -> float:
    total = 0.0
    for node in range(chunk.first, chunk.last):
        lag = subtract(row(x, node), row(d.carried, node))
        total += 0.5 * dot(lag, _resisted(d, node, lag))
    return total


@parallel(NODES)
def _add(
    chunk: Chunk, d: _Dashpots, pattern: Pattern, x: Array, gradient: Array, blocks: Array
) -> None:
    for node in range(chunk.first, chunk.last):
        if pattern.rows[node] < 0 or d.along[node] + d.across[node] == 0:
            continue
        diagonal = 3 * (pattern.starts[pattern.rows[node] + 1] - 1)
        lag = subtract(row(x, node), row(d.carried, node))
        put(gradient, node, add(row(gradient, node), _resisted(d, node, lag)))
        for a in range(3):
            column = _resisted(d, node, (1.0 * (a == 0), 1.0 * (a == 1), 1.0 * (a == 2)))
            put(blocks, diagonal + a, add(row(blocks, diagonal + a), column))
