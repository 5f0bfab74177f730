"""Inertia, loads, attachments and soft pins: the terms that each node has to itself."""

from pliant.arrays import Array, inner, norms
from pliant.compute.crew import Crew
from pliant.solvers.final.linear.sparsity import Pattern
from pliant.solvers.final.terms.node_kernels import Pulls, add_pulls, pull_energy
from pliant.solvers.final.terms.term import Assembly, Term


class Inertia(Term):
    def __init__(self, pulls: Pulls, pattern: Pattern, crew: Crew) -> None:
        self.pulls, self._pattern, self._crew = pulls, pattern, crew

    def value(self, x: Array) -> float:
        return pull_energy(self._crew.ready, len(x), self.pulls, x)

    def assemble(self, x: Array, system: Assembly) -> None:
        given = self.pulls, self._pattern, x, system.gradient, system.blocks
        add_pulls(self._crew.ready, len(x), *given)

    def attract(self, guess: Array) -> None:
        inertia, _, _, tethers, anchors = self.pulls
        if tethers.any():
            guess += (tethers / (tethers + inertia + 1e-300))[:, None] * (anchors - guess)

    def gross_work(self, before: Array, after: Array) -> float:
        tethers, anchors = self.pulls.tethers, self.pulls.anchors
        if not tethers.any():
            return 0.0
        return inner(tethers * norms(after - anchors), norms(after - before))
