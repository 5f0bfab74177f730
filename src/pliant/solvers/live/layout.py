"""A solid's arrays, laid out for vector lanes."""

from __future__ import annotations

from itertools import pairwise
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.ports import aligned_zeros, pack
from pliant.geometry.cage import Cage
from pliant.model.pins import feather_rates
from pliant.solvers.live import ground, nodes, rigid_motion
from pliant.solvers.live.cells import STRESS_FIELDS
from pliant.solvers.live.schedule import schedule

_CHUNK = 512 // LANES  # Blocks whose moments are summed together, whatever the thread count.


class Layout(NamedTuple):
    places: Array  # By node. Each part is padded to whole blocks with weightless, held nodes.
    moves: Array
    forces: Array
    motion: Array
    traits: Array
    chunks: Array  # Rows of first block, end block and part.
    chunk_moments: Array
    part_moments: Array  # By part. These three are float64.
    freedom: Array
    fitted: Array
    rigid: Array  # `fitted` again, in the nodes' precision.
    batches: Array  # The block at which each batch of cells starts; see `schedule`.
    halves: Array  # The batch at which each half of the sweep starts.
    corners: Array  # By cell.
    fill: Array
    stresses: Array
    probe_nodes: Array  # By probe, heaviest node first.
    probe_weights: Array
    touch: Array
    near: Array


def node_slots(cage: Cage) -> Array:
    """The row of each of the cage's nodes."""
    sizes = np.diff(cage.parts)
    padding = np.cumsum(-sizes % LANES) - -sizes % LANES
    slots: Array = np.arange(len(cage.nodes)) + np.repeat(padding, sizes)
    return slots


def lay_out(cage: Cage, positions: Array, pins: Array, real: Any = np.float32) -> Layout:
    """With the nodes at `positions` and at rest."""
    slots = node_slots(cage)
    blocks = slots[-1] // LANES + 1
    places, moves, forces = (aligned_zeros((blocks * LANES, 4), real) for _ in range(3))
    places[slots, :3] = positions
    traits = np.zeros((len(places), 6))
    traits[slots, nodes.MASS] = cage.node_volumes() / cage.cell_size**3
    traits[slots, nodes.FREE] = pins < 1
    traits[slots, nodes.FEATHER] = feather_rates(pins)
    traits[slots, nodes.ANCHOR] = positions

    parts = [slice(*ends) for ends in pairwise(cage.parts)]
    bounds = [*(slots[cage.parts[:-1]] // LANES), blocks]
    chunks = [
        (first, min(first + _CHUNK, end), part)
        for part, (start, end) in enumerate(pairwise(bounds))
        for first in range(start, end, _CHUNK)
    ]
    freedom = np.array([rigid_motion.freedom_of(positions[p][pins[p] == 1]) for p in parts])
    fitted = np.zeros((len(parts), 9, 1))
    fitted[:, rigid_motion.CENTRE, 0] = [positions[p][pins[p].argmax()] for p in parts]

    order, batches, halves = schedule(cage.places)

    heaviest = np.argsort(-cage.probes.weights, axis=1)
    return Layout(
        places=places,
        moves=moves,
        forces=forces,
        motion=aligned_zeros((blocks, 6, LANES), real),
        traits=pack(traits, LANES, real),
        chunks=np.array(chunks, np.int64),
        chunk_moments=aligned_zeros((len(chunks), rigid_motion.MOMENTS, LANES), real),
        part_moments=np.zeros((len(parts), rigid_motion.MOMENTS, 1)),
        freedom=pack(freedom, 1, np.float64),
        fitted=fitted,
        rigid=fitted[:, :, 0].astype(real),
        batches=batches,
        halves=halves,
        corners=pack(slots.astype(np.int32)[cage.cells[order]], LANES, np.int32),
        fill=pack(cage.fill[order, None], LANES, real),
        stresses=aligned_zeros((batches[-1], STRESS_FIELDS, LANES), real),
        probe_nodes=pack(slots[np.take_along_axis(cage.probes.nodes, heaviest, 1)], 1, np.int32),
        probe_weights=pack(np.take_along_axis(cage.probes.weights, heaviest, 1), 1, real),
        touch=np.zeros((len(cage.probes), ground.TOUCH_FIELDS, 1), real),
        near=np.full(len(cage.probes) + 1, -1, np.int64),
    )
