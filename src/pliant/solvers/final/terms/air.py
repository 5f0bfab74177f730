"""The drag of air on cloth and rods, with its axes and rates fixed for the step."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.algebra import Vec3
from pliant.compute.jit import inlined, kernel
from pliant.geometry.vectors import Vector, add, dot, put, row, scale, subtract
from pliant.materials.air import Drag
from pliant.solvers.final.linear.sparsity import Pattern
from pliant.solvers.final.terms.term import Assembly, Term


class Exposure(NamedTuple):
    """Of an island's nodes."""

    drag: Drag
    rings: Array
    masses: Array
    pattern: Pattern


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
        self._pattern, self.winds = exposure.pattern, winds
        ring = [Vec3(*x.take(nodes, axis=0).T) for nodes in exposure.rings]
        axes, *rates = exposure.drag.rates(ring, Vec3(*(v - winds).T))
        along, across = (exposure.masses * rate / span for rate in rates)
        self._dashpots = _Dashpots(np.stack([*axes], 1), along, across, start + span * winds)

    def steady_force(self, start: Array) -> Array:
        """On nodes that stay there."""
        _add_forces(self._dashpots, start, forces := np.zeros_like(start))
        return -forces

    def value(self, x: Array) -> float:
        self._gradient = np.zeros_like(x)
        return _add_forces(self._dashpots, x, self._gradient)

    def assemble(self, x: Array, system: Assembly) -> None:
        system.gradient += self._gradient
        _add_blocks(self._dashpots, self._pattern, system.blocks)


@inlined
def _resisted(d: _Dashpots, node: int, move: Vector) -> Vector:
    axis, surplus = row(d.axes, node), d.along[node] - d.across[node]
    return add(scale(d.across[node], move), scale(surplus * dot(axis, move), axis))


@kernel
def _add_forces(d: _Dashpots, x: Array, gradient: Array) -> float:
    total = 0.0
    for node in range(len(x)):
        lag = subtract(row(x, node), row(d.carried, node))
        put(gradient, node, _resisted(d, node, lag))
        total += 0.5 * dot(lag, row(gradient, node))
    return total


@kernel
def _add_blocks(d: _Dashpots, pattern: Pattern, blocks: Array) -> None:
    for i, node in enumerate(pattern.nodes):
        for a in range(3):
            column = _resisted(d, node, (1.0 * (a == 0), 1.0 * (a == 1), 1.0 * (a == 2)))
            for b in range(3):
                blocks[pattern.starts[i + 1] - 1, a, b] += column[b]
