"""A model's joints from frame to frame, for either solver."""

from __future__ import annotations

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange, norms
from pliant.geometry.components import components
from pliant.geometry.rotations import quaternions_of
from pliant.model.constraints.joints import WORLD, burdens_of, seated
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.model.state import State
from pliant.scene.constraint import Constraint, ConstraintKind, MotorMode
from pliant.scene.keys import value_at
from pliant.solvers.joints import mechanism as columns
from pliant.solvers.joints.frame_laws import lasting_laws, write_laws
from pliant.solvers.joints.layout import laid_out, leaders_of
from pliant.solvers.joints.mechanism import AXIAL, LOWER, ROWS, TURNS, UPPER, Mechanism
from pliant.solvers.joints.rates import rates_of, survey

_KEY = "joints/state"
_BROKEN_OPEN = 5e-3  # Metres or radians. In a start state, what is this far open has broken.
_EXERTED = 0.1  # The share of its effort that a motor may reach in the frame of a first touch.
_CLOSING = 2e6  # 1/s²: under a mechanism's whole weight, a joint that closes a loop gives 5 µm.
_TAUT = 300.0  # m/s²: about the tension that such a loop's weight may give it.
_TIP = 2.0  # How far what a joint turns may reach, in its root mean square.
_MOST_KEPT = 64  # Mechanisms.


class Part(NamedTuple):
    """The joints of some bodies."""

    mechanism: Mechanism
    joints: Array
    mounts: Array


