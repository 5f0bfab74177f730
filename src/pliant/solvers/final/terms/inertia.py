"""Inertia, loads, attachments and soft pins: the terms that each node has to itself."""

from pliant.arrays import Array
from pliant.solvers.final.linear.sparsity import Pattern
from pliant.solvers.final.terms.node_kernels import Pulls, add_pulls, pull_energy
from pliant.solvers.final.terms.term import Assembly, Term


class Inertia(Term):
    def __init__(self, pulls: Pulls, pattern: Pattern) -> None:
        self.pulls, self._pattern = pulls, pattern

    def value(self, x: Array) -> float:
        return pull_energy(self.pulls, x)

    def assemble(self, x: Array, system: Assembly) -> None:
        add_pulls(self.pulls, self._pattern, x, system.gradient, system.blocks)

    def attract(self, guess: Array) -> None:
        inertia, _, _, tethers, anchors = self.pulls
        if tethers.any():
            guess += (tethers / (tethers + inertia + 1e-300))[:, None] * (anchors - guess)
