"""Commands to joints, which hold from step to step."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace
from numbers import Real
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError, about
from pliant.model.inputs import Inputs
from pliant.model.readings import JointLabel, places_of
from pliant.scene.constraint import MotorMode
from pliant.scene.scene import Scene
from pliant.scene.settings import suggestion
from pliant.solvers.kinematic_robots import KinematicRobots

_MODES = list(MotorMode)
_WORDS = {mode.value: mode for mode in _MODES[1:]} | {"force": MotorMode.TORQUE}
_NONE = -1  # In place of a mode: the scene's own motor and target apply.


class Commands:
    held: Array  # By joint: its mode's place among the modes, and its target in SI units.

    def __init__(self, scene: Scene) -> None:
        self._constraints, self.robots = scene.constraints, KinematicRobots(scene)
        own = [JointLabel(each.name, each.kind, each.bodies) for each in scene.constraints]
        self.labels = [*own, *self.robots.labels]
        self._places: dict[str, dict[str, int]] = {}
        self.recall(None)

    def recall(self, held: Array | None) -> None:
        none = np.tile([_NONE, 0.0], (len(self.labels), 1))
        self.held = none if held is None or held.shape != none.shape else held.copy()

    @property
    def are_held(self) -> bool:
        return bool((self.held[:, 0] != _NONE).any())

    def after(self, given: Any) -> Array:
        """What holds once these have been given. Nothing changes until the step is done."""
        if not isinstance(given, Mapping) or not all(
            isinstance(v, Mapping) for v in given.values()
        ):
            raise InputError('joints must be given by robot and joint: {"hand": {"thumb": 0.5}}.')
        held = self.held.copy()
        for owner, commands in given.items():
            if owner not in self._places:
                self._places[owner] = places_of(self.labels, owner)
            for name, command in commands.items():
                if name not in (places := self._places[owner]):
                    raise InputError(
                        f'"{owner}" has no joint "{name}". {suggestion(str(name), places)}'
                    )
                with about(f'joint "{name}" of "{owner}"'):
                    held[places[name]] = self._checked(places[name], command)
        return held

    def _checked(self, index: int, command: Any) -> tuple[float, float]:
        if command is None:
            return _NONE, 0.0
        constraint = self._constraints[index] if index < len(self._constraints) else None
        mode = constraint.motor if constraint else MotorMode.OFF
        mode, value = MotorMode.POSITION if mode is MotorMode.OFF else mode, command
        if isinstance(command, Mapping) and len(command) == 1 and set(command) <= set(_WORDS):
            ((word, value),) = command.items()
            mode = _WORDS[word]
        elif isinstance(command, str) and command == MotorMode.OFF:
            mode, value = MotorMode.OFF, 0.0
        if isinstance(value, bool) or not isinstance(value, Real) or not abs(float(value)) < 1e15:
            raise InputError(
                f'its command is {command!r}. Give a number, "off", None, or one of '
                '{"position": 0.5}, {"velocity": 1} and {"torque": 2}.'
            )
        if not constraint:
            self.robots.check(index - len(self._constraints), mode)
        elif constraint.leader:
            raise InputError(f'it mimics "{constraint.leader}". Command that one instead.')
        elif not constraint.is_drivable:
            raise InputError(f"it is a {constraint.kind} joint, which can have no motor.")
        elif mode is MotorMode.POSITION and constraint.turns and abs(float(value)) > math.tau:
            lower, upper = constraint.limits
            if lower <= float(value) <= upper and not lower <= math.degrees(value) <= upper:
                raise InputError(
                    f"{value:g} is far outside its limits. If you meant degrees, give "
                    f"{math.radians(value):.4g}."
                )
        return _MODES.index(mode), float(value)

    def applied(self, inputs: Inputs, held: Array, frame: int) -> Inputs:
        """As the solver takes them, for the step that ends on this frame."""
        if not (commanded := np.flatnonzero(held[:, 0] != _NONE)).size:
            return inputs
        constraints, count = list(inputs.constraints), len(self._constraints)
        for index in commanded[commanded < count].tolist():
            mode, target = _MODES[int(held[index, 0])], float(held[index, 1])
            unit = 1.0 if mode is MotorMode.TORQUE else self._constraints[index].to_si
            constraints[index] = {**constraints[index], "motor": mode, "target": target / unit}
        poses = {**inputs.poses, **self.robots.poses(self.positions(held), frame)}
        return replace(inputs, constraints=constraints, poses=poses)

    def positions(self, held: Array) -> Array:
        """Those commanded to the joints of kinematic robots, or NaN."""
        own = held[len(self._constraints) :]
        return np.where(own[:, 0] == _NONE, math.nan, own[:, 1])
