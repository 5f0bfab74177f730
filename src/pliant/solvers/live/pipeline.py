"""The order of a substep's stages, with those left out that a scene does not need."""

from pliant.compute.programs import Stage
from pliant.model.model import Model
from pliant.solvers.live import air_stages, body_stages, force_field_stages, rigid_stages
from pliant.solvers.live.collision import (
    ballast,
    broad_phase,
    contact_planes,
    contact_solver,
    domains,
    jointed_solver,
    mass_scaling,
    refresh,
    tally,
)
from pliant.solvers.live.constraints import attachment, joints, motors, table_solver
from pliant.solvers.live.dynamic_bodies import DynamicBodies
from pliant.solvers.live.elements import fibres
from pliant.solvers.live.elements.cell_variants import cell_stage
from pliant.solvers.live.elements.flesh import Flesh
from pliant.solvers.live.elements.kinds import CELLS
from pliant.solvers.live.elements.strain_stages import strain_stage

_BROAD_PHASE = (
    refresh.begin,
    broad_phase.box,
    broad_phase.fit_patches,
    broad_phase.fit_trees,
    broad_phase.fit_led_patches,
    broad_phase.fit_led_trees,
    broad_phase.find,
)
_NARROW_PHASE = (contact_planes.place, contact_planes.place_planes)
_GAS = (air_stages.measure_gas, air_stages.renew_pressures, air_stages.add_gas_forces)
TALLIES = (tally.tally_contacts, tally.tally_ground)  # A GPU has no thread to spare for them.
LOOKING = (*_BROAD_PHASE, *_NARROW_PHASE)  # They place the planes and move nothing.


def elastic_stage(signature: int) -> Stage:
    return cell_stage(signature) if signature & CELLS else strain_stage(signature)


def _if(is_needed: object, *stages: Stage) -> tuple[Stage, ...]:
    return stages if is_needed else ()


def stages_of(
    model: Model,
    dynamics: DynamicBodies,
    flesh: Flesh,
    *,
    collides: bool,
    has_cores: bool,
    constrained: bool,
) -> list[Stage]:
    softs, fields = dynamics.softs.values(), model.scene.fields
    signatures = sorted({soft.signature for soft in softs})
    has_thin = any(not signature & CELLS for signature in signatures)
    has_cages = any(signature & CELLS for signature in signatures)
    is_jointed = bool(model.scene.constraints)
    # These come before the elastic sweep, so that elements feel them, and again after it.
    impulses = [
        *_if(any(soft.body.leashes is not None for soft in softs), attachment.leash),
        *_if(constrained, table_solver.solve_constraints),
        *_if(collides, contact_solver.push),
        *_if(any(soft.grounded for soft in softs), body_stages.ground),
        *_if(dynamics.sections, motors.pull),
        *_if(collides and is_jointed, jointed_solver.push_joints),
    ]
    return [
        *_if(dynamics.sections, motors.steer),
        *_if(dynamics.rigid and fields, force_field_stages.add_rigid_field_forces),
        *_if(dynamics.rigid, rigid_stages.predict_rigid),
        *_if(collides, *_BROAD_PHASE),
        *_if(len(flesh.tethers), attachment.tether),
        *_if(len(flesh.fibres), fibres.propel),
        body_stages.drive,
        *_if(softs and fields, force_field_stages.add_field_forces),
        *_if(dynamics.air.blown, air_stages.add_air_forces),
        *_if(dynamics.air.inflated, *_GAS),
        body_stages.predict,
        *_if(collides, *_NARROW_PHASE, domains.sort_into_domains),
        *_if(collides and has_thin and len(dynamics.indices) > 1, mass_scaling.back),
        *_if(dynamics.sections, motors.pull),
        *_if(collides and is_jointed, jointed_solver.bear_presses),
        *_if(is_jointed, joints.begin_joints),
        *_if(collides and is_jointed, jointed_solver.brace_joints),
        *impulses,
        *(elastic_stage(signature) for signature in signatures for _half in ("even", "odd")),
        *impulses,
        # A solid that squeezes cloth is stopped by the ground, and the cloth must stay under it.
        *_if(collides and has_thin and has_cages and model.scene.ground, contact_solver.push),
        *_if(is_jointed, joints.end_joints),
        *_if(has_cores or (collides and has_thin and (has_cages or dynamics.rigid)), ballast.weigh),
        *_if(collides and len(model.bodies) + len(dynamics.rigid) > 1, tally.tally_contacts),
        *_if(any(soft.grounded for soft in softs), tally.tally_ground),
        *_if(collides, contact_solver.settle),
        body_stages.integrate,
        body_stages.fit_parts,
        *_if(dynamics.rigid, rigid_stages.integrate_rigid),
        *_if(collides, refresh.check_course, refresh.end),
    ]
