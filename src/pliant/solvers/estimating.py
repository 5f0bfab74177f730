"""What a scene will cost, worked out from its meshes' areas and volumes without building it."""

from dataclasses import dataclass

from pliant.compute.host import FLOAT32_LANES, thread_count
from pliant.errors import InputError
from pliant.model.caging import CagePlan
from pliant.model.inputs import Inputs
from pliant.model.model import plan_cages, uncaged_form
from pliant.model.pose import is_driven
from pliant.scene.body import Body, Kind
from pliant.scene.scene import Scene
from pliant.solvers.live.pacing import Pace, useful_threads
from pliant.solvers.support import check_support

# Fitted to the ball benchmarks, so times are a guide to within a factor of about two.
_SECONDS_A_CELL = 80e-9 if FLOAT32_LANES == 16 else 90e-9
_BYTES_A_CELL, _BYTES_A_NODE, _BYTES_A_VERTEX = 500, 450, 250
_CHECKPOINT_BYTES_A_CELL = 320
# Final's time depends on what happens in the scene. This is for steady collisions.
_FINAL_SECONDS_A_NODE, _FINAL_BYTES_A_NODE = 35e-6, 12_000


@dataclass(frozen=True)
class Estimate:
    name: str
    resolution: float  # The size of a cell, in metres; 0 where there is no cage.
    nodes: int
    tets: int
    substeps: int
    memory: int  # Bytes while simulating, on top of what Python and Numba take.
    storage: int  # Bytes of a bake of all frames.
    seconds_a_frame: float
    message: str | None


def estimate(scene: Scene) -> list[Estimate]:
    """One estimate for each body. A scene over its node budget raises `InputError`."""
    if not isinstance(scene, Scene):
        raise InputError("estimate needs a pliant.Scene; pliant.load_scene reads one from a file.")
    check_support(scene)
    inputs, estimates = Inputs.at(scene, scene.frame_start + 1), []
    plans = plan_cages(scene)
    if scene.exact:
        return [_final(scene, body, plans.get(body.name)) for body in scene.bodies]
    for plan, values in zip(plans.values(), inputs.bodies, strict=True):
        body, pace = plan.body, Pace.of(scene, plan, inputs.scene, values)
        substeps, vertices = 0 if body.fixed else pace.substeps, len(body.mesh.vertices)
        threads = min(thread_count(), useful_threads(round(plan.cells)))
        estimates.append(
            Estimate(
                name=body.name,
                resolution=plan.cell_size,
                nodes=round(plan.nodes),
                tets=round(5 * plan.cells),
                substeps=substeps,
                memory=round(
                    _BYTES_A_CELL * plan.cells
                    + _BYTES_A_NODE * plan.nodes
                    + _BYTES_A_VERTEX * vertices
                ),
                storage=round(12 * plan.nodes * (1 if body.fixed else len(scene.frames)))
                + round(_CHECKPOINT_BYTES_A_CELL * plan.cells * (not body.fixed))
                + 72 * vertices,
                seconds_a_frame=_SECONDS_A_CELL * plan.cells * substeps / threads**0.7,
                message=None if body.fixed else pace.message(body.name),
            )
        )
    return estimates


def _final(scene: Scene, body: Body, plan: CagePlan | None) -> Estimate:
    if plan:
        nodes, tets = round(plan.nodes), round(5 * plan.cells)
    else:
        form = uncaged_form(scene, body)
        nodes, tets = len(form.rest), len(form.tets) * (body.kind is Kind.SOLID)
    substeps, mesh = scene.final_substeps, body.mesh
    still = body.fixed or (body.kind is Kind.COLLIDER and not is_driven(body))
    work = (0 if still else nodes) + 0.1 * (len(mesh.triangles) + len(mesh.edges))
    return Estimate(
        name=body.name,
        resolution=plan.cell_size if plan else 0.0,
        nodes=nodes,
        tets=tets,
        substeps=substeps,
        memory=round(_FINAL_BYTES_A_NODE * work),
        # The checkpoint is as large as six frames.
        storage=12 * nodes * (1 if still else len(scene.frames) + 6) + 72 * len(mesh.vertices),
        seconds_a_frame=_FINAL_SECONDS_A_NODE * work * substeps,
        message=None,
    )
