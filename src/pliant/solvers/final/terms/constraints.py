"""The rows of the constraint table, as springs whose force levels off at their limit.

A one-way row has no potential, since its second body must not feel it. So that body's part, and
each turning offset, stands still until the step is solved. Then it catches up, and the step goes
on until it has stopped. Moving it at each iteration would give the first body so much to gain that
the line search would accept anything.
"""

import numpy as np

from pliant.arrays import Array, inner, norms, units
from pliant.model.constraints.table import Constraints, weighted
from pliant.solvers.final.multistep import History
from pliant.solvers.final.terms.springs import Springs, excess
from pliant.solvers.final.terms.term import Assembly, Term

_TRAIL = 0.25  # Of the contact distance: how far what stands still may end up behind.
_EASING = 1.3  # A body in a hard collision never quite stops, so each time this much more may be.
_EDGE = 1e-12  # m: a row that has slid less far than this beyond its slack is within it.
_FIRMNESS = 100  # Of a hard row, times that of a contact's spring.
_TIGHTENING = 0.1  # The large residual of an elastic row would hide that of the bodies it joins.


class ConstraintSprings(Term):
    def __init__(self, rows: Constraints, x: Array, h: float, gap: float) -> None:
        """`x` is the step's start. With an endless `h` there is no damping."""
        self._rows, self._elastic, self._trail = rows, ~rows.is_hard, _TRAIL * gap
        is_joining = self._elastic & (rows.bodies[:, 0] != rows.bodies[:, 1])
        self.tightening = _TIGHTENING if is_joining.any() else 1.0
        (self._stiffness, kept), self._limits = (
            rows.stepped(h, is_euler=False),
            rows.force_limit.copy(),
        )
        width = 4 * (1 + np.flatnonzero(rows.weights.any(axis=0))[-1] // 4)
        self._nodes, weights = rows.nodes[:, :width], rows.weights[:, :width]
        self._passive = weights * (rows.is_second[:, :width] & rows.one_way[:, None])
        self._active = weights - self._passive
        lag = weighted(self._nodes, weights, x) - rows.world_offsets(x)
        self._slides, self._normals = rows.normals.any(axis=1), rows.in_world(rows.normals, x)
        is_tether, beyond = (
            (rows.max_length > 0) & ~self._slides,
            self._excess(lag, rows.max_length),
        )
        self._kept = (kept * ~is_tether)[:, None] * beyond
        self._lengths = rows.max_length + kept * is_tether * norms(beyond)
        self._standing = self._standing_at(x)

    def _excess(self, vectors: Array, lengths: Array) -> Array:
        """A row that slides has no slack along its normal."""
        if not self._slides.any():
            return excess(vectors, lengths)
        along = np.einsum("rx,rx->r", vectors, self._normals)[:, None] * self._normals
        return np.asarray(along + excess(vectors - along, lengths))

    def add_stiffness(self, by_node: Array) -> None:
        """Of the elastic rows, on their first sides."""
        rows = self._rows.taken(self._elastic)
        squares = rows.weights**2 * ~rows.is_second
        np.add.at(by_node, rows.nodes, self._stiffness[self._elastic, None] * squares)

    def set_scales(self, inertia: Array, compliance: Array, strength: float) -> None:
        """Given each node's, in N/m and m/N, and the force at which animation would yield.

        The hard rows on one body share less than that force.
        """
        hard, seconds, self._inertia = ~self._elastic, self._rows.bodies[:, 1], inertia
        own = np.einsum("rn,rn->r", self._active[hard] ** 2, compliance[self._nodes[hard]])
        self._stiffness[hard] = _FIRMNESS / own
        shares = strength / np.bincount(seconds[hard])[seconds[hard]]
        self._limits[hard] = np.minimum(self._limits[hard], shares)

    def _standing_at(self, x: Array) -> Array:
        """What the active nodes' sum should be."""
        return self._rows.world_offsets(x) + self._kept - weighted(self._nodes, self._passive, x)

    def _openings(self, x: Array) -> tuple[Array, Array]:
        """And by how much the limit has softened each spring."""
        opening = weighted(self._nodes, self._active, x) - self._standing
        opening = self._excess(opening, self._lengths)
        pull = self._stiffness * norms(opening)
        return opening, np.hypot(1, pull / (self._limits + 1e-300))

    def _overruns(self, opening: Array) -> Array:
        """The way in which each row has slid beyond its slack, or zero."""
        across = np.cross(np.cross(self._normals, opening), self._normals)
        return np.asarray(units(across) * (abs(across) > _EDGE).any(axis=1, keepdims=True))

    def _value(self, x: Array, counted: Array | float) -> float:
        opening, softening = self._openings(x)
        return inner((counted * self._stiffness / (1 + softening))[:, None] * opening, opening)

    def value(self, x: Array) -> float:
        return self._value(x, 1.0)

    def forces(self, x: Array) -> Array:
        opening, softening = self._openings(x)
        return -(self._stiffness / softening)[:, None] * opening

    def assemble(self, x: Array, system: Assembly) -> None:
        opening, softening = self._openings(x)
        is_taut = opening.any(axis=1) | (self._rows.max_length == 0) | self._slides
        secant = is_taut * self._stiffness / softening
        slack = self._lengths / (self._lengths + norms(opening) + 1e-300)
        ways = opening
        if self._slides.any():
            is_free = self._slides & ~self._overruns(opening).any(axis=1)
            slack = np.where(self._slides, is_free, slack)
            ways = np.where(is_free[:, None], self._normals, opening)
        system.springs.append(Springs(self._nodes, self._active, secant, opening, slack, ways))

    def attract(self, guess: Array) -> None:
        self._standing = self._standing_at(guess)
        self._normals = self._rows.in_world(self._rows.normals, guess)

    def merit(self, guess: Array) -> float:
        """What a layer would rather do must not choose its partner's guess."""
        return self._value(guess, ~self._elastic)

    def begin(self, guess: Array) -> None:
        """Moves each node that rides an elastic row to where that and its inertia balance."""
        self.attract(guess)
        rides = self._elastic & (self._rows.weights[:, 0] == 1)
        for first, last in zip(*self._rows.runs(), strict=True):
            if len(own := first + np.flatnonzero(rides[first:last])):
                (opening, softening), nodes = self._openings(guess), self._nodes[own, 0]
                secant = (self._stiffness / softening)[own]
                guess[nodes] -= (secant / (secant + self._inertia[nodes]))[:, None] * opening[own]
                self.attract(guess)

    def keeps_up(self, x: Array) -> bool:
        standing = self._standing_at(x)
        if abs(standing - self._standing).max() <= self._trail:
            return True
        self._trail *= _EASING
        self.attract(x)
        return False

    def gross_work(self, before: Array, after: Array) -> float:
        moves = weighted(self._nodes, self._active, after - before)
        return inner(norms(self.forces(after)), norms(moves))

    def stopped(self, history: History) -> History:
        if not len(own := np.flatnonzero(self._slides)):
            return history
        nodes, stiffness = self._nodes[own, 0], self._stiffness[own]
        ways = self._overruns(self._openings(history.x)[0])[own]
        ways *= np.sqrt(stiffness / (stiffness + self._inertia[nodes]))[:, None]
        approaches = weighted(self._rows.nodes[own], self._rows.weights[own], history.v)
        return history.stopped(nodes, ways, approaches)
