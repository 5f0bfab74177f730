"""Lays the soft bodies out for vector lanes."""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array, ranks
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.ports import aligned_zeros, pack
from pliant.model.constraints.pins import feather_rates
from pliant.model.model import Model, skin
from pliant.solvers.live import damping, integrator
from pliant.solvers.live.collision import ground
from pliant.solvers.live.elements.kinds import STRAIN_KINDS, UNIFORMS, StrainKind
from pliant.solvers.live.elements.tet_cells import STRESS_FIELDS
from pliant.solvers.live.layout import (
    BLOCKS,
    BODY,
    COST,
    SIGNATURE,
    Elements,
    EvolvingElements,
    Layout,
    Strained,
    Work,
)
from pliant.solvers.live.soft_body import SoftBody

_CHUNK = 512 // LANES  # Blocks whose moments are summed together, whatever the thread count.


class _Shape(NamedTuple):
    """Of one kind of element."""

    holder: type
    fields: tuple[int, int, int]  # Corners, rest fields and kept fields.
    cost: int  # Of a block, in cells.


def _shape(kind: StrainKind) -> _Shape:
    corners, holder = kind.energy.corners, EvolvingElements if kind.evolves else Elements
    return _Shape(holder, (corners, kind.energy.rest_fields + 2, 3 * corners - 3), LANES // 4)


_ELEMENTS = [_Shape(Elements, (8, 1, STRESS_FIELDS), LANES), *map(_shape, STRAIN_KINDS)]
_BATCH = (BLOCKS + 2 * len(_ELEMENTS),)
NO_WORK = Work(*(np.zeros((0, *row), np.int64) for row in ((4,), _BATCH, _BATCH, (3,), (2,), ())))


def lay_out(
    model: Model, softs: Sequence[SoftBody], real: Any = np.float32
) -> tuple[Layout, dict[int, Work]]:
    """With every node at rest where it starts."""
    slots, origins = np.full(len(model.positions), -1, np.int64), np.zeros((len(model.bodies), 3))
    ends = np.zeros(len(_ELEMENTS), np.int64)
    blocks, probes, work = 0, 0, {}
    parts, part_of = 0, np.full(len(model.positions), -1, np.int64)
    for soft in softs:
        own, widths = soft.body.nodes, -(-soft.sizes // LANES)
        origins[soft.index], firsts = soft.origin, blocks + np.cumsum(widths) - widths
        owners, places = ranks(soft.sizes)
        slots[own.start + soft.order] = firsts[owners] * LANES + places
        part_of[own.start + soft.order] = parts + owners
        owners, places = ranks(-(-widths // _CHUNK))
        starts = firsts[owners] + _CHUNK * places
        stops = np.minimum(starts + _CHUNK, (firsts + widths)[owners])
        chunks = np.column_stack([starts, stops, parts + owners, 0 * owners + soft.index])
        blocks, parts = blocks + int(widths.sum()), parts + len(widths)
        batches = _batches(soft, ends)
        grounds = [(soft.index, probes, probes := probes + len(soft.probes))]
        hooked = own.start + np.unique(np.concatenate([np.zeros(0, np.int64), *soft.body.hooked]))
        work[soft.index] = Work(
            np.array(chunks, np.int64),
            batches[: soft.even],
            batches[soft.even :],
            np.array(grounds if soft.grounded else [], np.int64).reshape(-1, 3),
            np.column_stack([np.full(len(hooked), soft.index, np.int64), hooked]),
            NO_WORK.rigids,
        )

    places, moves, forces = (aligned_zeros((blocks * LANES, 4), real) for _ in range(3))
    traits = np.zeros((len(places), integrator.TRAITS))
    probe_nodes, probe_weights = [np.zeros((0, 4), np.int64)], [np.zeros((0, 6))]
    for soft in softs:
        rows, pins = slots[soft.body.nodes], model.pins[soft.body.nodes]
        places[rows, :3] = traits[rows, integrator.ANCHOR] = (
            model.positions[soft.body.nodes] - soft.origin
        )
        traits[rows, integrator.MASS] = model.masses[soft.body.nodes] / soft.mass
        traits[rows, integrator.FREE], traits[rows, integrator.FEATHER] = (
            pins < 1,
            feather_rates(pins),
        )
        traits[rows, integrator.DAMPING] = soft.body.discrete.dampings
        heaviest = np.argsort(-soft.probes.weights, axis=1)
        probe_nodes.append(rows[np.take_along_axis(soft.probes.nodes, heaviest, 1)])
        weights = np.take_along_axis(soft.probes.weights, heaviest, 1)
        grips = np.sqrt(1 - soft.body.slickness(soft.probes))
        thinness = skin(soft.body.body) - soft.body.skins(soft.probes.nodes[:, 0])
        probe_weights.append(np.column_stack([weights, grips, thinness]))

    held = np.flatnonzero((model.pins == 1) & (slots >= 0))
    held, pivots = held[np.argsort(slots[held])], np.full(parts, -1, np.int64)
    pivots[part_of[held[::-1]]] = slots[held[::-1]]
    freedom = damping.freedom_of(model.positions[held], part_of[held], parts)
    cells, *strained = (_elements(softs, slots, kind, real) for kind in range(len(_ELEMENTS)))
    layout = Layout(
        places=places,
        moves=moves,
        forces=forces,
        motion=aligned_zeros((blocks, 6, LANES), real),
        traits=pack(traits, LANES, real),
        course=aligned_zeros((blocks, 6, LANES), real),
        part_moments=np.zeros((parts, damping.MOMENTS, 1)),
        freedom=np.array(freedom, np.float64).reshape(-1, 10, 1),
        fitted=np.zeros((parts, 9, 1)),
        rigid=np.zeros((parts, 9), real),
        pivots=pivots,
        cells=cells,
        strained=Strained(*strained),
        probe_nodes=pack(np.concatenate(probe_nodes), 1, np.int32),
        probe_weights=pack(np.concatenate(probe_weights), 1, real),
        touch=np.zeros((probes, ground.TOUCH_FIELDS, 1), real),
        near=np.full(probes + len(model.bodies), -1, np.int64),
        steps=np.zeros((len(model.bodies), UNIFORMS), real),
        origins=origins,
        slots=slots,
        lines=np.zeros((len(model.positions), 2, 3)),
    )
    return layout, work


def _batches(soft: SoftBody, ends: Array) -> Array:
    """Its blocks go after `ends`, which are moved on."""
    count = len(next(iter(soft.packed.values())).blocks) - 1
    batches = np.zeros((count, *_BATCH), np.int64)
    batches[:, BODY], batches[:, SIGNATURE] = soft.index, soft.signature
    for kind, packed in soft.packed.items():
        batches[:, BLOCKS + 2 * kind] = ends[kind] + packed.blocks[:-1]
        batches[:, BLOCKS + 2 * kind + 1] = ends[kind] + packed.blocks[1:]
        batches[:, COST] += _ELEMENTS[kind].cost * np.diff(packed.blocks)
        ends[kind] += packed.blocks[-1]
    return batches


def _elements(softs: Sequence[SoftBody], slots: Array, kind: int, real: Any) -> Any:
    owners = [(soft, soft.packed[kind]) for soft in softs if kind in soft.packed]
    count, first = sum(int(packed.blocks[-1]) for _, packed in owners), 0
    types = zip(_ELEMENTS[kind].fields, (np.int32, real, real), strict=True)
    elements = _ELEMENTS[kind].holder(
        *(aligned_zeros((count, fields, LANES), dtype) for fields, dtype in types)
    )
    for soft, packed in owners:
        own = slice(first, first := first + packed.blocks[-1])
        corners = slots[soft.body.nodes].astype(np.int32)[packed.nodes[packed.lanes]]
        elements.corners[own] = pack(corners, LANES, np.int32)
        elements.rest[own] = pack(packed.rest, LANES, real)
    return elements
