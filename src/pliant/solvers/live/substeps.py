"""The substeps that a group of bodies shares: the most that any of them asks for."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np

from pliant.arrays import Array
from pliant.materials.motor import Motor
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.scene.body import Kind
from pliant.solvers.live.substep_demand import Company, Demand, DemandEstimator

_SUBSTEPS, _TOUCHES, _OTHERS, _WORK, _SPEED, _COLUMNS = range(6)


class SubstepPlanner:
    def __init__(self, model: Model, free: Sequence[int], sections: Mapping[int, float]) -> None:
        """`sections` are the cross-sections of the driven bodies."""
        self._sections, self._gaps = sections, model.gaps
        self._scene, bodies = model.scene, {index: model.bodies[index] for index in free}
        self._estimators = {
            i: DemandEstimator(model.scene, b.body, b.plan or b.discrete, b.density)
            for i, b in bodies.items()
        }
        self._masses = np.array([model.masses[body.nodes].sum() for body in model.bodies])
        self.pushes = np.zeros(len(model.bodies))  # Of force fields, for the frame in hand.
        self.speeds = np.zeros(len(model.bodies))  # Likewise.
        self._works = np.zeros(len(model.bodies))
        self._works[[*free]] = [each.work for each in self._estimators.values()]
        self.recall({})

    def _demand(self, index: int, inputs: Inputs) -> Demand:
        _, touches, others, work, speed = self._last[index].tolist()
        company = Company(bool(touches), others, float(self.pushes[index]), work, speed)
        return self._estimators[index].demand(inputs.scene, inputs.bodies[index], company)

    def agree(self, members: Sequence[int], inputs: Inputs) -> tuple[dict[int, Demand], int]:
        """The demands of the members that forces move, and their substeps."""
        free = [index for index in members if index in self._estimators]
        self._last[free, _TOUCHES] = len(members) > 1
        if inputs.grab:  # A firm grip needs short steps, as contact does.
            self._last[[b.name == inputs.grab.body for b in self._scene.bodies], _TOUCHES] = 1
        self._last[free, _OTHERS] = self._masses[free].sum() - self._masses[free]
        self._last[free, _WORK] = self._works[free].sum() - self._works[free]
        self._last[free, _SPEED] = self.speeds[[*members]].max()
        demands = {index: self._demand(index, inputs) for index in free}
        if forces := [
            Motor.of(self._sections[i], inputs.bodies[i]).force for i in free if i in self._sections
        ]:
            demands = {i: self._pinched(i, demand, max(forces)) for i, demand in demands.items()}
        substeps = max(demand.substeps(self._scene) for demand in demands.values())
        self._last[free, _SUBSTEPS] = substeps
        return demands, substeps

    def agree_all(
        self, groups: Sequence[Sequence[int]], inputs: Inputs
    ) -> tuple[dict[int, Demand], int]:
        """For groups that do not touch, but take their substeps together."""
        agreed = [self.agree(members, inputs) for members in groups]
        demands = {index: demand for own, _ in agreed for index, demand in own.items()}
        self._last[[*demands], _SUBSTEPS] = substeps = max(count for _, count in agreed)
        return demands, substeps

    def _pinched(self, index: int, demand: Demand, force: float) -> Demand:
        """A drive sinks into a light rigid body by about what it would move it in a substep."""
        scene = self._scene
        if scene.bodies[index].kind is not Kind.RIGID or index in self._sections:
            return demand
        rate = math.sqrt(force / (self._masses[index] * self._gaps[index]))
        return replace(demand, wanted=max(demand.wanted, math.ceil(rate / scene.fps)))

    def latest(self, inputs: Inputs) -> dict[int, tuple[Demand, int]]:
        """Each body's demand, and its substeps in the last frame, or else on its own."""
        demands = {index: self._demand(index, inputs) for index in self._estimators}
        return {
            index: (demand, max(int(self._last[index, _SUBSTEPS]), demand.substeps(self._scene)))
            for index, demand in demands.items()
        }

    def memory(self) -> dict[str, Array]:
        return {"agreed": self._last.copy()}

    def recall(self, memory: Mapping[str, Array]) -> None:
        fresh = np.zeros((len(self._masses), _COLUMNS))
        self._last = memory.get("agreed", fresh).copy()
