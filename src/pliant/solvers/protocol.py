"""What every solver offers."""

from collections.abc import Mapping, Sequence
from typing import Any, Protocol, Self

from pliant.arrays import Array
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.model.overlap import Overlap
from pliant.model.start_nodes import Starts
from pliant.model.state import State
from pliant.scene.scene import Device
from pliant.solvers.step_record import StepRecord


class Solver(Protocol):
    model: Model  # Its nodes are those of `positions` and of a state.

    @property
    def frame(self) -> int: ...

    @property
    def device(self) -> Device:
        """Where it runs now, which is never AUTO."""

    @property
    def overlaps(self) -> Sequence[Overlap]:
        """Where the start frame is tangled."""

    @property
    def records(self) -> Sequence[StepRecord]:
        """Of the substeps of the last frame that was tried, if the solver keeps any."""

    def step(self, inputs: Inputs) -> None:
        """Advances one frame, or raises `SolveError`."""

    def positions(self) -> Array:
        """Every node's position in world space. Read-only; a later step does not change it."""

    def torn_frames(self, index: int) -> Array:
        """By vertex of a body, the frame on which its material failed, or infinity."""

    def messages(self, inputs: Inputs) -> dict[str, str]:
        """Where the solver departs from what these inputs ask, by a key for each cause."""

    def effective(self, inputs: Inputs) -> list[dict[str, Any]]:
        """For each body, what the solver chose where the settings left it free."""

    def begin(self, starts: Starts, frame: int) -> None:
        """Before any step: goes to this frame, with some bodies in their start states."""

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...


class Remeshable(Solver, Protocol):
    def remeshed(self, model: Model) -> Self:
        """A solver for the same shot, in which some cloths have another topology."""

    def take_over(self, earlier: Self, state: State, olds: Mapping[int, Array]) -> None:
        """Goes on from a state that has the earlier one's memory.

        For each of those cloths, `olds` has the earlier node that each of its nodes comes from.
        """
