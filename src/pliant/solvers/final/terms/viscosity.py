"""Kelvin-Voigt viscosity: the stiffness at the step's start, acting on the velocities."""

import numpy as np

from pliant.arrays import Array, inner
from pliant.compute.jit import kernel
from pliant.geometry.vectors import add, put, row
from pliant.solvers.final.linear.blocks import block, times, transposed_times
from pliant.solvers.final.linear.sparsity import Pattern
from pliant.solvers.final.terms.elasticity import Elasticity
from pliant.solvers.final.terms.term import Assembly, Term


class Viscosity(Term):
    def __init__(self, elasticity: Elasticity, x: Array, start: Array, shares: Array) -> None:
        """Velocities count from `start`. `shares` are by node: retardation times over the step."""
        self._pattern, self._start = elasticity.pattern, start
        by_block = shares[self._pattern.nodes[self._pattern.columns], None, None]
        self._blocks = by_block * elasticity.derivatives(x, np.zeros_like(x))

    def value(self, x: Array) -> float:
        moves, self._gradient = x - self._start, np.zeros_like(x)
        _add_product(self._pattern, self._blocks, moves, self._gradient)
        return 0.5 * inner(moves, self._gradient)

    def assemble(self, x: Array, system: Assembly) -> None:
        system.gradient += self._gradient
        system.blocks += self._blocks


@kernel
def _add_product(pattern: Pattern, blocks: Array, vectors: Array, out: Array) -> None:
    for i in range(len(pattern.nodes)):
        a = pattern.nodes[i]
        for k in range(pattern.starts[i], pattern.starts[i + 1]):
            b, m = pattern.nodes[pattern.columns[k]], block(blocks, k)
            put(out, a, add(row(out, a), times(m, row(vectors, b))))
            if a != b:
                put(out, b, add(row(out, b), transposed_times(m, row(vectors, a))))
