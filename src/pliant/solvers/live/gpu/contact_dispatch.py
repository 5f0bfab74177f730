"""The dispatches that do the work of the CPU's stages of contact."""

from __future__ import annotations

from typing import NamedTuple

from pliant.compute.gpu.shaders import Shader
from pliant.compute.gpu.submissions import Dispatch
from pliant.compute.programs import Stage
from pliant.solvers.live.collision import (
    ballast,
    broad_phase,
    contact_planes,
    contact_solver,
    domains,
    mass_scaling,
    refresh,
)
from pliant.solvers.live.gpu import (
    collision_shaders,
    contact_shaders,
    mass_splitting,
    scheduling_shaders,
)
from pliant.solvers.live.gpu.buffers import Buffers, searchers
from pliant.solvers.live.gpu.colouring import WIDE
from pliant.solvers.live.gpu.schedule import KINDS, LAST, PHASES, tiles_for

_ROW_GROUPS = 256  # For lists whose length only the GPU knows.
_NEARLY = 0.75  # Of the rows that one workgroup takes. With more, the next frame may need tiles.


class ContactLoad(NamedTuple):
    """What a frame's dispatches of contact depend on. None of it changes a result."""

    room: int  # For pairs.
    threads: int  # In a workgroup that searches.
    tiles: int  # The workgroups for a phase. With none, a frame that has many rows stops.
    sweeps: int  # The most over a few rows,
    tiled_sweeps: int  # and over many.

    @staticmethod
    def of(w: Buffers, most_threads: int, rows: int) -> ContactLoad:
        """`rows` is the most that are expected."""
        c, few = w.contacts, w.sorting.schedule.few
        tiles = 1 << (tiles_for(rows, few) - 1).bit_length() if rows > _NEARLY * few else 0
        sweeps = (contact_shaders.most_sweeps(c, fewest) for fewest in (0, few + 1))
        return ContactLoad(len(c.pairs.keys), min(WIDE, most_threads), tiles, *sweeps)


class ContactDispatches:
    def __init__(self, w: Buffers, load: ContactLoad) -> None:
        self._w, self._load, self._has_rigids = w, load, len(w.group.work.rigids) > 0
        self._row_groups = min(searchers(w.contacts) // 16, _ROW_GROUPS)

    def _by_row(self, shader: Shader, repeat: int = 0) -> Dispatch:
        share = -(-self._load.room // max(self._row_groups * WIDE, 1))
        return Dispatch(shader, self._row_groups, repeat, share)

    def _in_phase(self, shader: Shader, phase: int, repeat: int) -> Dispatch:
        return Dispatch(shader, max(self._load.tiles >> phase, 1) if phase < LAST else 1, repeat)

    def _search(self) -> list[Dispatch]:
        """A thread takes one facet, so that no dispatch is long however large the mesh."""
        at_once, facets = searchers(self._w.contacts), len(self._w.sorting.places) - 1
        groups, batches = at_once // self._load.threads, range(-(-facets // max(at_once, 1)))
        count, write = (
            [Dispatch(collision_shaders.find, groups, 2 * batch + writes) for batch in batches]
            for writes in range(2)
        )
        return [*count, Dispatch(collision_shaders.add_up), *write]

    def _scheduling(self) -> list[Dispatch]:
        found = [
            Dispatch(scheduling_shaders.list_rows, 1, int(self._load.tiles > 0)),
            Dispatch(mass_splitting.deal_rows, int(self._has_rigids)),
        ]
        for phase in range(0 if self._load.tiles else LAST, PHASES):
            found += [self._by_row(scheduling_shaders.bid, phase)] if phase < LAST else []
            found.append(self._in_phase(scheduling_shaders.colour_tiles, phase, phase))
        return found

    def _sweeps(self, shader: Shader, alone: range, tiled: range, kinds: int = 1) -> list[Dispatch]:
        """Either the first has work, or the others have."""
        found = [Dispatch(shader, 1, alone.start, len(alone))]
        for sweep in tiled if self._load.tiles else ():
            for kind in range(kinds):
                found += [self._by_row(mass_splitting.split)] if kinds == KINDS else []
                for phase in range(PHASES):
                    repeat = contact_shaders.tiled_repeat(sweep, kinds, kind, phase)
                    found.append(self._in_phase(shader, phase, repeat))
        return found

    def _push(self, repeat: int) -> list[Dispatch]:
        load, rigid, first = self._load, self._has_rigids, min(repeat, 1)
        renewal = [self._by_row(contact_shaders.renew(rigid))] if repeat == 0 else []
        sweeps = range(first, load.sweeps), range(first, load.tiled_sweeps)
        return renewal + self._sweeps(contact_shaders.push(rigid), *sweeps, KINDS if rigid else 1)

    def of(self, stage: Stage, repeat: int) -> list[Dispatch] | None:
        c, chunks = self._w.contacts, len(self._w.group.work.chunks)
        spans, marked, loaded = (
            len(c.vertex_spans),
            range(mass_scaling.LAYERS),
            range(ballast.LAYERS),
        )
        return {
            refresh.begin: [Dispatch(collision_shaders.begin)],
            broad_phase.box: [
                Dispatch(collision_shaders.index_memory),
                Dispatch(collision_shaders.box, max(spans, chunks)),
            ],
            broad_phase.fit_patches: [Dispatch(collision_shaders.fit_patches, len(c.node_spans))],
            broad_phase.fit_trees: [Dispatch(collision_shaders.fit_trees)],
            broad_phase.fit_led_patches: [],
            broad_phase.fit_led_trees: [],
            broad_phase.find: self._search(),
            contact_planes.place: [Dispatch(collision_shaders.place, spans)],
            contact_planes.place_planes: [
                self._by_row(collision_shaders.place_planes),
                *self._scheduling(),
            ],
            domains.sort_into_domains: [],
            mass_scaling.back: [
                Dispatch(collision_shaders.find_backing, chunks),
                *self._sweeps(contact_shaders.mark, marked, marked),
                self._by_row(contact_shaders.stiffen),
            ],
            contact_solver.push: self._push(repeat),
            ballast.weigh: [
                Dispatch(contact_shaders.fade, chunks),
                *self._sweeps(contact_shaders.load, loaded, loaded),
            ],
            contact_solver.settle: [self._by_row(contact_shaders.settle)],
            refresh.end: [Dispatch(collision_shaders.end)],
        }.get(stage)
