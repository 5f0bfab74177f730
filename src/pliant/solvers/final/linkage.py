"""The joints of one island, from step to step of a frame."""

from __future__ import annotations

from collections.abc import Callable
from functools import cache

import numpy as np

from pliant.arrays import Array, arange
from pliant.model.model import Model
from pliant.scene.body import Kind
from pliant.solvers.final.linear.sparsity import build_pattern
from pliant.solvers.final.multistep import History
from pliant.solvers.final.terms.joint_kernels import LEVERS, PENALTY, PENALTY_FIELDS, Penalties
from pliant.solvers.joints import mechanism as columns
from pliant.solvers.joints.joint_set import JointSet, Part
from pliant.solvers.joints.mechanism import AXIAL, ROWS, TURN, TURNS
from pliant.solvers.joints.rates import rates_of, respond, survey

# A row's spring: in the inertia of its whole mechanism, and in the weight that would open it by a
# contact distance. That outdoes any contact. On a soft body it is in the patch's own stiffness.
_OUTDOING, _BEARING, _ON_A_PATCH = 2e3, 100.0, 30.0
_OPEN, _OPEN_ON_A_PATCH = 0.01, 0.05  # In contact distances: how far a step may leave a joint open.
_MOST_FILLED, _ROUNDS = 400, 6  # Nodes whose factor is made exact, and the tries at that.


