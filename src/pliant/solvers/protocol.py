"""What every solver offers."""

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple, Protocol, Self

from pliant.arrays import Array
from pliant.materials.energy import Energy
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.model.overlap import Overlap
from pliant.model.readings import Touching
from pliant.model.start_nodes import Starts
from pliant.model.state import State
from pliant.scene.scene import Device
from pliant.solvers.joints.joint_set import JointSet
from pliant.solvers.material_state import MaterialState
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

    @property
    def core(self) -> "Core":
        """The solver that does the stepping."""

    @property
    def shown_bodies(self) -> Array:
        """For each body of that one's model, which of this one's it is or belongs to."""

    def by_shown_node(self, index: int, values: Array) -> Array:
        """From a value for each node that a body has in that model."""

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


class Slackness(NamedTuple):
    """By how much a solver lets a body give more than its material would."""

    softening: float = 1.0  # The true stiffness of a solid over the simulated one.
    substep: float = 0.0  # Seconds, if cloth and rods get only one sweep in each.


class Core(Solver, Protocol):
    """Live or Final itself, which read-outs are taken from."""

    inputs: Inputs  # Those of the last frame.
    material_state: MaterialState
    joints: JointSet | None

    def velocities(self) -> Array: ...

    def contact_forces(self) -> Array:
        """By body, the mean over the last frame."""

    def contacts(self) -> Touching:
        """As the last frame ended."""

    def flowed(self, index: int, energy: Energy, rest: Array) -> Array:
        """The rest fields of a body's elements as they now are, from those that were modelled."""

    def kept_forces(self, index: int, energy: Energy) -> Array | None:
        """By element of a cloth or a rod, what it keeps of its gradient, for all corners but the
        first. That tells its stress where its strain does not.
        """

    def slackness(self, index: int) -> Slackness: ...


class Remeshable(Solver, Protocol):
    def remeshed(self, model: Model) -> Self:
        """A solver for the same shot, in which some cloths have another topology."""

    def take_over(self, earlier: Self, state: State, olds: Mapping[int, Array]) -> None:
        """Goes on from a state that has the earlier one's memory.

        For each of those cloths, `olds` has the earlier node that each of its nodes comes from.
        """
