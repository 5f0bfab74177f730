"""The gas in cloth. Each chamber's stiffness has rank one, and the linear solve applies it.

Pressure turns with the cloth, and that cancels the stiffness with which tension resists a turn.
Alone that term is indefinite, so it is taken only for the pressure that the cloth bears already.
It must therefore be assembled just after the elasticity.
"""

import numpy as np

from pliant.arrays import Array, arange, inner
from pliant.compute.jit import kernel
from pliant.geometry.chambers import Chambers
from pliant.geometry.vectors import add, row, scale, subtract
from pliant.materials.gas import Gas
from pliant.solvers.final.linear.blocks import add_block
from pliant.solvers.final.linear.pcg import RankOnes
from pliant.solvers.final.linear.sparsity import Pattern, find_block
from pliant.solvers.final.terms.term import Assembly, Term

_BORNE = 0.97


class ChamberRows:
    """The rows of the linear system that each chamber's nodes have."""

    def __init__(self, chambers: Chambers, rows: Array) -> None:
        self._owners, order = chambers.owners, np.argsort(chambers.owners, kind="stable")
        self._order = order[rows[order] >= 0]
        self._rows, bounds = rows[self._order].astype(np.int64), arange(len(chambers.areas) + 1)
        self._starts = np.searchsorted(self._owners[self._order], bounds).astype(np.int64)

    def rank_ones(self, slopes: Array, stiffness: Array) -> RankOnes:
        vectors = slopes * np.sqrt(stiffness)[self._owners, None]
        return RankOnes(self._starts, self._rows, vectors[self._order])


class GasPressure(Term):
    def __init__(
        self, chambers: Chambers, gas: Gas, nodes: slice, pattern: Pattern, x: Array, h: float
    ) -> None:
        """For one body. `x` is the step's start."""
        self._chambers, self._gas, self._nodes, self._pattern = chambers, gas, nodes, pattern
        self._rows = ChamberRows(chambers, pattern.rows[nodes])
        self._before, self._viscous = chambers.volumes(x[nodes]), gas.viscosity / h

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
        owners, gradient, slopes = self._chambers.owners, system.gradient[self._nodes], self._slopes
        borne, squares = (np.bincount(owners, (slopes * v).sum(axis=1)) for v in (gradient, slopes))
        borne = _BORNE * np.minimum(borne / (squares + 1e-300), self._pressures).clip(0)
        faces = self._chambers.faces
        given = faces + self._nodes.start, borne[owners[faces[:, 0]]], x
        _add_turning(self._pattern, *given, system.blocks)
        gradient -= self._pressures[owners, None] * slopes
        system.rank_ones = system.rank_ones.joined(self._rows.rank_ones(slopes, self._stiffness))

    def gross_work(self, before: Array, after: Array) -> float:
        self.value(after)
        change = self._chambers.volumes(after[self._nodes], self._slopes) - self._before
        return inner(abs(self._pressures), abs(change))


@kernel
def _add_turning(pattern: Pattern, faces: Array, pressures: Array, x: Array, blocks: Array) -> None:
    for face in range(len(faces)):
        for k in range(3):
            a, b, c = faces[face, k], faces[face, (k + 1) % 3], faces[face, (k + 2) % 3]
            i, j = pattern.rows[a], pattern.rows[b]
            slot = find_block(pattern, i, j) if i >= 0 and j >= 0 else -1
            if slot >= 0:
                arm = subtract(row(x, c), scale(0.5, add(row(x, a), row(x, b))))
                u, v, w = scale(pressures[face] / 6 * np.sign(i - j), arm)
                add_block(blocks, slot, ((0.0, -w, v), (w, 0.0, -u), (-v, u, 0.0)))
