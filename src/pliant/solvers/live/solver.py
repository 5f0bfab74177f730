"""The Live solver. Bodies that cannot touch are solved apart, each with its own substeps."""

from __future__ import annotations

from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.compute.team import Team
from pliant.errors import SolveError
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.model.state import State
from pliant.solvers.live.solid import Solid


class LiveSolver:
    records = ()

    def __init__(self, model: Model, threads: int | None = None) -> None:
        self.model, self.frame, team = model, model.scene.frame_start, Team(threads)
        self.solids = {
            index: Solid(model, body, team)
            for index, body in enumerate(model.bodies)
            if (model.pins[body.nodes] < 1).any()
        }
        self._show(model.positions.copy())

    def _show(self, positions: Array) -> None:
        positions.flags.writeable = False
        self._positions = positions

    def step(self, inputs: Inputs) -> None:
        positions = self._positions.copy()
        for index, solid in self.solids.items():
            solid.step(inputs.scene, inputs.bodies[index])
            if not solid.read_positions(positions[solid.body.nodes]):
                raise SolveError(
                    f"{solid.body.body.label} blew up on frame {self.frame + 1}. Its speed or "
                    "gravity is too great for its stiffness. Raise substeps or young."
                )
        self._show(positions)
        self.frame += 1

    def positions(self) -> Array:
        return self._positions

    def messages(self, inputs: Inputs) -> dict[str, str]:
        messages = {}
        for index, solid in self.solids.items():
            body = solid.body.body
            if softer := solid.pace(inputs.scene, inputs.bodies[index]).message(body.name):
                messages[f"{index}/softer"] = softer
            if body.self_contact:
                messages[f"{index}/self"] = (
                    f"Live has no self-contact, so {body.name} can pass through itself"
                )
        return messages

    def effective(self, inputs: Inputs) -> list[dict[str, Any]]:
        chosen: list[dict[str, Any]] = [{"resolution": b.cage.cell_size} for b in self.model.bodies]
        for index, solid in self.solids.items():
            pace = solid.pace(inputs.scene, inputs.bodies[index])
            chosen[index] |= {"substeps": pace.substeps, "softening": pace.softening}
        return chosen

    def state(self) -> State:
        velocities = np.zeros_like(self._positions)
        memory: dict[str, Array] = {}
        for index, solid in self.solids.items():
            velocities[solid.body.nodes] = solid.velocities()
            pose = self._positions[solid.body.nodes], velocities[solid.body.nodes]
            kept = solid.memory() | {"pose": solid.digest(*pose)}
            memory |= {f"live/{index}/{name}": array for name, array in kept.items()}
        return State(self.frame, self._positions.copy(), velocities, memory)

    def restore(self, state: State) -> None:
        for index, solid in self.solids.items():
            prefix = f"live/{index}/"
            memory = {
                k.removeprefix(prefix): a for k, a in state.memory.items() if k.startswith(prefix)
            }
            pose = state.positions[solid.body.nodes], state.velocities[solid.body.nodes]
            if np.array_equal(memory.get("pose", ()), solid.digest(*pose)):
                solid.recall(memory)
            else:
                solid.place(*pose)
        self._show(np.array(state.positions, np.float64))
        self.frame = state.frame
