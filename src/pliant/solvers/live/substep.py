"""The order of a substep's stages, with those left out that a scene does not need."""

from typing import NamedTuple

import numpy as np

from pliant.compute import programs
from pliant.compute.team import Team
from pliant.contact.holding import is_sticky
from pliant.model.model import Model
from pliant.solvers.live import field_stages, frame, servo_stages
from pliant.solvers.live.flesh import glue, muscle, solids, tether
from pliant.solvers.live.flesh.arrays import Flesh
from pliant.solvers.live.frame import Group
from pliant.solvers.live.layout import COST
from pliant.solvers.live.movers import Movers
from pliant.solvers.live.pacing import useful_threads
from pliant.solvers.live.touch import backing, impulses, meeting, search, timing
from pliant.solvers.live.touch.contacts import Contacts


class _Apart(NamedTuple):
    """Stands in for the contacts of a scene that has none."""

    nothing: int = 0


_SEARCH = (search.box, search.fit_patches, search.fit_trees, search.find)
_OPEN = np.ones(1, np.int64)


class Runner:
    def __init__(
        self, model: Model, movers: Movers, flesh: Flesh, contacts: Contacts | None, team: Team
    ) -> None:
        self._team, touch, s = team, contacts is not None, movers.layout
        ground = [frame.ground] * any(soft.grounded for soft in movers.softs.values())
        holds = [impulses.hold] * (touch and any(map(is_sticky, model.scene.bodies)))
        strained = bool(len(s.membranes.corners) + len(s.stretches.corners))
        # Contact comes before the sweep, so that elements feel it, and again to have the last word.
        glued, blown = bool(len(flesh.glue.links)), bool(model.scene.fields)
        pushes = [*[glue.glue] * glued, *holds, *[impulses.push] * touch, *ground]
        pulls = [servo_stages.pull] * bool(movers.sections)
        pushes += pulls
        self.stages = [
            *[servo_stages.steer] * bool(pulls),
            *[field_stages.blow_rigid] * (blown and bool(movers.rigid)),
            *[timing.begin, *_SEARCH] * touch,
            *[tether.tether] * bool(len(flesh.tethers)),
            *[muscle.propel] * bool(len(flesh.fibres)),
            frame.drive,
            *[field_stages.blow] * (blown and bool(movers.softs)),
            frame.predict,
            *[meeting.place, meeting.meet] * touch,
            *[backing.back] * (touch and strained and len(movers.indices) > 1),
            *pulls,
            *pushes,
            *solids.stages_for(flesh, [i for i in movers.softs if model.bodies[i].plan]),
            *[frame.relax_strained] * (2 * strained),
            *pushes,
            *[impulses.settle] * touch,
            frame.integrate,
            frame.fit_parts,
            *[timing.check_course, timing.end] * touch,
        ]
        self.program = programs.link(self.stages, movers.group(()), contacts or _Apart())

    def run(self, group: Group, contacts: Contacts | None, first: int = 0) -> None:
        cells = group.work.even[:, COST].sum() + group.work.odd[:, COST].sum()
        useful = useful_threads(cells, len(contacts.leaves) if contacts else 0)
        gates, other = (contacts.gates, contacts) if contacts else (_OPEN, _Apart())
        self._team.run(
            programs.run, useful, self.program, gates, group, other, first, group.substeps
        )

    def seconds(self) -> dict[str, float]:
        spent: dict[str, float] = {}
        for stage, nanoseconds in zip(self.stages, self.program[:, -1], strict=True):
            name = stage.function.__name__
            spent[name] = spent.get(name, 0.0) + 1e-9 * nanoseconds
        return spent

    def look(self, group: Group, contacts: Contacts) -> None:
        """Places the planes of the pose as it stands, and moves nothing."""
        stages = (timing.begin, *_SEARCH, meeting.place, meeting.meet)
        program = self.program[[self.stages.index(stage) for stage in stages]]
        still = group._replace(substeps=1, h=1e-12)
        self._team.run(programs.run, 1, program, contacts.gates, still, contacts, 0, 1)

    def fit(self, group: Group) -> None:
        """Fits the parts' rigid motions, twice: the first only finds a centre to measure from."""
        first = self.stages.index(frame.integrate)
        self._team.run(
            programs.run, 1, self.program[first : first + 2], _OPEN, group, _Apart(), 0, 2
        )
