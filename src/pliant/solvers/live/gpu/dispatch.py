"""The dispatches that do the work of each of the CPU's stages."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from pliant.compute.gpu.shaders import MOST_GROUPS, Dispatch, Shader
from pliant.compute.programs import Stage, Turn
from pliant.solvers.live import body_stages
from pliant.solvers.live.collision import (
    ballast,
    broad_phase,
    contact_planes,
    contact_solver,
    mass_scaling,
    refresh,
)
from pliant.solvers.live.constraints import table_solver
from pliant.solvers.live.elements.kinds import CELLS
from pliant.solvers.live.gpu import collision_shaders, constraint_shaders, element_shaders
from pliant.solvers.live.gpu.buffers import Buffers, searchers
from pliant.solvers.live.gpu.colouring import WIDE
from pliant.solvers.live.layout import SIGNATURE
from pliant.solvers.live.pipeline import elastic_stage

_CHUNK_THREADS = 128
_ROW_GROUPS = 256  # For lists whose length only the GPU knows.


@cache
def _unchanged(stage: Stage) -> Shader:
    """A stage that runs alone gets one thread. In the others a workgroup shares each chunk."""
    function, both = stage.function, stage.both

    def run(w: Buffers, turn: Turn) -> None:
        function(w.group, w.contacts if both else None, turn)

    return Shader(run, 1 if stage.alone else _CHUNK_THREADS, stage.gate)


def _groups(jobs: int) -> int:
    return -(-int(jobs) // WIDE)


def _of_elements(w: Buffers, signature: int, repeat: int) -> list[Dispatch]:
    if not signature & CELLS:
        slabs = np.diff(w.plan.halves)[repeat]
        return [Dispatch(element_shaders.slab_shader(signature), slabs, repeat)]
    own, sizes = element_shaders.cell_shader(signature), np.diff(w.plan.cells.starts)
    colours = range(*w.plan.cells.firsts[signature : signature + 2]) if repeat == 0 else ()
    return [Dispatch(own, _groups(sizes[colour]), colour) for colour in colours]


def _of_bodies(w: Buffers, stage: Stage, repeat: int) -> list[Dispatch] | None:
    plan, work = w.plan, w.group.work
    for signature in np.unique(np.concatenate([work.even, work.odd])[:, SIGNATURE]).tolist():
        if stage is elastic_stage(signature):
            return _of_elements(w, signature, repeat)
    probes = Dispatch(element_shaders.list_probes, _groups(len(plan.probe_places)) * (repeat == 0))
    return {
        body_stages.drive: [
            Dispatch(element_shaders.drive, int(len(work.hooks) + len(w.group.grip.nodes) > 0))
        ],
        body_stages.ground: [probes, Dispatch(element_shaders.ground, len(work.grounds), repeat)],
        table_solver.solve_constraints: [Dispatch(constraint_shaders.solve_constraints, 1, repeat)],
        body_stages.fit_parts: [Dispatch(element_shaders.fit_parts, len(plan.parts))],
    }.get(stage)


def _of_contact(w: Buffers, stage: Stage, repeat: int) -> list[Dispatch] | None:
    c, chunks = w.contacts, len(w.group.work.chunks)
    finders, rows = _groups(searchers(c)), min(_groups(32 * searchers(c)) // 8, _ROW_GROUPS)
    count, write = (Dispatch(collision_shaders.find, finders, each) for each in range(2))
    boxes = max(len(c.vertex_spans), chunks)
    return {
        refresh.begin: [Dispatch(collision_shaders.begin)],
        broad_phase.box: [
            Dispatch(collision_shaders.index_memory),
            Dispatch(collision_shaders.box, boxes),
        ],
        broad_phase.fit_patches: [Dispatch(collision_shaders.fit_patches, len(c.node_spans))],
        broad_phase.fit_trees: [Dispatch(collision_shaders.fit_trees)],
        broad_phase.find: [count, Dispatch(collision_shaders.add_up), write],
        contact_planes.place: [Dispatch(collision_shaders.place, max(len(c.vertex_spans), 1))],
        contact_planes.place_planes: [
            Dispatch(collision_shaders.place_planes, rows),
            Dispatch(constraint_shaders.sort_rows),
        ],
        mass_scaling.back: [
            Dispatch(collision_shaders.find_backing, chunks),
            Dispatch(constraint_shaders.back),
        ],
        contact_solver.push: [Dispatch(constraint_shaders.push, 1, repeat)],
        ballast.weigh: [Dispatch(constraint_shaders.weigh)],
        contact_solver.settle: [Dispatch(constraint_shaders.settle, rows)],
        refresh.end: [Dispatch(collision_shaders.end)],
    }.get(stage)


def dispatches_of(stages: Sequence[Stage], w: Buffers) -> list[Dispatch]:
    """Of one substep."""
    found = []
    for place, stage in enumerate(stages):
        repeat = stages[:place].count(stage)
        own = _of_bodies(w, stage, repeat)
        own = _of_contact(w, stage, repeat) if own is None and w.contacts else own
        groups = 1 if stage.alone else len(w.group.work.chunks)
        found += [Dispatch(_unchanged(stage), groups, repeat)] if own is None else own
    return [
        each._replace(groups=min(int(each.groups), MOST_GROUPS)) for each in found if each.groups
    ]
