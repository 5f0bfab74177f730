"""The lists that contact fills as it runs. Groups of bodies use them in turn."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Float64, Int32, Int64
from pliant.compute.declared import (
    Atomic,
    Keys64,
    Output,
    Scratch,
)
from pliant.compute.jit import helper, inlined
from pliant.contact.candidates import EDGE_EDGE, pair_kind, pair_parts, points_of
from pliant.contact.narrow_phase.ccd import gap_along
from pliant.geometry.vectors import Vector, dot

# Kinds of pair, after those of `contact.candidates`. The second pushes a crossing back.
VERTEX_FIELD, UNTANGLE = 3, 4
SLICES = 32  # The most lists that a search fills, whatever the thread count.
# Columns of a pair's state. Initial penetration is allowed, and decays at 100/s.
# The hint points outward where the surfaces have an outside. The slack is how near counts as near.
# The rebound is how much further a striking pair must part in this substep. The load is the mean
# force that friction goes by.
FORCE, SLIP, ALLOWED, REBOUND, LOAD, REST, SLACK, HINT, WEIGHTS = 0, 3, 6, 7, 8, 9, 10, 11, 14
_LASTING = 9  # The columns that outlive a search.
REACH = 3  # The column of `axes` beyond which a pair is idle. It is infinite while one is engaged.
# Room for pairs, each of which takes 0.8 kB. It grows fourfold until it is ample, and then by need.
FIRST_ROOM, AMPLE_ROOM = 1 << 14, 1 << 20
MOST_PAIRS = 1 << 21  # A search that finds more stops the run.


class PairCache(NamedTuple):
    """Features that may meet before the next search, in slices that threads fill apart."""

    starts: Int64  # By slice, and then the end of the last.
    counts: Output[
        Scratch[Int64]
    ]  # By slice. After a search that has stopped the frame, what each wanted.
    keys: Keys64
    corners: Int32
    axes: Float64  # The direction from the second feature to the first when it was last seen.
    state: Float64


class WarmStart(NamedTuple):
    """The engaged pairs, from one search to the next."""

    sizes: Int64  # How many there are, and one less than the used part of the table.
    keys: Keys64
    values: Float64  # The axis, then the lasting state.
    table: Atomic[Int32]  # By the hash of a key: where it is, or -1.


def new_pairs(room: int) -> PairCache:
    starts, counts, keys = (np.zeros(size, np.int64) for size in (SLICES + 1, SLICES, room))
    corners = np.zeros((room, 4), np.int32)
    return PairCache(
        starts, counts, keys, corners, np.zeros((room, 4)), np.zeros((room, WEIGHTS + 4))
    )


def new_memory(room: int) -> WarmStart:
    keys, table = np.zeros(room, np.int64), np.zeros(4 * room, np.int32)
    return WarmStart(np.zeros(2, np.int64), keys, np.zeros((room, 3 + _LASTING)), table)


@inlined
def slice_of(pairs: PairCache, counts: Array, part: int) -> tuple[int, int]:
    """The first and the end of what a slice holds, by the counts of pairs or of rows."""
    return pairs.starts[part], pairs.starts[part] + counts[part]


@inlined
def vector_at(table: Array, index: int, column: int) -> Vector:
    return table[index, column], table[index, column + 1], table[index, column + 2]


@inlined
def set_vector(table: Array, index: int, column: int, vector: Vector) -> None:
    table[index, column], table[index, column + 1], table[index, column + 2] = vector


@inlined
def is_memorable(pairs: PairCache, pair: int, x: Array) -> bool:
    """Whether it is engaged, or else has crossed since planes were placed, as after a blow.

    Without a hint, the next search could not tell which side such a pair belongs on.
    """
    kind, listed = pair_kind(pairs.keys[pair]), pairs.corners
    hint = vector_at(pairs.state, pair, HINT)
    if pairs.axes[pair, REACH] == np.inf or kind > EDGE_EDGE or dot(hint, hint) > 0:
        return bool(pairs.axes[pair, REACH] == np.inf and kind != UNTANGLE)
    corners = listed[pair, 0], listed[pair, 1], listed[pair, 2], listed[pair, 3]
    return gap_along(vector_at(pairs.axes, pair, 0), kind == EDGE_EDGE, points_of(x, corners)) < 0


@inlined
def note_pair(pairs: PairCache, pair: int, memory: WarmStart, entry: int) -> None:
    memory.keys[entry], is_engaged = pairs.keys[pair], pairs.axes[pair, REACH] == np.inf
    set_vector(memory.values, entry, 0, vector_at(pairs.axes, pair, 0))
    for column in range(_LASTING):
        memory.values[entry, 3 + column] = pairs.state[pair, column] if is_engaged else 0.0


@helper
def remember(pairs: PairCache, slices: int, x: Array, memory: WarmStart) -> None:
    count = 0
    for part in range(slices):
        for pair in range(*slice_of(pairs, pairs.counts, part)):
            if is_memorable(pairs, pair, x):
                note_pair(pairs, pair, memory, count)
                count += 1
    memory.sizes[0] = count


@inlined
def home_of(key: int, mask: int) -> int:
    first, second = pair_parts(key)
    return (first * 2246822519 + second * 2654435761 >> 9) & mask


@inlined
def table_size(entries: int) -> int:
    size = 1
    while size <= 2 * entries:
        size *= 2
    return size


@inlined
def _place_of(memory: WarmStart, key: int) -> int:
    """In the table: where the key is, or else the free place that it would take."""
    mask = memory.sizes[1]
    place = home_of(key, mask)
    while memory.table[place] >= 0 and memory.keys[memory.table[place]] != key:
        place = (place + 1) & mask
    return int(place)


@helper
def index_memory(memory: WarmStart) -> None:
    size = table_size(memory.sizes[0])
    memory.sizes[1] = size - 1
    for place in range(size):
        memory.table[place] = -1
    for entry in range(memory.sizes[0]):
        memory.table[_place_of(memory, memory.keys[entry])] = entry


@inlined
def enter(
    pairs: PairCache,
    pair: int,
    key: int,
    corners: tuple[int, int, int, int],
    axis: Vector,
    rest: float,
    slack: float,
    memory: WarmStart,
) -> None:
    """Writes a new pair, with whatever is remembered of it."""
    pairs.keys[pair] = key
    for k in range(4):
        pairs.corners[pair, k] = corners[k]
    entry = memory.table[_place_of(memory, key)]
    set_vector(pairs.axes, pair, 0, axis if entry < 0 else vector_at(memory.values, entry, 0))
    pairs.axes[pair, REACH] = rest + slack if entry < 0 else np.inf
    for column in range(_LASTING):
        pairs.state[pair, column] = 0.0 if entry < 0 else memory.values[entry, 3 + column]
    pairs.state[pair, REST], pairs.state[pair, SLACK] = rest, slack
