"""A solver that hands its steps to another, and by default answers as that one does."""

from collections.abc import Sequence
from typing import Any, Generic, TypeVar

from pliant.arrays import Array
from pliant.model.inputs import Inputs
from pliant.model.overlap import Overlap
from pliant.scene.scene import Device
from pliant.solvers.protocol import Core, Solver
from pliant.solvers.step_record import StepRecord

Inner = TypeVar("Inner", bound=Solver)


class Wrapper(Generic[Inner]):
    solver: Inner

    @property
    def frame(self) -> int:
        return self.solver.frame

    @property
    def device(self) -> Device:
        return self.solver.device

    @property
    def overlaps(self) -> Sequence[Overlap]:
        return self.solver.overlaps

    @property
    def records(self) -> Sequence[StepRecord]:
        return self.solver.records

    @property
    def core(self) -> Core:
        return self.solver.core

    @property
    def shown_bodies(self) -> Array:
        return self.solver.shown_bodies

    def by_shown_node(self, index: int, values: Array) -> Array:
        return self.solver.by_shown_node(index, values)

    def messages(self, inputs: Inputs) -> dict[str, str]:
        return self.solver.messages(inputs)

    def effective(self, inputs: Inputs) -> list[dict[str, Any]]:
        return self.solver.effective(inputs)
