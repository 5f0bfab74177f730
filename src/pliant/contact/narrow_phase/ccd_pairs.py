"""Finds the features that collide on the way from one pose to another, or that end up close."""

from pliant.arrays import Array
from pliant.compute.crew import Chunk, parallel
from pliant.compute.jit import inlined, kernel
from pliant.contact.candidates import (
    EDGE_EDGE,
    VERTEX_GROUND,
    Rules,
    clearance_within,
    pair_corners,
    pair_key,
    pair_kind,
    points_of,
)
from pliant.contact.collision_mesh import Surface
from pliant.contact.narrow_phase.ccd import NEVER, separation, time_of_impact

CLEAR = 3.0  # In place of a time: the pair needs nothing. `NEVER` means that it only ends close.
# As shares of the gap that resting surfaces keep:
CLOSE = 1.1
_MARGIN = 0.1  # A motion stops this far short of touching.
_COINCIDENT = 1e-4  # Features of one body that start nearer than this are taken as joined.


@inlined
def _trace(
    surface: Surface,
    rules: Rules,
    bulges: Array,
    key: int,
    rooms: Array,
    pair: int,
    before: Array,
    after: Array,
) -> float:
    edges, corners = pair_kind(key) == EDGE_EDGE, pair_corners(surface, key)
    start, end, a, b = points_of(before, corners), points_of(after, corners), corners[0], corners[3]
    offset, gap = clearance_within(surface, rules, edges, corners, rooms, pair)
    if gap < _COINCIDENT * rules.distance[surface.body[a], surface.body[b]]:
        return CLEAR
    time = time_of_impact(edges, start, end, offset, _MARGIN * gap)
    close = offset + CLOSE * gap + bulges[surface.body[a]] + bulges[surface.body[b]]
    return time if time < NEVER or separation(edges, end)[0] < close else CLEAR


@parallel(512)
def trace_pairs(
    chunk: Chunk,
    surface: Surface,
    rules: Rules,
    bulges: Array,
    keys: Array,
    rooms: Array,
    before: Array,
    after: Array,
    times: Array,
) -> None:
    for pair in range(chunk.first, chunk.last):
        times[pair] = _trace(surface, rules, bulges, keys[pair], rooms, pair, before, after)


@kernel
def trace_ground(
    surface: Surface,
    rules: Rules,
    bulges: Array,
    before: Array,
    after: Array,
    keys: Array,
    times: Array,
) -> None:
    for v in range(len(before)):
        floor = rules.ground[surface.body[v]] + surface.radius[v]
        gap = rules.distance[surface.body[v], -1]
        first, last = before[v, 2] - floor, after[v, 2] - floor
        margin = min(_MARGIN * gap, 0.5 * first)
        keys[v], times[v] = pair_key(VERTEX_GROUND, v, v), CLEAR
        if rules.enabled[surface.body[v], -1] and not last >= CLOSE * gap + bulges[surface.body[v]]:
            times[v] = (
                NEVER
                if last > margin
                else max(0.0, min((first - margin) / (first - last), 1 - 1e-12))
            )
