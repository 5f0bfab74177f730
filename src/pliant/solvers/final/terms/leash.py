"""Keeps nodes within a distance of their animation, by springs that are slack within it."""

import numpy as np

from pliant.arrays import Array, inner, norms, units
from pliant.geometry.embedding import Embedding
from pliant.materials.attachment import GLUE
from pliant.solvers.final.multistep import History
from pliant.solvers.final.terms.springs import Springs, excess
from pliant.solvers.final.terms.term import Assembly, Term


class Leash(Term):
    def __init__(
        self, leashes: tuple[Array, Array], masses: Array, rigs: tuple[Array, Array], h: float
    ) -> None:
        """`leashes` are the nodes and their distances."""
        self._nodes, self._lengths = leashes
        self._stiffness, self._targets = GLUE**2 * masses[self._nodes], rigs[1][self._nodes]
        self._velocities = (self._targets - rigs[0][self._nodes]) / h

    def _beyond(self, x: Array) -> Array:
        return excess(x[self._nodes] - self._targets, self._lengths)

    def value(self, x: Array) -> float:
        beyond = self._beyond(x)
        return 0.5 * inner(self._stiffness[:, None] * beyond, beyond)

    def assemble(self, x: Array, system: Assembly) -> None:
        beyond = self._beyond(x)
        if len(taut := np.flatnonzero(beyond.any(axis=1) | (self._lengths == 0))):
            own, lengths = Embedding.at_nodes(self._nodes[taut]), self._lengths[taut]
            slack = lengths / (lengths + norms(beyond[taut]) + 1e-300)
            given = self._stiffness[taut], beyond[taut], slack, beyond[taut]
            system.springs.append(Springs(own.nodes, own.weights, *given))

    def attract(self, guess: Array) -> None:
        guess[self._nodes] -= self._beyond(guess)

    def gross_work(self, before: Array, after: Array) -> float:
        pulls = self._stiffness * norms(self._beyond(after))
        return inner(pulls, norms((after - before)[self._nodes]))

    def stopped(self, history: History) -> History:
        approaches = history.v[self._nodes] - self._velocities
        return history.stopped(self._nodes, units(self._beyond(history.x)), approaches)
