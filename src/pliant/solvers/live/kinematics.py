"""Colliders, hooks, rigs and targets in Live. They go straight between a few knots a frame."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping, Sequence

import numpy as np

from pliant.arrays import Array
from pliant.model.inputs import Inputs
from pliant.model.kinematic_targets import by_new_nodes, followed, remembered_pose, targets
from pliant.model.model import Model
from pliant.model.pose import Pose, between, degrees_between, is_driven

_DEGREES = 5.0  # Between knots. A chord then cuts its arc by a thousandth of the radius.
_MOST_STRETCHES = 72  # In a frame. Each places every animated vertex, so a wild spin is capped.


class Kinematics:
    _poses: dict[int, Pose]  # By body, at the start of the frame.

    def __init__(self, model: Model, lines: Array) -> None:
        self._model, self._lines = model, lines
        self.bodies = [index for index, body in enumerate(model.bodies) if is_driven(body.body)]
        self.recall({}, model.scene.frame_start)

    def begin_frame(self, inputs: Inputs, frame: int) -> None:
        """Raises `SolveError` for a pose that cannot be followed."""
        self._next, self._turns, self._rate = {}, {}, self._model.scene.fps / inputs.pace
        for index, before in self._poses.items():
            body = self._model.bodies[index]
            self._next[index] = followed(body, before, inputs.poses[body.body.name], frame)
            self._turns[index] = degrees_between(body.body, before, self._next[index])
        self._places: dict[tuple[int, float], Array] = {}

    def end_frame(self) -> None:
        self._poses = self._next

    def place(self, index: int, share: float) -> Array:
        """A body's nodes, after this share of the frame."""
        if (index, share) not in self._places:
            body = self._model.bodies[index]
            pose = between(body.body, self._poses[index], self._next[index], share)
            self._places[index, share] = targets(self._model, body, pose)
        return self._places[index, share]

    def speeds(self) -> Array:
        """By body, the most along an axis in the frame in hand."""
        speeds = np.zeros(len(self._model.bodies))
        for index in self.bodies:
            knots = self.knots([index])
            places = [self.place(index, knot / knots) for knot in range(knots + 1)]
            speeds[index] = knots * abs(np.diff(places, axis=0)).max() * self._rate
        return speeds

    def knots(self, members: Sequence[int]) -> int:
        """The stretches that a frame needs."""
        most = max((self._turns[index] for index in members), default=0.0)
        return min(max(1, math.ceil(most / _DEGREES)), _MOST_STRETCHES)

    def stretches(
        self, members: Sequence[int], substeps: int, h: float, fewest: int
    ) -> Iterator[range]:
        """Writes the lines of each stretch of the frame in turn, and yields its substeps."""
        driven, first = [index for index in members if index in self._poses], 0
        count = min(max(self.knots(driven), fewest), substeps)
        for last in (substeps * knot // count for knot in range(1, count + 1)):
            for index in driven:
                start, end = (self.place(index, step / substeps) for step in (first, last))
                lines = self._lines[self._model.bodies[index].nodes]
                lines[:, 0], lines[:, 1] = start, (end - start) / ((last - first) * h)
            yield range(first, last)
            first = last

    def inherit(self, earlier: Kinematics, olds: Mapping[int, Array]) -> None:
        for index in self._poses.keys() & earlier._poses.keys():
            self._poses[index] = by_new_nodes(earlier._poses[index], olds.get(index))

    def memory(self) -> dict[str, Array]:
        return {
            f"{index}/{name}": np.array(array)
            for index, pose in self._poses.items()
            for name, array in vars(pose).items()
            if array is not None
        }

    def recall(self, memory: Mapping[str, Array], frame: int) -> None:
        self._poses = {
            index: remembered_pose(self._model.bodies[index], memory, f"{index}/", frame)
            for index in self.bodies
        }
