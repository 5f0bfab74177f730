"""The dispatches that do the work of each of the CPU's stages."""

from __future__ import annotations

from collections.abc import Sequence
from functools import cache
from typing import NamedTuple

import numpy as np

from pliant.compute.gpu.shaders import Shader
from pliant.compute.gpu.submissions import MOST_GROUPS, Dispatch
from pliant.compute.programs import Stage, Turn
from pliant.solvers.live import body_stages
from pliant.solvers.live.collision import ballast
from pliant.solvers.live.collision.data import DUE, LOOK, WINDOW
from pliant.solvers.live.constraints import table_solver
from pliant.solvers.live.elements.kinds import CELLS
from pliant.solvers.live.gpu import collision_shaders, constraint_shaders, element_shaders
from pliant.solvers.live.gpu.buffers import Buffers
from pliant.solvers.live.gpu.colouring import CREW, WIDE
from pliant.solvers.live.gpu.contact_dispatch import ContactDispatches, ContactLoad
from pliant.solvers.live.layout import SIGNATURE
from pliant.solvers.live.pipeline import LOOKING, TALLIES, elastic_stage

_CHUNK_THREADS = 128


class Stretch(NamedTuple):
    """All that the dispatches of a stretch of a frame depend on, beside the scene."""

    substeps: int
    is_look: bool  # Whether it only places the planes.
    is_gripped: bool
    constraint_steps: int  # A power of two, above those of a workgroup over the table.
    window: int
    contact: ContactLoad | None

    @staticmethod
    def of(w: Buffers, is_look: bool, most_threads: int, rows: int) -> Stretch:
        """`rows` is the most that contact is expected to have."""
        group, colours = w.group, w.constraint_colours
        return Stretch(
            group.substeps,
            is_look,
            len(group.grip.nodes) > 0,
            1 << (len(colours.starts) + len(colours.jobs) // CREW).bit_length(),
            int(w.contacts.control[WINDOW]) if w.contacts else 1,
            ContactLoad.of(w, most_threads, rows) if w.contacts else None,
        )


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


def _of_bodies(w: Buffers, stretch: Stretch, stage: Stage, repeat: int) -> list[Dispatch] | None:
    plan, work = w.plan, w.group.work
    for signature in np.unique(np.concatenate([work.even, work.odd])[:, SIGNATURE]).tolist():
        if stage is elastic_stage(signature):
            return _of_elements(w, signature, repeat)
    probes = Dispatch(element_shaders.list_probes, _groups(len(plan.probe_places)) * (repeat == 0))
    return {
        body_stages.drive: [
            Dispatch(element_shaders.drive, int(len(work.hooks) > 0 or stretch.is_gripped))
        ],
        body_stages.ground: [probes, Dispatch(element_shaders.ground, len(work.grounds), repeat)],
        table_solver.solve_constraints: [
            Dispatch(constraint_shaders.solve_constraints, 1, repeat, stretch.constraint_steps)
        ],
        body_stages.fit_parts: [Dispatch(element_shaders.fit_parts, len(plan.parts))],
    }.get(stage)


def _of_substep(stages: Sequence[Stage], w: Buffers, stretch: Stretch) -> list[Dispatch]:
    found, contact = [], stretch.contact and ContactDispatches(w, stretch.contact)
    for place, stage in enumerate(stages):
        repeat = stages[:place].count(stage)
        own = _of_bodies(w, stretch, stage, repeat)
        own = contact.of(stage, repeat) if own is None and contact else own
        groups = 1 if stage.alone else len(w.group.work.chunks)
        found += [Dispatch(_unchanged(stage), groups, repeat)] if own is None else own
    return [
        each._replace(groups=min(int(each.groups), MOST_GROUPS)) for each in found if each.groups
    ]


def dispatches_of(stages: Sequence[Stage], w: Buffers, stretch: Stretch) -> list[list[Dispatch]]:
    """By substep. Planes are placed in a window's first, and ballast is weighed in its last."""

    @cache
    def substep(is_first: bool, is_last: bool) -> list[Dispatch]:
        own = [each for each in stages if each in LOOKING or not stretch.is_look]
        own = [each for each in own if each not in TALLIES]
        own = [each for each in own if is_last or each is not ballast.weigh]
        found = _of_substep(own, w, stretch)
        return [each for each in found if is_first or each.shader.gate not in (DUE, LOOK)]

    window, count = stretch.window, stretch.substeps
    rounds = [
        substep(k % window == 0, (k + 1) % window == 0 or k + 1 == count) for k in range(count)
    ]
    if stretch.contact and not stretch.is_look:
        rounds[-1] = [*rounds[-1], Dispatch(collision_shaders.remember)]
    return rounds
