"""The order of a substep's stages, with those left out that a scene does not need."""

from pliant.compute.programs import Stage
from pliant.contact.adhesion.bonds import is_sticky
from pliant.model.model import Model
from pliant.solvers.live import body_stages, force_field_stages
from pliant.solvers.live.collision import broad_phase, contact_planes, mass_scaling, refresh
from pliant.solvers.live.constraints import attachment, glue, impulses, motors
from pliant.solvers.live.dynamic_bodies import DynamicBodies
from pliant.solvers.live.elements import cell_variants, fibres
from pliant.solvers.live.elements.flesh import Flesh

_SEARCH = (
    refresh.begin,
    broad_phase.box,
    broad_phase.fit_patches,
    broad_phase.fit_trees,
    broad_phase.find,
)
LOOKING = (
    *_SEARCH,
    contact_planes.place,
    contact_planes.place_planes,
)  # They place the planes and move nothing.


def stages_of(model: Model, dynamics: DynamicBodies, flesh: Flesh, touch: bool) -> list[Stage]:
    s = dynamics.layout
    ground = [body_stages.ground] * any(soft.grounded for soft in dynamics.softs.values())
    holds = [impulses.hold] * (touch and any(map(is_sticky, model.scene.bodies)))
    strained = bool(len(s.membranes.corners) + len(s.stretches.corners))
    # Contact comes before the sweep, so that elements feel it, and again to have the last word.
    glued, blown = bool(len(flesh.glue.links)), bool(model.scene.fields)
    pushes = [*[glue.glue] * glued, *holds, *[impulses.push] * touch, *ground]
    pulls = [motors.pull] * bool(dynamics.sections)
    pushes += pulls
    return [
        *[motors.steer] * bool(pulls),
        *[force_field_stages.add_rigid_field_forces] * (blown and bool(dynamics.rigid)),
        *_SEARCH * touch,
        *[attachment.tether] * bool(len(flesh.tethers)),
        *[fibres.propel] * bool(len(flesh.fibres)),
        body_stages.drive,
        *[force_field_stages.add_field_forces] * (blown and bool(dynamics.softs)),
        body_stages.predict,
        *[contact_planes.place, contact_planes.place_planes] * touch,
        *[mass_scaling.back] * (touch and strained and len(dynamics.indices) > 1),
        *pulls,
        *pushes,
        *cell_variants.stages_for(flesh, [i for i in dynamics.softs if model.bodies[i].plan]),
        *[body_stages.relax_strained] * (2 * strained),
        *pushes,
        *[impulses.settle] * touch,
        body_stages.integrate,
        body_stages.fit_parts,
        *[refresh.check_course, refresh.end] * touch,
    ]
