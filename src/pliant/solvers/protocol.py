"""What every solver offers."""

from collections.abc import Sequence
from typing import Any, Protocol

from pliant.arrays import Array
from pliant.model.inputs import Inputs
from pliant.model.overlap import Overlap
from pliant.model.state import State
from pliant.scene.scene import Device
from pliant.solvers.material_state import MaterialState
from pliant.solvers.step_record import StepRecord


class Solver(Protocol):
    material_state: MaterialState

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

    def messages(self, inputs: Inputs) -> dict[str, str]:
        """Where the solver departs from what these inputs ask, by a key for each cause."""

    def effective(self, inputs: Inputs) -> list[dict[str, Any]]:
        """For each body, what the solver chose where the settings left it free."""

    def state(self) -> State: ...

    def restore(self, state: State) -> None: ...
