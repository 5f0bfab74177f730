"""Kelvin-Voigt viscosity: a stiffness at the step's start, acting on the velocities."""

import numpy as np

from pliant.arrays import Array, inner
from pliant.solvers.final.linear.sparsity import Pattern
from pliant.solvers.final.terms.node_kernels import add_product
from pliant.solvers.final.terms.term import Assembly, Term


class Viscosity(Term):
    def __init__(self, pattern: Pattern, stiffness: Array, start: Array, shares: Array) -> None:
        """Velocities count from `start`. `shares` are by node: retardation times over the step."""
        self._pattern, self._start = pattern, start
        self._blocks = shares[pattern.nodes[pattern.columns], None, None] * stiffness

    def value(self, x: Array) -> float:
        moves, self._gradient = x - self._start, np.zeros_like(x)
        add_product(self._pattern, self._blocks, moves, self._gradient)
        return 0.5 * inner(moves, self._gradient)

    def assemble(self, x: Array, system: Assembly) -> None:
        system.gradient += self._gradient
        system.blocks += self._blocks
