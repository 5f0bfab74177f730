"""The dispatches that do the work of each of the CPU's stages."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache

import numpy as np

from pliant.compute.gpu.shaders import MOST_GROUPS, Dispatch, Shader
from pliant.compute.programs import Stage, Turn
from pliant.solvers.live import frame
from pliant.solvers.live.flesh import glue, solids
from pliant.solvers.live.gpu import bodies, finding, pushing
from pliant.solvers.live.gpu.levels import WIDE
from pliant.solvers.live.gpu.world import World, searchers
from pliant.solvers.live.touch import backing, impulses, meeting, search, timing

_CHUNK_THREADS = 128
_ROW_GROUPS = 256  # For lists whose length only the GPU knows.
_CELL_STAGES = [frame.relax_solids, *(solids.STAGES[case] for case in sorted(solids.STAGES))]


@cache
def _unchanged(stage: Stage) -> Shader:
    """A stage that runs alone gets one thread. In the others a workgroup shares each chunk."""
    function, both = stage.function, stage.both

    def run(w: World, turn: Turn) -> None:
        function(w.group, w.contacts if both else None, turn)

    return Shader(run, 1 if stage.alone else _CHUNK_THREADS, stage.gate)


def _groups(jobs: int) -> int:
    return -(-int(jobs) // WIDE)


def _of_bodies(w: World, stage: Stage, repeat: int) -> list[Dispatch] | None:
    plan, work = w.plan, w.group.work
    if stage in _CELL_STAGES:
        case, sizes = _CELL_STAGES.index(stage), np.diff(plan.cells.starts)
        levels = range(*plan.cells.firsts[case : case + 2]) if repeat == 0 else ()
        return [Dispatch(bodies.RELAX_CELLS[case], _groups(sizes[k]), k) for k in levels]
    probes = Dispatch(bodies.list_probes, _groups(len(plan.probe_places)) * (repeat == 0))
    return {
        frame.drive: [Dispatch(bodies.drive, int(len(work.hooks) + len(w.group.grip.nodes) > 0))],
        frame.ground: [probes, Dispatch(bodies.ground, len(work.grounds), repeat)],
        frame.relax_strained: [
            Dispatch(bodies.relax_slabs, np.diff(plan.halves)[repeat % 2], repeat)
        ],
        glue.glue: [Dispatch(bodies.bond, 1, repeat)],
        frame.fit_parts: [Dispatch(bodies.fit_parts, len(plan.parts))],
    }.get(stage)


def _of_contact(w: World, stage: Stage, repeat: int) -> list[Dispatch] | None:
    c, chunks = w.contacts, len(w.group.work.chunks)
    finders, rows = _groups(searchers(c)), min(_groups(32 * searchers(c)) // 8, _ROW_GROUPS)
    count, write = (Dispatch(finding.find, finders, each) for each in range(2))
    boxes = max(len(c.vertex_spans), chunks)
    return {
        timing.begin: [Dispatch(finding.begin)],
        search.box: [Dispatch(finding.index_memory), Dispatch(finding.box, boxes)],
        search.fit_patches: [Dispatch(finding.fit_patches, len(c.node_spans))],
        search.fit_trees: [Dispatch(finding.fit_trees)],
        search.find: [count, Dispatch(finding.add_up), write],
        meeting.place: [Dispatch(finding.place, max(len(c.vertex_spans), 1))],
        meeting.meet: [Dispatch(finding.meet, rows), Dispatch(pushing.sort_rows)],
        backing.back: [Dispatch(finding.find_backing, chunks), Dispatch(pushing.back)],
        impulses.hold: [Dispatch(pushing.hold, 1, repeat)],
        impulses.push: [Dispatch(pushing.push, 1, repeat)],
        impulses.settle: [Dispatch(pushing.settle, rows)],
        timing.end: [Dispatch(finding.end)],
    }.get(stage)


def dispatches_of(stages: Sequence[Stage], w: World) -> list[Dispatch]:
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
