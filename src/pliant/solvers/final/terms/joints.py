"""Joints as a term of the potential, by an augmented Lagrangian.

Each row's staircase is smoothed by a stiff spring, whose multiplier soon bears the whole load. A
straight step along a curved joint would stretch that spring, and the line search would crawl. So
each trial is projected to where the rows have the values that Newton's model gave them: the
second-order correction of Fletcher (1982).

That spring leaves a row so narrow a band to stick in that a plain Newton step would jump over it.
So the step is solved again, by principal pivoting (Judice and Pires 1994), until each row
ends on the piece that it was given.
"""

from __future__ import annotations

import itertools
import math
from typing import TYPE_CHECKING

import numpy as np

from pliant.arrays import Array, inner
from pliant.solvers.final.contact.linearisation import Planes
from pliant.solvers.final.multistep import History
from pliant.solvers.final.terms import joint_assembly
from pliant.solvers.final.terms import joint_kernels as kernels
from pliant.solvers.final.terms.joint_kernels import (
    BASE,
    MULTIPLIER,
    PENALTY,
    PIVOTS,
    WAS_HELD,
)
from pliant.solvers.final.terms.term import Assembly, Term
from pliant.solvers.joints import mechanism as columns
from pliant.solvers.joints.joint_set import speeds_of
from pliant.solvers.joints.mechanism import AIM, HELD, HIGH, LEVEL, LOW, VALUE

if TYPE_CHECKING:
    from pliant.solvers.final.island import Island

_TIGHTENING, _ALL_RIGID = 0.1, 1e-3
_GENEROUS = 3.0  # On the work of a motor, whose force is known only at the end of a step.
_MOST_TURN = 1.0  # Radians, in one Newton step.


class Joints(Term):
    def __init__(
        self,
        island: Island,
        x: Array,
        shares: tuple[float, float],
        h: float,
        span: float,
        euler: float,
        fall: float,
    ) -> None:
        """For a step of `h` seconds between these shares of the frame, which begins at `x`.

        `span` is infinite if it has no inertia. `euler` is the time over which inertia acts, and
        `fall` the greatest acceleration of the loads.
        """
        assert island.linkage
        self._linkage, self._pattern, self._h = island.linkage, island.pattern, h
        self._m, self._p = m, p = (
            self._linkage.mechanism,
            self._linkage.penalties(span, euler, fall),
        )
        is_rigid = (island.is_rigid == island.is_movable).all()
        self.tightening = _ALL_RIGID if is_rigid else _TIGHTENING
        self._linkage.begin_step(shares[0])
        kernels.begin(m, p, x, h)
        p.rows[self._linkage.are_springs, MULTIPLIER] = 0
        self._stretches = m.rows[:, VALUE].copy()
        before = m.points.copy()
        self._linkage.place_anchors(shares[1])
        self._anchor_speeds = (m.points - before) / h
        self._changes = np.zeros(len(m.rows))

    def value(self, x: Array) -> float:
        return kernels.energy(self._m, self._p, x)

    def assemble(self, x: Array, system: Assembly) -> None:
        joint_assembly.assemble(self._m, self._p, self._pattern, system.gradient, system.blocks)
        self._tries = itertools.count()

    def revise(self, step: Array, system: Assembly) -> bool:
        m, p = self._m, self._p
        kernels.find_changes(m, p, step, np.empty_like(m.points), self._changes)
        is_caught = p.rows[:, WAS_HELD] * (p.rows[:, PIVOTS] > 0)
        system.unmet = inner(is_caught * p.rows[:, PENALTY], np.square(self._changes))
        given = self._pattern, system.gradient, system.blocks
        return joint_assembly.change_pieces(m, p, self._changes, next(self._tries), *given)

    def attract(self, guess: Array) -> None:
        rows = self._m.rows
        kernels.guess_pieces(self._m, self._p, guess, self._h)
        aims = np.where(self._linkage.are_springs, self._stretches, rows[:, AIM])
        lows, highs = (np.where(rows[:, HELD], aims, rows[:, end]) for end in (LOW, HIGH))
        # A motor that strains against something would be flung into it when its anchor moves.
        is_driven = self._m.laws[:, columns.CAP] > 0
        lows[is_driven] = highs[is_driven] = rows[:, VALUE].clip(lows, highs)[is_driven]
        kernels.project(self._m, self._p, guess, lows, highs)

    def longest_share(self, step: Array) -> float:
        """`revise` has left each mount's twist under this step in the place of its torque."""
        turns = abs(self._m.mounts[:, columns.TORQUE]).max()
        return float(_MOST_TURN / max(turns, _MOST_TURN))

    def correct(self, trial: Array, share: float) -> None:
        foreseen = self._p.rows[:, BASE] + share * self._changes
        lows, highs = np.empty((2, len(foreseen)))
        kernels.bound_rows(self._m, self._p, foreseen, lows, highs)
        kernels.project(self._m, self._p, trial, lows, highs)

    def learn(self, planes: Planes, push: Array) -> None:
        self._is_steady = joint_assembly.has_same_pieces(self._m, self._p)
        rows, linkage = self._m.rows, self._linkage
        self._is_steady &= bool(
            (abs(rows[:, VALUE] - rows[:, AIM]) * rows[:, HELD] <= linkage.tolerances).all()
        )
        self._p.rows[:, MULTIPLIER] = rows[:, LEVEL] * ~linkage.are_springs

    def keeps_up(self, x: Array) -> bool:
        return self._is_steady and not kernels.breaks(self._m, self._p)

    def stopped(self, history: History) -> History:
        """A row that has just met a limit, or stuck, has no speed along itself, and no past."""
        m = self._m
        rows, before = m.rows, self._linkage.were_held()
        is_driven = (m.laws[:, columns.CAP] > 0) & (rows[:, AIM] == rows[:, columns.GOAL])
        is_held = rows[:, HELD] > 0
        if not (is_new := is_held & ~before & ~is_driven & ~self._linkage.are_locked).any():
            return history
        fields = {}
        for name in ("slope", "v", "curvature", "acceleration", "jerk"):
            own = getattr(history, name)
            rates = self._linkage.rates(own, self._anchor_speeds * (name in ("slope", "v")))
            fields[name] = own + self._linkage.response(is_held, -rates * is_new, len(own))
        return history._replace(**fields)

    def most_work(self) -> float:
        """That springs and motors can have done in the step. It is unknown if an anchor moves."""
        if self._anchor_speeds[self._p.nodes < 0].any():
            return math.inf
        laws, rows = self._m.laws, self._m.rows
        moves = rows[:, VALUE] - rows[:, columns.ORIGIN]
        stretches = rows[:, VALUE] - 0.5 * moves - laws[:, columns.REST]
        works = (laws[:, columns.PUSH] - laws[:, columns.STIFFNESS] * stretches) * moves
        works += _GENEROUS * abs(rows[:, LEVEL] * moves) * (laws[:, columns.CAP] > 0)
        return float(works[np.repeat(self._m.gone == 0, columns.ROWS)].sum())

    def conclude(self, velocities: Array) -> None:
        """Once the step has been accepted."""
        kernels.end(self._m, self._p, self._h)
        rates = self._linkage.rates(velocities, self._anchor_speeds * (self._p.span == self._h))
        self._m.state[:, columns.SPEED] = speeds_of(self._m, rates)
