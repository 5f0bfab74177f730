"""The order in which rows of contact are solved: by kind, phase, tile and colour.

Rows that move a soft node go first, and then those between rigid bodies and what cannot move.
A few rows are one workgroup's. Many are cut into *tiles* of neighbours, with a workgroup each.
In each *phase* a node belongs to one tile, and a row runs if its tile has all its nodes. The others
wait for the next phase, whose tiles are twice as large. The last phase has a single tile.
So no two threads move one node at once, and the sweep is still Gauss-Seidel's.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Int32
from pliant.compute.declared import Atomic, Input, Output

SOFT, HARD, KINDS = range(3)
PHASES = 3
LAST = PHASES - 1
MOST_TILES = 64  # Of one kind. It must be a power of two.
_MASK = (1 << 30) - 1


class Schedule(NamedTuple):
    few: int  # The most rows that one workgroup takes alone. A tile has half as many.
    peak: Output[Input[Int32]]  # The most rows so far in this frame.
    starts: Int32  # By kind, its first place in the list; then the total.
    sizes: Int32  # By kind: the rows in one tile of the first phase.
    listed: Int32  # The rows, by kind and then in their own order.
    # A tile has the same span in these as in the list:
    phases: Int32  # the earliest phase in which each listed row may run,
    waiting: Int32  # two lists of the rows that have no colour yet,
    jobs: Int32  # and by phase, the rows in the order of their colours
    ends: Int32  # and where each colour ends.
    colours: Int32  # By phase, kind and tile: how many it has.
    tallies: Atomic[Int32]  # By kind and tile: how many rows have won, and how many have lost.
    # By slot, and then by copy of a rigid body:
    owners: Atomic[Int32]  # the best bid of the tiles that want it,
    claims: Atomic[Int32]  # and the best ticket of the rows that wait for it.


def new_schedule(few: int, room: int, movers: int) -> Schedule:
    """For `room` rows, which move this many slots and copies."""
    small = 1, KINDS + 1, KINDS
    lists = room, room, (2, room), (PHASES, room), (PHASES, room)
    by_tile = (PHASES, KINDS, MOST_TILES), 2 * KINDS * MOST_TILES
    shapes = *small, *lists, *by_tile, movers, movers
    return Schedule(few, *(np.zeros(shape, np.int32) for shape in shapes))


def is_tiled(s: Schedule) -> bool:
    return s.starts[KINDS] > s.few


def tiles_for(rows: int, few: int) -> int:
    return min(-(-rows // (few // 2)), MOST_TILES)


def _tile_size(s: Schedule, kind: int, phase: int) -> int:
    return s.sizes[kind] << phase if phase < LAST else max(s.starts[kind + 1] - s.starts[kind], 1)


def tiles_in(s: Schedule, kind: int, phase: int) -> int:
    return -((s.starts[kind] - s.starts[kind + 1]) // _tile_size(s, kind, phase))


def span_of(s: Schedule, kind: int, phase: int, tile: int) -> tuple[int, int]:
    size = _tile_size(s, kind, phase)
    first = s.starts[kind] + tile * size
    return first, min(first + size, s.starts[kind + 1])


def tile_at(s: Schedule, place: int, phase: int) -> tuple[int, int]:
    """The kind and the tile of a place in the list."""
    kind = int(place >= s.starts[HARD])
    return kind, (place - s.starts[kind]) // _tile_size(s, kind, phase)


def ticket(r: int) -> int:
    """Positive, well shuffled, and different for every row."""
    mixed = r * 747796405 & _MASK
    return 1 + ((mixed ^ mixed >> 15) * 277803737 & _MASK)
