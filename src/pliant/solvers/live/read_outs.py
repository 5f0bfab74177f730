"""What Live answers of its last frame, for the read-outs."""

from abc import ABC, abstractmethod

import numpy as np

from pliant.arrays import Array
from pliant.materials.energy import Energy
from pliant.model.inputs import Inputs
from pliant.model.readings import Touching
from pliant.scene.scene import Device
from pliant.solvers.core import Innermost
from pliant.solvers.live.collision.contact_list import ground_touching, pairs_touching
from pliant.solvers.live.collision.pipeline import CollisionPipeline
from pliant.solvers.live.cpu_backend import Backend
from pliant.solvers.live.dynamic_bodies import DynamicBodies
from pliant.solvers.live.plastic_state import PlasticState
from pliant.solvers.live.substeps import SubstepPlanner
from pliant.solvers.protocol import Slackness


class LiveReadOuts(Innermost, ABC):
    inputs: Inputs
    dynamics: DynamicBodies
    backend: Backend
    _collision: CollisionPipeline | None
    _planner: SubstepPlanner
    _plastic: PlasticState
    _free: Array  # By body, whether forces move it.
    _positions: Array
    _before: Array  # As the last frame began.
    _forces: Array  # Of contact, by body: the mean over the last frame.
    _inherited: Touching | None  # The contacts of a solver that it has just relieved.

    @abstractmethod
    def _fetch(self) -> None:
        """Makes the host's arrays hold the whole state."""

    def velocities(self) -> Array:
        """What animation moves has its mean over the frame."""
        self.dynamics.read_velocities(velocities := np.zeros_like(self._positions))
        held, rate = np.flatnonzero(self.model.pins == 1), self.model.scene.fps / self.inputs.pace
        velocities[held] = rate * (self._positions[held] - self._before[held])
        return velocities

    def contact_forces(self) -> Array:
        """On a GPU, those of the last substep."""
        is_tallied = self.backend.device is Device.CPU
        return self._forces if is_tallied else self.contacts().totals(len(self._free))

    def contacts(self) -> Touching:
        if self._inherited:
            return self._inherited
        self._fetch()
        own, parts = self.dynamics, []
        if self._collision:
            parts.append(
                pairs_touching(self._collision.mesh, self._collision.memory(), self._positions)
            )
        for index, *probes in own.group(tuple(own.softs)).work.grounds.tolist():
            to_force = own.softs[index].mass / self.slackness(index).substep ** 2
            parts.append(ground_touching(own.layout, probes, index, to_force))
        return Touching.joined(parts)

    def flowed(self, index: int, energy: Energy, rest: Array) -> Array:
        return self._plastic.flowed(self.model.bodies[index], index, energy, rest)

    def kept_forces(self, index: int, energy: Energy) -> Array:
        self._fetch()
        return self.dynamics.kept_forces(index, energy, self.slackness(index).substep)

    def slackness(self, index: int) -> Slackness:
        if not self._free[index]:
            return Slackness()
        demand, substeps, _ = self._planner.latest(self.inputs, [index])[index]
        seconds = self.inputs.pace / (self.model.scene.fps * substeps)
        return Slackness(demand.softening(substeps), seconds)
