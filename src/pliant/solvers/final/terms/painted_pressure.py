"""Pressure by painted shares. That has no energy, so each step fixes its directions."""

import numpy as np

from pliant.arrays import Array, inner
from pliant.geometry.chambers import Chambers
from pliant.materials.gas import Gas
from pliant.solvers.final.linear.pcg import RankOnes
from pliant.solvers.final.linear.sparsity import Pattern
from pliant.solvers.final.terms.gas import ChamberRows
from pliant.solvers.final.terms.term import Assembly, Term


class PaintedPressure(Term):
    def __init__(
        self,
        shares: Array,
        chambers: Chambers,
        gas: Gas,
        nodes: slice,
        pattern: Pattern,
        x: Array,
        h: float,
    ) -> None:
        """For one body. `x` is the step's start."""
        self._owners, self._nodes, self._start = chambers.owners, nodes, x[nodes]
        self._steady, self._viscous = gas.steady, gas.viscosity / h
        self._slopes = shares[:, None] * chambers.slopes(x[nodes])
        self._stiffness: RankOnes = ChamberRows(chambers, pattern.rows[nodes]).rank_ones(
            self._slopes, self._viscous
        )

    def _swept(self, x: Array) -> Array:
        by_node = np.einsum("ij,ij->i", x[self._nodes] - self._start, self._slopes)
        return np.bincount(self._owners, by_node)

    def value(self, x: Array) -> float:
        change = self._swept(x)
        self._pressures = self._steady - self._viscous * change
        return float((change * (0.5 * self._viscous * change - self._steady)).sum())

    def assemble(self, _x: Array, system: Assembly) -> None:
        system.gradient[self._nodes] -= self._pressures[self._owners, None] * self._slopes
        system.rank_ones = system.rank_ones.joined(self._stiffness)

    def gross_work(self, before: Array, after: Array) -> float:
        change = self._swept(after)
        return inner(abs(self._steady - self._viscous * change), abs(change))
