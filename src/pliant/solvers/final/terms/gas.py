"""The gas in cloth. Each chamber's stiffness has rank one, and is applied inside the linear solve."""

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry.chambers import Chambers
from pliant.materials.gas import Gas
from pliant.solvers.final.linear.pcg import RankOnes
from pliant.solvers.final.terms.term import Assembly, Term


class GasPressure(Term):
    def __init__(
        self, chambers: Chambers, gas: Gas, nodes: slice, rows: Array, x: Array, h: float
    ) -> None:
        """For one body. `rows` are its nodes' in the matrix, and `x` is the step's start."""
        self._chambers, self._gas, self._nodes, self._rows = chambers, gas, nodes, rows
        self._before, self._viscous = chambers.volumes(x[nodes]), gas.viscosity / h
        order = np.argsort(chambers.owners, kind="stable")
        self._order = order[rows[order] >= 0]
        bounds = arange(len(gas.steady) + 1)
        self._starts = np.searchsorted(chambers.owners[self._order], bounds).astype(np.int64)

    def value(self, x: Array) -> float:
        gas, self._slopes = self._gas, self._chambers.slopes(x[self._nodes])
        volumes = self._chambers.volumes(x[self._nodes], self._slopes)
        growth = np.where(gas.amount > 0, volumes / gas.volume - 1, 0.0)
        if (growth <= -1).any():
            return np.inf
        change, sealed = volumes - self._before, gas.volume * (1 + growth)
        self._pressures = gas.steady - gas.amount * growth / sealed - self._viscous * change
        self._stiffness = gas.amount / sealed**2 + self._viscous
        energies = gas.amount * (growth - np.log1p(growth))
        return float((energies + change * (0.5 * self._viscous * change - gas.steady)).sum())

    def assemble(self, x: Array, system: Assembly) -> None:
        pressures = self._pressures[self._chambers.owners, None]
        system.gradient[self._nodes] -= pressures * self._slopes
        vectors = self._slopes * np.sqrt(self._stiffness)[self._chambers.owners, None]
        rows = self._rows[self._order].astype(np.int64)
        system.rank_ones = system.rank_ones.joined(
            RankOnes(self._starts, rows, vectors[self._order])
        )