class Linkage:
    def __init__(self, model: Model, joints: JointSet, part: Part, nodes: Array) -> None:
        """`nodes` are the island's, in the model."""
        self._joints, self._part, self.mechanism = joints, part, part.mechanism
        m, mounts = part.mechanism, [joints.mounts[k] for k in part.mounts]
        self._owners = np.repeat(arange(len(mounts)), np.diff(m.starts))
        self._is_free = np.array([each.mass > 0 for each in mounts])[self._owners]
        self._nodes = np.where(self._is_free, np.searchsorted(nodes, m.nodes), -1)
        self._anchors = [
            (
                each.body,
                slice(*m.starts[k : k + 2]),
                each.nodes - model.bodies[each.body].nodes.start,
            )
            for k, each in enumerate(mounts)
            if len(each.nodes) and not each.mass
        ]
        kinds = [model.scene.bodies[each.body].kind for each in mounts]
        self._is_soft = np.array(
            [
                each.mass > 0 and kind is not Kind.RIGID
                for each, kind in zip(mounts, kinds, strict=True)
            ]
        )
        self._mount_masses = np.array([each.mass for each in mounts])
        self._masses = joints.masses[joints.bodies[part.joints, 0]]
        squares = m.shares * np.square(m.arms).sum(axis=1)
        self._spreads = np.bincount(self._owners, squares, len(mounts))
        self._reaches = np.array([joints.burdens[joint].reach for joint in part.joints])
        self.in_loops = np.repeat(m.kinds[:, columns.CLOSES] > 0, ROWS)
        self.cliques = self._cliques(len(nodes))

    def _cliques(self, count: int) -> list[Array]:
        """Nodes that the matrix must join. The factor of a tree is exact with no more.

        That of gears and loops needs its fill, and each block that is added changes the order.
        """
        m = self.mechanism
        own = [
            np.unique(self._nodes[np.isin(self._owners, sides) & self._is_free])
            for sides in m.sides
        ]
        sizes = {len(each) for each in own} - {0}
        cliques = [np.array([each for each in own if len(each) == size]) for size in sorted(sizes)]
        moving = np.isin(arange(count), self._nodes)
        is_tree = not (self.in_loops.any() or (m.kinds[:, columns.LEADER] >= 0).any())
        if is_tree or self._is_soft.any() or moving.sum() > _MOST_FILLED:
            return cliques
        for _ in range(_ROUNDS):
            pattern = build_pattern(cliques, moving)
            rows = np.repeat(arange(len(pattern.nodes)), np.diff(pattern.starts))
            given = np.zeros((len(pattern.nodes),) * 2, np.bool_)
            given[rows, pattern.columns] = True
            filled = given.copy()
            for column in range(len(filled)):
                below = np.flatnonzero(filled[column:, column]) + column
                filled[np.ix_(below, below)] = True
            if not len(fill := np.argwhere(np.tril(filled) & ~given)):
                break
            cliques.append(pattern.nodes[fill])
        return cliques

    def begin_frame(
        self, place: Callable[[int, float], Array], stiffness: Array, gap: float
    ) -> None:
        """`place` gives a body's nodes as animation has them, after a share of the frame.

        `stiffness` is that of each of the island's nodes.
        """
        m, self._place, self._gap = self._joints.load(self._part), cache(place), gap
        self.are_locked = m.laws[:, columns.LOWER] == m.laws[:, columns.UPPER]
        self.is_pushed = bool(m.laws[:, columns.PUSH].any())
        self.is_driven = self.is_pushed or bool(m.laws[:, columns.CAP].any())
        weights = stiffness[self._nodes] * self._is_free
        self._stiffnesses = np.bincount(self._owners, weights, len(m.mounts))
        is_soft = self._is_soft[m.sides[:, :2]].any(axis=1)
        opening = gap * np.where(is_soft, _OPEN_ON_A_PATCH, _OPEN)
        self.are_springs = self.in_loops & self.are_locked
        self.tolerances = np.where(
            self.are_springs, np.inf, self._by_row(opening, 1 / self._reaches)
        )

    def end_frame(self) -> None:
        self._joints.store(self._part)

    @staticmethod
    def _by_row(values: Array, turning: Array) -> Array:
        """By joint, and a factor for the rows that turn."""
        return np.repeat(np.column_stack([values, values * turning]), TURN)

    def penalties(self, span: float, euler: float, fall: float) -> Penalties:
        m, sides = self.mechanism, self.mechanism.sides[:, :2]
        stiffness = self._masses * (_OUTDOING / euler**2 + _BEARING * fall / self._gap)
        patches = _ON_A_PATCH * (self._mount_masses / euler**2 + self._stiffnesses)
        patches = np.where(self._is_soft, patches, np.inf)
        along = np.minimum(stiffness, patches[sides].min(axis=1))
        about = np.where(self._is_soft, patches * self._spreads, np.inf)[sides].min(axis=1)
        about = np.minimum(stiffness * self._reaches**2, about)
        rows, room = np.zeros((len(m.rows), PENALTY_FIELDS)), 4 * np.diff(m.starts).max()
        rows[:, PENALTY] = self._by_row(along, about / along)
        closing = self._by_row(m.frames[:, columns.CLOSING], np.full(len(sides), m.size**2))
        rows[self.are_springs, PENALTY] = np.minimum(rows[:, PENALTY], closing)[self.are_springs]
        scratch = np.empty((room, ROWS + LEVERS, 3)), np.empty(room, np.int64)
        return Penalties(rows, self._nodes, *scratch, np.empty((ROWS + LEVERS, 2)), span)

    def carried_masses(self, count: int) -> Array:
        """By node of the island: its share of the mass that a push on its link may meet."""
        m, masses = self.mechanism, np.zeros(count)
        by_mount = np.zeros(len(m.mounts))
        by_mount[m.sides[:, :2]] = self._masses[:, None]
        own = self._is_free & ~self._is_soft[self._owners]
        masses[self._nodes[own]] = (by_mount[self._owners] * m.shares)[own]
        return masses

    def are_anchored(self, owner: Array, count: int) -> Array:
        """By body of the island, whether a joint ties it to what forces do not move."""
        m = self.mechanism
        sides = m.sides[(self._mount_masses[m.sides[:, :2]] == 0).any(axis=1), :2]
        tied = self._nodes[np.isin(self._owners, sides) & self._is_free]
        return np.isin(arange(count), owner[tied])

    def begin_step(self, share: float) -> None:
        """A step that failed has left the mounts anywhere."""
        m = self.mechanism
        m.turns[m.sides[:, :2]] = m.state[:, TURNS:].reshape(-1, 2, 4)
        self.place_anchors(share)

    def place_anchors(self, share: float) -> None:
        for body, points, nodes in self._anchors:
            self.mechanism.points[points] = self._place(body, share)[nodes]

    def were_held(self) -> Array:
        """By row, at the end of the last step."""
        bits = self.mechanism.state[:, columns.HOLDS, None].astype(np.int64)
        return np.asarray((bits >> arange(ROWS) & 1).ravel() > 0)

    def rates(self, by_node: Array, by_anchor: Array | float) -> Array:
        motions = np.where(self._is_free[:, None], by_node[self._nodes], by_anchor)
        rates_of(self.mechanism, motions, rates := np.empty(len(self.mechanism.rows)))
        return rates

    def response(self, is_held: Array, wanted: Array, count: int) -> Array:
        """By node; see `respond`."""
        respond(self.mechanism, is_held, wanted, motions := np.empty_like(self.mechanism.points))
        by_node = np.zeros((count, 3))
        by_node[self._nodes[self._is_free]] = motions[self._is_free]
        return by_node

    def unresisted(self, accelerations: Array, is_whole: bool) -> Array:
        """The part that the rows now held let be. If `is_whole`, less what the other rows gave."""
        rows = self.mechanism.rows
        is_held = rows[:, columns.HELD] > 0
        given = -rows[:, columns.PULL] * is_whole
        wanted = np.where(is_held, -self.rates(accelerations, 0.0), given)
        return accelerations + self.response(is_held, wanted, len(accelerations))

    def resumed(self, history: History) -> History:
        """With the jump in acceleration that a new torque makes, or joints at the start."""
        m, count = self.mechanism, len(history.x)
        pushes, is_new = m.laws[:, columns.PUSH].copy(), ~m.state[:, columns.LAST_STEP].all()
        pushes[ROWS * arange(len(m.sides)) + m.kinds[:, AXIAL]] -= m.state[:, columns.PUSHED]
        if not (is_new or pushes.any()):
            return history
        is_whole = np.repeat(m.state[:, columns.BROKEN] == 0, ROWS)
        is_held = self.are_locked | (m.laws[:, columns.CAP] > 0 if is_new else self.were_held())
        is_held &= is_whole
        self.place_anchors(1e-3)
        ahead = m.points.copy()
        self.begin_step(0.0)
        speeds = (ahead - m.points) / (1e-3 * m.clock[1])
        m.points[self._is_free] = history.x[self._nodes[self._is_free]]
        survey(m)
        wanted = np.where(is_held, 0.0, pushes * is_whole)
        if is_new:
            locked = self.are_locked & is_whole
            history = history.kicked(
                self.response(locked, -self.rates(history.v, speeds) * locked, count)
            )
            wanted -= self.rates(history.acceleration, 0.0) * is_held
        jump = self.response(is_held, wanted, count)
        return history._replace(
            curvature=history.curvature + jump, acceleration=history.acceleration + jump
        )