class JointSet:
    """A solver loads a `part`, steps it and stores it. Only `end_frame` makes that last."""

    state: Array  # By constraint; see `mechanism`.

    def __init__(self, model: Model) -> None:
        self._model, self._constraints = model, model.scene.constraints
        self.mounts, self._seats = seated(model)
        self.burdens = burdens_of(model, self.mounts, self._seats)
        leaders = leaders_of(self._constraints)
        given = zip(self._constraints, leaders, strict=True)
        self._lasting = np.array(
            [lasting_laws(each, self._constraints[k] if k >= 0 else None) for each, k in given]
        )
        self.bodies = np.array([[self.mounts[k].body for k in s.mounts] for s in self._seats])
        self._couple(leaders)
        pairs = zip(self._constraints, self.burdens, strict=True)
        closes = [own.closes and each.kind is not ConstraintKind.SPRING for each, own in pairs]
        self._looped = self.masses[self._ends[:, 0]] * closes  # By joint: the mass of its loop.
        self._parts: dict[tuple[int, ...], Part] = {}
        self._whole = self._laid_out(arange(len(leaders)))

    def _couple(self, leaders: Sequence[int]) -> None:
        """Each mechanism is solved as one, with what it is tied to."""
        count, model = len(self._model.bodies), self._model
        ends = np.where(self.bodies == WORLD, self.bodies[:, :1], self.bodies)
        geared = [(ends[own, 0], ends[other, 0]) for own, other in enumerate(leaders) if other >= 0]
        labels = components(np.array([*ends, *geared]), count)
        is_jointed = np.isin(arange(count), ends)
        self.coupled = (labels[:, None] == labels) & is_jointed
        self._ends = ends
        masses = [(model.masses[b.nodes] * (model.pins[b.nodes] < 1)).sum() for b in model.bodies]
        self.masses = np.bincount(labels, masses)[labels] * is_jointed  # Of each body's mechanism.

    def _laid_out(self, joints: Array) -> Part:
        part = Part(*laid_out(self._model, self.mounts, self._seats, self.burdens, joints.tolist()))
        part.mechanism.frames[:, columns.CLOSING] = _CLOSING * self._looped[part.joints]
        return part

    def part(self, members: Sequence[int]) -> Part | None:
        own = np.flatnonzero(np.isin(self._ends, members).all(axis=1))
        if not any(self.mounts[k].mass for joint in own for k in self._seats[joint].mounts):
            return None
        if (key := tuple(own.tolist())) not in self._parts:
            self._parts = dict([*self._parts.items()][-_MOST_KEPT:]) | {key: self._laid_out(own)}
        return self._parts[key]

    def begin_frame(self, inputs: Inputs) -> None:
        self.laws, self._next = self._lasting.copy(), self.state.copy()
        self._seconds = inputs.pace / self._model.scene.fps
        given = self.laws, self._constraints, inputs.constraints, self.burdens
        last = self.state[:, columns.TARGET].tolist()
        self._next[:, columns.TARGET] = [*map(write_laws, *given, last)]
        self._next[:, columns.WORK] = 0
        self._begun = self._next.copy()
        limits = [(own["break_force"], own["break_torque"]) for own in inputs.constraints]
        self._strengths = np.nan_to_num(np.array(limits, np.float64), nan=np.inf)

    def load(self, part: Part) -> Mechanism:
        """As the frame begins."""
        m, joints, _ = part
        m.state[:], m.clock[:] = self._begun[joints], (0, self._seconds, self._seconds)
        m.laws[:] = self.laws[joints].reshape(len(m.laws), -1)
        m.frames[:, columns.STRENGTHS :] = self._strengths[joints]
        m.turns[m.sides[:, :2]] = m.state[:, TURNS:].reshape(-1, 2, 4)
        return m

    def store(self, part: Part) -> None:
        m, joints, _ = part
        self._next[joints] = m.state
        self._next[joints, columns.WORK] /= m.clock[0]  # It becomes the mean effort.

    def end_frame(self) -> None:
        self.state = self._next

    @property
    def powered(self) -> Array:
        """The bodies whose mechanisms a motor or a spring may give energy in this frame."""
        sources = self.laws[:, :, [columns.CAP, columns.PUSH, columns.STIFFNESS]].any(axis=(1, 2))
        return np.asarray(self.coupled[self._ends[sources, 0]].any(axis=0))

    @property
    def tensions(self) -> Array:
        """By body, the most force on any joint of its mechanism, as far as it can be foreseen."""
        borne = norms(self.state[:, columns.LOADS : columns.LOADS + 3])
        forces = np.maximum(borne, _TAUT * self._looped * (self.state[:, columns.LAST_STEP] == 0))
        return np.asarray((self.coupled[self._ends[:, 0]] * forces[:, None]).max(axis=0))

    @property
    def presses(self) -> Array:
        """By body, about the most force that its mechanism may press with in this frame."""
        efforts = self.laws[..., columns.CAP] + abs(self.laws[..., columns.PUSH])
        reaches = [burden.reach for burden in self.burdens]
        driven = efforts[:, columns.SLIDE] + efforts[:, columns.TURN] / reaches
        most = (self.coupled[self._ends[:, 0]] * driven[:, None]).max(axis=0)
        return np.asarray(np.maximum(self.tensions, _EXERTED * most))

    @property
    def thrusts(self) -> Array:
        """By body, about the most speed that motors and springs may add to it in this frame."""
        m, joints, _ = self._whole
        law, seconds = self.laws[joints, m.kinds[:, AXIAL]].T, self._seconds
        position, turns = self.state[joints, columns.POSITION], m.kinds[:, AXIAL] >= columns.TURN
        masses, reaches, inertias, _ = np.array(self.burdens)[joints].T
        gain = seconds / np.where(turns, inertias, masses)
        aim = law[columns.AFTER]
        wanted = np.where(law[columns.IS_VELOCITY], aim, (aim - position) / seconds)
        motor = np.min([abs(wanted), law[columns.MOST_SPEED], gain * law[columns.CAP]], axis=0)
        spring = np.sqrt(law[columns.STIFFNESS] * gain / seconds) * (position - law[columns.REST])
        rates = motor + abs(spring) + gain * abs(law[columns.PUSH])
        speeds = rates * np.where(turns, _TIP * reaches, 1.0)
        return np.asarray(speeds @ self.coupled[self._ends[joints, 0]])

    def readings(self) -> Array:
        """A table of joints; see `model.readings`."""
        state, (m, joints, _) = self.state, self._whole
        frames = np.empty((len(state), 4))
        frames[joints] = m.frames[:, columns.FRAME : columns.OFFSET]
        loads = state[:, columns.STRAIN : TURNS].reshape(-1, 2, 3)
        for turn in (frames, state[:, TURNS + 4 :]):
            across = 2 * np.cross(turn[:, None, 1:], loads)
            loads = loads + turn[:, None, :1] * across + np.cross(turn[:, None, 1:], across)
        own = state[:, [columns.POSITION, columns.SPEED, columns.WORK, columns.BROKEN]]
        return np.hstack([own, loads.reshape(-1, 6)])

    def spring_energies(self, positions: Array) -> Array:
        """By joint."""
        m, joints, _ = self._whole
        m.state[:], m.points[:] = self.state[joints], positions[m.nodes]
        m.turns[m.sides[:, :2]] = m.state[:, TURNS:].reshape(-1, 2, 4)
        survey(m)
        laws, energies = self.laws[joints], np.zeros(len(joints))
        stretches = m.rows[:, columns.VALUE].reshape(-1, ROWS) - laws[..., columns.REST]
        energies[joints] = 0.5 * (laws[..., columns.STIFFNESS] * stretches**2).sum(axis=1)
        return np.asarray(energies * (self.state[:, columns.BROKEN] == 0))

    def memory(self) -> dict[str, Array]:
        return {_KEY: self.state.copy()}

    def recall(self, state: State, is_known: bool, inputs: Inputs) -> None:
        self._recall(state, is_known)
        self.begin_frame(inputs)

    def _recall(self, state: State, is_known: bool) -> None:
        """In a pose that is not `known`, it keeps only what has broken, and the whole turns."""
        kept = state.memory.get(_KEY, np.zeros(0))
        fits = kept.shape == (len(self._constraints), columns.STATE_FIELDS)
        if fits and is_known:
            self.state = kept.copy()
            return
        self.state = own = np.zeros((len(self._constraints), columns.STATE_FIELDS))
        own[:, columns.POSITION] = kept[:, columns.POSITION] if fits else self._likely_positions()
        own[:, columns.TARGET] = self._targets_on(state.frame)
        m, joints, _ = self._whole
        m.state[:], m.points[:] = own[joints], state.positions[m.nodes]
        m.turns[:] = _fitted_turns(m)
        survey(m)
        rates_of(m, np.ascontiguousarray(state.velocities[m.nodes]), rates := np.zeros(len(m.rows)))
        axial = ROWS * arange(len(joints)) + m.kinds[:, AXIAL]
        own[joints, columns.POSITION] = m.rows[axial, columns.ORIGIN]
        own[joints, columns.SPEED] = speeds_of(m, rates)
        own[joints, TURNS:] = m.turns[m.sides[:, :2]].reshape(-1, 8)
        values, laws = m.rows[:, columns.VALUE].reshape(-1, ROWS), self._lasting[joints]
        opening = abs(values - values.clip(laws[..., LOWER], laws[..., UPPER])).max(axis=1)
        can_break = np.array([self._constraints[joint].can_break for joint in joints])
        own[joints, columns.BROKEN] = can_break & (opening > _BROKEN_OPEN)
        own[:, columns.BROKEN] = kept[:, columns.BROKEN] if fits else own[:, columns.BROKEN]

    def _likely_positions(self) -> list[float]:
        """Within half a turn of these lies what a pose stands for."""
        ends = [(each.start_value, *each.limits) for each in self._constraints]
        likely = [(low + high) / 2 if high - low < 360 else start for start, low, high in ends]
        return [each.to_si * own for each, own in zip(self._constraints, likely, strict=True)]

    def _targets_on(self, frame: int) -> list[float]:
        def target_of(each: Constraint) -> float:
            if each.target is None or each.motor not in (MotorMode.POSITION, MotorMode.VELOCITY):
                return np.nan
            limits = each.limits if each.motor is MotorMode.POSITION else (-np.inf, np.inf)
            return float(each.to_si * np.clip(value_at(each.target, frame), *limits))

        return [*map(target_of, self._constraints)]


def joint_set(model: Model) -> JointSet | None:
    return JointSet(model.as_modelled or model) if model.scene.constraints else None


def speeds_of(m: Mechanism, rates: Array) -> Array:
    """By joint, from the rates of the rows."""
    own, led = rates[ROWS * arange(len(m.sides)) + m.kinds[:, AXIAL]], m.kinds[:, columns.LEADER]
    return np.asarray(own + (led >= 0) * m.frames[:, columns.RATIO] * rates[led])


def _fitted_turns(m: Mechanism) -> Array:
    """Near enough for `survey` to finish, however far the mounts have turned."""
    moments = np.zeros((len(m.mounts), 3, 3))
    owners = np.repeat(arange(len(moments)), np.diff(m.starts))
    np.add.at(moments, owners, np.einsum("p,pi,pj->pij", m.shares, m.points, m.arms))
    moments += (1e-6 * abs(moments).max(axis=(1, 2), keepdims=True) + 1e-200) * np.eye(3)
    left, _, right = np.linalg.svd(moments)
    left[:, :, 2] *= np.sign(np.linalg.det(left @ right))[:, None]
    return quaternions_of(left @ right)
