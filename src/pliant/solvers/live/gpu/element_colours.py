"""The colours in which the elements, the ground's probes and the constraints are swept."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Float64, Int64, arange
from pliant.compute.declared import (
    Atomic,
    Scratch,
)
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.ports import unpack
from pliant.solvers.live.body_stages import Group
from pliant.solvers.live.constraints.table import FIRST, LAST, PASSIVE
from pliant.solvers.live.elements.kinds import CELL_SIGNATURES
from pliant.solvers.live.gpu.colouring import CREW, Colouring, in_any_order, in_order
from pliant.solvers.live.layout import BLOCKS, BODY, SIGNATURE, Elements


class ElementColours(NamedTuple):
    cells: Colouring  # An element and its body. The owner is the signature.
    slabs: Int64  # The batches of cloth and rods.
    halves: Int64  # Where the even and the odd ones start, and their total.
    strained: Colouring  # An owner is one kind of element in one slab.
    probes: Colouring  # By row of the work's grounds.
    probe_places: Int64  # By probe: its body, and its colour.
    near_counts: Atomic[Int64]  # By colour.
    parts: Int64  # The part, and its first and end chunk.
    partial: Scratch[Float64]  # What each thread of a crew hands to the others.


def element_colours(group: Group) -> ElementColours:
    s, work = group.layout, group.work
    batches = np.concatenate([work.even, work.odd])
    is_solid = batches[:, BLOCKS] < batches[:, BLOCKS + 1]
    slabs, even = batches[~is_solid], int((~is_solid[: len(work.even)]).sum())
    probes, probe_places = _probes(group)
    parts, firsts = np.unique(work.chunks[:, 2], return_index=True)
    return ElementColours(
        _cells(group, batches[is_solid]),
        slabs,
        np.array([0, even, len(slabs)], np.int64),
        _strained([*s.strained], slabs),
        probes,
        probe_places,
        np.zeros(len(probes.starts), np.int64),
        np.column_stack([parts, firsts, np.append(firsts, len(work.chunks))[1:]]),
        np.zeros((CREW, 3, 3)),
    )


def _listed(elements: Elements, batches: Array, kind: int) -> tuple[Array, Array, Array]:
    """In the CPU's order and without its padding: each element, its nodes, and its batch."""
    corners, firsts = unpack(elements.corners), batches[:, BLOCKS + 2 * kind]
    own = arange(len(corners))
    own = own[(own % LANES == 0) | (corners != np.roll(corners, 1, axis=0)).any(axis=1)]
    filled = np.flatnonzero(firsts < batches[:, BLOCKS + 2 * kind + 1])
    filled = filled[np.argsort(firsts[filled])]
    return own, corners[own], filled[np.searchsorted(firsts[filled], own // LANES, "right") - 1]


def _cells(group: Group, batches: Array) -> Colouring:
    elements, nodes, batch = _listed(group.layout.cells, batches, 0)
    bodies = batches[batch, BODY]
    jobs, signatures = np.column_stack([elements, bodies]), batches[batch, SIGNATURE]
    return Colouring.of(jobs, signatures, in_order(nodes, bodies), CELL_SIGNATURES)


def _strained(kinds: list[Elements], slabs: Array) -> Colouring:
    columns = []
    for kind, elements in enumerate(kinds):
        own, nodes, slab = _listed(elements, slabs, 1 + kind)
        columns.append((own, len(kinds) * slab + kind, in_order(nodes, slab)))
    jobs, owners, colours = map(np.concatenate, zip(*columns, strict=True))
    return Colouring.of(jobs, owners, colours, len(kinds) * len(slabs))


def _rows_of(firsts: Array, lasts: Array) -> tuple[Array, Array]:
    """All that lies in these spans, and the span of each."""
    spans = np.repeat(arange(len(firsts)), lasts - firsts)
    return arange(len(spans)) - np.searchsorted(spans, spans) + firsts[spans], spans


def _probes(group: Group) -> tuple[Colouring, Array]:
    bodies, firsts, lasts = group.work.grounds.T
    probes, owners = _rows_of(firsts, lasts)
    colours = in_any_order(group.layout.probe_nodes[probes, :, 0])
    colouring = Colouring.of(probes, owners, colours, len(bodies))
    places = np.full((len(group.layout.touch), 2), -1, np.int64)
    places[probes] = np.column_stack([bodies[owners], colouring.firsts[owners] + colours])
    return colouring, places


def constraint_colours(group: Group) -> Colouring:
    """A row claims only nodes that its run moves, so all the rows of one-way glue run at once.

    A node of no weight is claimed too, since the row's offset may turn with it.
    """
    table, bodies = group.constraints, group.bodies
    owners = bodies.owners[table.nodes]
    is_rigid = bodies.rows[owners] >= 0
    moves = is_rigid | (group.layout.slots[table.nodes] >= 0)
    claims = np.where(is_rigid, bodies.firsts[owners], table.nodes)
    rows, runs = _rows_of(table.runs[:, FIRST], table.runs[:, LAST])
    moves &= owners != table.runs[runs, PASSIVE, None]
    claims = np.where(moves, claims, len(bodies.owners) + rows[:, None])
    colours = np.zeros(len(rows), np.int64)
    for first, last in table.runs[:, [FIRST, LAST]]:
        colours[first:last] = in_any_order(claims[first:last])
    return Colouring.of(rows, runs, colours, len(table.runs))
