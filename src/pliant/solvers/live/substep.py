"""The order of a substep's stages, with those left out that a scene does not need."""

from pliant.compute.programs import Stage
from pliant.contact.holding import is_sticky
from pliant.model.model import Model
from pliant.solvers.live import field_stages, frame, servo_stages
from pliant.solvers.live.flesh import glue, muscle, solids, tether
from pliant.solvers.live.flesh.arrays import Flesh
from pliant.solvers.live.movers import Movers
from pliant.solvers.live.touch import backing, impulses, meeting, search, timing

_SEARCH = (timing.begin, search.box, search.fit_patches, search.fit_trees, search.find)
LOOKING = (*_SEARCH, meeting.place, meeting.meet)  # They place the planes and move nothing.


def stages_of(model: Model, movers: Movers, flesh: Flesh, touch: bool) -> list[Stage]:
    s = movers.layout
    ground = [frame.ground] * any(soft.grounded for soft in movers.softs.values())
    holds = [impulses.hold] * (touch and any(map(is_sticky, model.scene.bodies)))
    strained = bool(len(s.membranes.corners) + len(s.stretches.corners))
    # Contact comes before the sweep, so that elements feel it, and again to have the last word.
    glued, blown = bool(len(flesh.glue.links)), bool(model.scene.fields)
    pushes = [*[glue.glue] * glued, *holds, *[impulses.push] * touch, *ground]
    pulls = [servo_stages.pull] * bool(movers.sections)
    pushes += pulls
    return [
        *[servo_stages.steer] * bool(pulls),
        *[field_stages.blow_rigid] * (blown and bool(movers.rigid)),
        *_SEARCH * touch,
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
