"""What a scene will cost, worked out from its meshes' areas and volumes without building it."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

from pliant.compute.cores import thread_count
from pliant.compute.host import FLOAT32_LANES
from pliant.errors import InputError, about
from pliant.model.bodies.cage import CagePlan
from pliant.model.bodies.framed_rod import framed
from pliant.model.cues import as_first_painted
from pliant.model.discretisation import Discretisation
from pliant.model.hair.groom import groomed
from pliant.model.inputs import Inputs
from pliant.model.jiggle import Jiggle
from pliant.model.meshing.plan import TetPlan
from pliant.model.meshing.surface import check_surfaces, needs_meshing
from pliant.model.model import is_tailored, plan_cages, uncaged_form
from pliant.model.pose import as_posed, is_driven
from pliant.scene.body import Body, Kind
from pliant.scene.scene import Scene
from pliant.solvers.live.resolutions import fitted
from pliant.solvers.live.substep_demand import Company, DemandEstimator, useful_threads
from pliant.solvers.live.work_budget import work_of

# Fitted to the ball benchmarks, so times are a guide to within a factor of about two.
_SECONDS_A_CELL = 80e-9 if FLOAT32_LANES == 16 else 90e-9
_BYTES_A_CELL, _BYTES_A_NODE, _BYTES_A_VERTEX = 500, 450, 250
_CHECKPOINT_BYTES_A_CELL = 320
# Final's time depends on what happens in the scene. This is for steady collisions.
_FINAL_SECONDS_A_NODE, _FINAL_BYTES_A_NODE = 35e-6, 12_000
_FINAL_SUBSTEPS = 5


@dataclass(frozen=True)
class Estimate:
    name: str
    resolution: float  # Of a cell, or of the tets to be made, in metres; otherwise 0.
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
    check_surfaces(scene.bodies)
    count, scene = (
        len(scene.bodies),
        as_first_painted(Jiggle.of(groomed(scene)[0]).scene),
    )
    inputs, plans = Inputs.at(scene, scene.frame_start + 1), plan_cages(scene)
    shapes: dict[str, Any] = {b.name: plans.get(b.name) or _uncaged(scene, b) for b in scene.bodies}
    shapes = shapes if scene.exact else fitted(scene, shapes)
    shapes |= {
        b.name: framed(scene, as_posed(b, scene.frame_start), shape)
        for b in scene.bodies
        if b.twists and isinstance(shape := shapes[b.name], Discretisation)
    }
    return [
        _estimate(scene, body, shapes[body.name], inputs, values)
        for body, values in zip(scene.bodies[:count], inputs.bodies, strict=False)
    ]


def _uncaged(scene: Scene, body: Body) -> TetPlan | Discretisation:
    if not needs_meshing(body):
        return uncaged_form(scene, body)
    with about(body.label, body.name):
        return TetPlan.of(body, scene.node_budget)


def _estimate(
    scene: Scene,
    body: Body,
    shape: CagePlan | TetPlan | Discretisation,
    inputs: Inputs,
    values: Mapping[str, Any],
) -> Estimate:
    if isinstance(shape, CagePlan):
        resolution, nodes, tets = shape.cell_size, round(shape.nodes), round(5 * shape.cells)
    elif isinstance(shape, TetPlan):
        resolution, nodes, tets = shape.edge, shape.nodes, shape.tets
    else:
        resolution, nodes, tets = (
            0.0,
            len(shape.positions),
            len(shape.tets) * (body.kind is Kind.SOLID),
        )
    mesh, passive, message = body.mesh, body.fixed or body.kind is Kind.COLLIDER, None
    still, facets = passive and not is_driven(body), len(mesh.triangles) + len(mesh.edges)
    if scene.exact:
        checkpoint = 144.0 * nodes
        substeps = scene.final_substeps if scene.substeps or scene.quasistatic else _FINAL_SUBSTEPS
        work = (0 if still else nodes) + 0.1 * facets
        memory, seconds = _FINAL_BYTES_A_NODE * work, _FINAL_SECONDS_A_NODE * work * substeps
    else:
        assert not isinstance(shape, TetPlan)
        substeps, is_thin = 0, body.kind in (Kind.CLOTH, Kind.ROD)
        if not passive:
            estimator = DemandEstimator.before_building(scene, body, shape)
            demand = estimator.demand(inputs.scene, values, Company())
            substeps = demand.substeps(scene)
            message = demand.message(scene, body.name, substeps, demand.stretch / substeps**2)
        cells = work_of(body, shape) if is_thin else tets / 5
        threads = min(thread_count(), useful_threads(cells))
        memory = (
            _BYTES_A_CELL * cells + _BYTES_A_NODE * nodes + _BYTES_A_VERTEX * len(mesh.vertices)
        )
        seconds = _SECONDS_A_CELL * cells * substeps / threads**0.7
        checkpoint = _CHECKPOINT_BYTES_A_CELL * cells
    shown = 3 * len(mesh.triangles) if body.can_tear else len(mesh.vertices)
    stored = shown if is_tailored(scene, body) else nodes
    moving = 12 * stored * len(scene.frames) + round(checkpoint)
    return Estimate(
        name=body.name,
        resolution=resolution,
        nodes=nodes,
        tets=tets,
        substeps=substeps,
        memory=round(memory),
        storage=(12 * nodes if still else moving) + 72 * shown,
        seconds_a_frame=seconds,
        message=message,
    )
