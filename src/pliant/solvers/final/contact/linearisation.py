"""Stands a plane between the two features of each pair, which makes their gap linear."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.crew import Chunk, parallel
from pliant.contact.candidates import (
    EDGE_EDGE,
    VERTEX_GROUND,
    Rules,
    clearance_within,
    pair_corners,
    pair_kind,
    points_of,
)
from pliant.contact.collision_mesh import Surface
from pliant.contact.narrow_phase.ccd import NEVER, between, separation
from pliant.geometry.closest_points import closest, combine
from pliant.geometry.vectors import dot, norm, row, scale
from pliant.solvers.final.contact.ghosts import Rings, upright

PAIRS = 1024  # In a chunk.
_SAFE_GAP = 0.7  # Of the resting gap. A pair that is closer always gets a fresh plane.


class Planes(NamedTuple):
    """A pair's gap is `normal . sum(weights * vertices[corners]) - offset`."""

    corners: Array
    weights: Array
    normal: Array
    offset: Array
    resting: Array  # The gap that it should keep.

    def gaps(self, vertices: Array) -> Array:
        offsets = np.einsum("pc,pcx->px", self.weights, vertices[self.corners])
        return np.asarray((offsets * self.normal).sum(axis=1) - self.offset)

    @staticmethod
    def empty(count: int) -> "Planes":
        return Planes(
            np.zeros((count, 4), np.int64),
            *(np.zeros((count, *shape)) for shape in ((4,), (3,), (), ())),
        )


@parallel(PAIRS // 2)
def place_planes(
    chunk: Chunk,
    surface: Surface,
    rules: Rules,
    rings: Rings,
    keys: Array,
    rooms: Array,
    times: Array,
    moments: Array,
    before: Array,
    after: Array,
    slack: float,
    planes: Planes,
) -> None:
    """Each plane is placed at a moment of the motion when its pair has not yet collided.

    That is the time of impact if there is one, and the end if the pair is close there. Otherwise
    it keeps its moment: the end again, unless the plane is what steers the pair clear on the way.

    With any `slack`, a plane is left alone unless it lets its pair get too close, or holds it
    further off than it should by that many resting gaps.
    """
    for pair in range(chunk.first, chunk.last):
        kind, corners = pair_kind(keys[pair]), pair_corners(surface, keys[pair])
        if kind == VERTEX_GROUND:
            weights, normal = (1.0, 0.0, 0.0, 0.0), (0.0, 0.0, 1.0)
            offset = rules.ground[surface.body[corners[0]]] + surface.radius[corners[0]]
            resting = rules.distance[surface.body[corners[0]], -1]
        else:
            edges = kind == EDGE_EDGE
            start = points_of(before, corners)
            end = points_of(after, corners)
            offset, resting = clearance_within(surface, rules, edges, corners, rooms, pair)
            gap = separation(edges, end)[0] - offset
            old = planes.weights[pair]
            seen = (
                dot(row(planes.normal, pair), combine((old[0], old[1], old[2], old[3]), end))
                - offset
            )
            if times[pair] < NEVER:
                moments[pair] = times[pair]
            elif (
                slack
                and planes.resting[pair]
                and _SAFE_GAP * resting < gap < seen + slack * resting
            ):
                continue
            elif gap < 2 * resting:
                moments[pair] = 1.0
            now = between(start, end, moments[pair])
            weights = closest(edges, now)
            normal = combine(weights, now)
            normal = scale(1 / (norm(normal) + 1e-300), normal)
            normal = upright(rings, (before, after, moments[pair]), corners, weights, normal)
        planes.offset[pair], planes.resting[pair] = offset, resting
        for k in range(4):
            planes.corners[pair, k], planes.weights[pair, k] = corners[k], weights[k]
        for k in range(3):
            planes.normal[pair, k] = normal[k]
