"""The constraint table of the frame in hand, which either solver walks.

Its first rows are the model's lasting ones, less those that have broken. After them come the bonds
that sticky colliders make with whatever the solver says that they touch.
"""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.contact.adhesion.bonds import AdhesiveBonds, is_sticky, rows_of, updated
from pliant.model.constraints.table import Constraints, weighted
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.scene.coupling import CouplingGraph

_PREFIX = "constraints/"
_PRESSING = -0.5  # A row whose offset points down more steeply than this sine presses from above.


class Touches(NamedTuple):
    """Pairs of points that touch, in the form of the table's rows."""

    nodes: Array
    weights: Array
    offsets: Array  # Along each pair's normal, and no shorter than its resting gap.


class ConstraintSet:
    """Only `end_frame` changes what it remembers, apart from the forces that solvers write."""

    table: Constraints
    forces: Array  # By row, in the last step.
    wants_start: bool  # Whether it is still to be told what touches on the start frame.
    _bonds: AdhesiveBonds
    _intact: Array  # By lasting row.
    _grounds: Array  # By body, the ground's height in the last frame.

    def __init__(self, model: Model) -> None:
        self._model, scene = model, model.scene
        self.senses = np.array([*map(is_sticky, scene.bodies)])  # Whose touches it wants to know.
        self.lasting = self._lasting(Inputs.at(scene, scene.frame_start), model.positions)
        self.is_needed = bool(len(self.lasting.nodes) or self.senses.any())
        self._ties = CouplingGraph(scene.bodies).pairs()
        self.recall({})

    def _lasting(self, inputs: Inputs, positions: Array) -> Constraints:
        return Constraints.joined(
            [each.rows(inputs, positions) for each in self._model.constraints]
        )

    def begin_frame(self, inputs: Inputs, positions: Array) -> None:
        self._inputs, self._next_grounds = inputs, self._grounds.copy()
        if self.is_needed:
            self.lasting = self._lasting(inputs, positions)
            self._list_rows()

    def _list_rows(self) -> None:
        tables = [self.lasting.taken(self._intact), rows_of(self._model, self._bonds)]
        self.table = Constraints.joined(tables)

    def coupled(self) -> Array:
        """For each two bodies, whether they must be solved together."""
        coupled = np.zeros((len(self.senses),) * 2, np.bool_)
        coupled[tuple(self._ties.T)] = coupled[tuple(self.table.bodies.T)] = True
        return coupled | coupled.T

    def rows_among(self, members: Sequence[int] | Array) -> Array:
        return np.flatnonzero(np.isin(self.table.bodies, members).all(axis=1))

    def ground_heights(self, members: Array, goal: Array, lowest: Array, rooms: Array) -> Array:
        """For some bodies in this frame, with the animated nodes at `goal`.

        Under a body that a hard row holds from below or from the side, the ground sinks with the
        lowest such row, and it comes back up as the body does. For each body, `lowest` is the most
        height that it leaves room for, and `rooms` the gap that it keeps.
        """
        level, hard = self._model.scene.ground_height, self.table.taken(self.rows_among(members))
        hard = hard.taken(hard.is_hard & self.senses[hard.bodies[:, 1]])
        heights = np.minimum(np.maximum(self._grounds[members], lowest), level)
        offsets, owner = hard.world_offsets(goal), np.searchsorted(members, hard.bodies[:, 0])
        wanted = offsets - weighted(hard.nodes, hard.weights * hard.is_second, goal)
        pulling = offsets[:, 2] > _PRESSING * np.linalg.norm(offsets, axis=1)
        np.minimum.at(heights, owner[pulling], (wanted[:, 2] - rooms[owner])[pulling])
        self._next_grounds[members] = heights
        return heights

    @property
    def sunken(self) -> Array:
        """The bodies under which the ground lay low in the last frame."""
        return np.flatnonzero(self._grounds < self._model.scene.ground_height)

    def take_hold(self, touches: Sequence[Touches], positions: Array) -> None:
        """Adds and removes bonds at once."""
        if not touches:
            return
        nodes, weights, offsets = map(np.concatenate, zip(*touches, strict=True))
        before, given = self._bonds, (nodes, weights, positions, self._inputs, offsets)
        self._bonds = updated(self._model, before, *given)
        if not np.array_equal(before.weights, self._bonds.weights):
            fresh = np.zeros_like(self._bonds.offset)
            self.forces = np.concatenate([self.forces[: self._intact.sum()], fresh])
        self._list_rows()

    def end_frame(self, touches: Sequence[Touches], positions: Array) -> None:
        if not self.is_needed:
            return
        broken = np.linalg.norm(self.forces, axis=1) > self.table.break_force
        self._intact[np.flatnonzero(self._intact)] = ~broken[: self._intact.sum()]
        self.forces, self._grounds = self.forces[~broken], self._next_grounds
        self.take_hold(touches, positions)
        self.wants_start = False

    def memory(self) -> dict[str, Array]:
        own = {"intact": self._intact, "forces": self.forces, "grounds": self._grounds}
        own |= {"wants_start": np.array(self.wants_start), **self._bonds.remembered("bonds/")}
        return {_PREFIX + name: array.copy() for name, array in own.items() if self.is_needed}

    def recall(self, memory: Mapping[str, Array]) -> None:
        """From a solver's memory, which must be empty unless it belongs to this model and pose."""
        fresh = {
            "intact": np.ones(len(self.lasting.nodes), np.bool_),
            "forces": np.zeros((len(self.lasting.nodes), 3)),
            "grounds": np.full(len(self.senses), self._model.scene.ground_height),
            "wants_start": np.array(self.senses.any()),
        }
        if np.shape(memory.get(_PREFIX + "intact", 0)) != fresh["intact"].shape:
            memory = {}
        self._intact, self.forces, self._grounds, wants_start = (
            memory.get(_PREFIX + name, array).copy() for name, array in fresh.items()
        )
        self.wants_start = bool(wants_start)
        self._bonds = AdhesiveBonds.recalled(memory, _PREFIX + "bonds/")
        self._list_rows()
