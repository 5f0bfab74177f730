"""What runs a substep's stages, and how the CPU does it."""

from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np

from pliant.compute.crew import Crew
from pliant.compute.declared import Role, arrays_with
from pliant.compute.programs import FIRST_GATE, RUNNING, Program, Stage
from pliant.compute.team import Team
from pliant.scene.scene import Device
from pliant.solvers.live import body_stages
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.collision.pipeline import CollisionPipeline
from pliant.solvers.live.layout import COST
from pliant.solvers.live.pipeline import LOOKING
from pliant.solvers.live.substep_demand import useful_threads


class Backend(Protocol):
    device: Device
    is_whole: bool  # Whether it takes all bodies as one group.

    def run(self, group: Group) -> None:
        """One stretch of a frame."""

    def finish(self) -> bool:
        """After a frame's last stretch. If it is false, the frame must be run again."""

    def look(self, group: Group) -> None:
        """Places the planes of the pose as it stands."""

    def save(self) -> None:
        """Before a frame that may have to be done again."""

    def undo(self) -> None:
        """Puts the state back as it was saved."""

    def fetch(self) -> None:
        """Makes the host's arrays hold the whole state."""

    def forget(self) -> None:
        """Says that the state in the host's arrays has been replaced."""

    def seconds(self) -> dict[str, float]: ...


class _Apart(NamedTuple):
    """Stands in for the contacts of a scene that has none."""

    nothing: int = 0


_OPEN = np.ones(FIRST_GATE, np.int64)


class CpuBackend:
    device, is_whole = Device.CPU, False

    def __init__(
        self, stages: Sequence[Stage], empty: Group, collision: CollisionPipeline | None, crew: Crew
    ) -> None:
        self._collision, self._crew = collision, crew
        state = arrays_with(Role.STATE, empty) | arrays_with(Role.LASTING, empty)
        self._copies = [(array, np.empty_like(array)) for array in state.values() if array.size]
        self._program = Program(stages, empty, collision.contacts if collision else _Apart())

    def run(self, group: Group) -> None:
        cells = group.work.even[:, COST].sum() + group.work.odd[:, COST].sum()
        leaves = 0
        if self._collision:
            leaves, spans = (
                len(self._collision.contacts.leaves),
                self._collision.contacts.node_spans,
            )
            cells += (spans[:, 1] - spans[:, 0]).sum() // 4  # The trees of what moves are refitted.
        self._run(self._program, useful_threads(cells, leaves), group)

    def _run(self, program: Program, threads: int, group: Group) -> None:
        collision, first = self._collision, 0
        while True:
            gates, other = (
                (collision.contacts.gates, collision.contacts) if collision else (_OPEN, _Apart())
            )
            program.run(self._crew, threads, gates, group, other, range(first, group.substeps))
            if not collision or gates[RUNNING]:
                return
            first = collision.resume_search()

    def finish(self) -> bool:
        return True

    def look(self, group: Group) -> None:
        assert self._collision
        self._run(Program(LOOKING, group, self._collision.contacts), 1, group)

    def save(self) -> None:
        for array, copy in self._copies:
            copy[:] = array

    def undo(self) -> None:
        for array, copy in self._copies:
            array[:] = copy

    def fetch(self) -> None:
        pass

    def forget(self) -> None:
        pass

    def seconds(self) -> dict[str, float]:
        return self._program.seconds()


def fit_motions(group: Group) -> None:
    """Fits the parts' rigid motions, twice: the first only finds a centre to measure from."""
    program = Program([body_stages.integrate, body_stages.fit_parts], group, _Apart())
    program.run(Crew(Team(1)), 1, _OPEN, group, _Apart(), range(2))
