"""Steps a scene in which bodies start late, or whose weights are painted anew.

On each such cue it hands the shot to a solver that is built for what then holds. So a body that
waits costs what a collider does, and a frame with no cue costs nothing more.
"""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.model.cues import Cue
from pliant.model.inputs import Inputs
from pliant.model.model import Model, launched
from pliant.model.start_nodes import Starts
from pliant.model.state import State, under
from pliant.solvers.protocol import Remeshable
from pliant.solvers.wrapper import Wrapper

_PREFIX = "cues/"


class CuedSolver(Wrapper[Remeshable]):
    def __init__(self, model: Model, solver: Remeshable, cue: Cue) -> None:
        """`solver` is built for the `cue`'s version of the `model`."""
        self.model, self.solver, self._cue = model, solver, cue

    @staticmethod
    def of(first: Remeshable) -> CuedSolver:
        """From a solver on the start frame, in which nothing waits."""
        scene = first.model.scene
        own = CuedSolver(first.model, first, Cue(frozenset(), {}))
        if (cue := Cue.after(scene, scene.frame_start, {})).waiting:
            own.solver, own._cue = first.remeshed(cue.model_of(first.model)), cue
        return own

    def remeshed(self, model: Model) -> CuedSolver:
        return CuedSolver(model, self.solver.remeshed(self._cue.model_of(model)), self._cue)

    def take_over(self, earlier: CuedSolver, state: State, olds: Mapping[int, Array]) -> None:
        self.solver.take_over(earlier.solver, state, olds)

    def begin(self, starts: Starts, frame: int) -> None:
        if not (cue := Cue.after(self.model.scene, frame, {})).is_like(self._cue):
            self.solver, self._cue = self.solver.remeshed(cue.model_of(self.model)), cue
        self.solver.begin(starts, frame)

    def step(self, inputs: Inputs) -> None:
        scene, before = self.model.scene, self.solver.positions()
        self._follow(Cue.after(scene, self.frame, inputs.weights), None)
        self.solver.step(inputs)
        if self._cue.waiting:
            speeds = (self.solver.positions() - before) * (scene.fps / inputs.pace)
            self._follow(Cue.after(scene, self.frame, inputs.weights), speeds)

    def _follow(self, cue: Cue, speeds: Array | None) -> None:
        """A body that is let go has the `speeds` of its animation, and its own velocity."""
        if cue.is_like(self._cue):
            return
        earlier, state = self.solver, self.solver.state()
        model, velocities = cue.model_of(self.model), state.velocities
        for body in model.bodies if speeds is not None else ():
            if body.body.name in self._cue.waiting - cue.waiting:
                own = launched(body.body, state.positions[body.nodes], model.masses[body.nodes])
                velocities[body.nodes] = np.asarray(speeds)[body.nodes] + own
                velocities[body.nodes] *= model.pins[body.nodes, None] < 1
        velocities[(model.pins == 1) & (earlier.model.pins < 1)] = 0
        solver = earlier.remeshed(model)
        solver.take_over(earlier, state, {})
        self.solver, self._cue = solver, cue

    def positions(self) -> Array:
        return self.solver.positions()

    def torn_frames(self, index: int) -> Array:
        return self.solver.torn_frames(index)

    def state(self) -> State:
        state = self.solver.state()
        own = {
            f"{_PREFIX}{index}/{name}": table.copy()
            for index, body in enumerate(self.model.scene.bodies)
            for name, table in self._cue.weights.get(body.name, {}).items()
        }
        return replace(state, memory={**state.memory, **own}) if own else state

    def restore(self, state: State) -> None:
        scene, own = self.model.scene, under(state.memory, _PREFIX)
        weights = {b.name: under(own, f"{index}/") for index, b in enumerate(scene.bodies) if own}
        if not (cue := Cue.after(scene, state.frame, weights)).is_like(self._cue):
            self.solver, self._cue = self.solver.remeshed(cue.model_of(self.model)), cue
        memory = {key: array for key, array in state.memory.items() if not key.startswith(_PREFIX)}
        self.solver.restore(replace(state, memory=memory))
