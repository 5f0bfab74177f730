"""Drops the pairs of features that a plane keeps apart from the start of a move to its end."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.algebra import Scalar, Vec3, select
from pliant.compute.elements import element
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import helper
from pliant.compute.ports import Columns, Rows
from pliant.contact.candidates import EDGE_EDGE, pair_corners, pair_kind
from pliant.contact.collision_mesh import Surface

_BLOCKS_AT_ONCE = 32
_TINY = 1e-30


def _clamped(share: Scalar) -> Scalar:
    return np.minimum(np.maximum(share, 0.0), 1.0)


def _along(offset: Vec3, edge: Vec3) -> Vec3:
    """The point of an edge that is nearest to `offset`, both from its start."""
    return _clamped(offset.dot(edge) / (edge.dot(edge) + _TINY)) * edge


def _from_facet(p: list[Vec3]) -> Vec3:
    sides = [(p[0] - p[a], p[b] - p[a]) for a, b in ((1, 2), (2, 3), (3, 1))]
    normal, best = sides[0][1].cross(sides[1][1]), sides[0][0]
    for offset, edge in sides:
        way = offset - _along(offset, edge)
        best = select(way.dot(way) < best.dot(best), way, best)
    a, b, c = (edge.cross(offset).dot(normal) > 0 for offset, edge in sides)
    return select(a & b & c, normal.dot(best) / (normal.dot(normal) + _TINY) * normal, best)


def _from_edge(p: list[Vec3]) -> Vec3:
    first, second, offset = p[1] - p[0], p[3] - p[2], p[2] - p[0]
    normal = first.cross(second)
    share = _clamped(offset.cross(second).dot(normal) / (normal.dot(normal) + _TINY))
    nearest = offset + _along(share * first - offset, second)
    return _along(nearest, first) - nearest


def _room(split: int, start: Rows, end: Rows, corners: Columns, room: Columns) -> None:
    """The least gap, at the start and at the end, along the way between the first closest points.

    Any direction would do as a proof, so it need not be exact.
    """
    before, after = ([points.get(corner) for corner in corners[:4]] for points in (start, end))
    way = (_from_facet if split == 1 else _from_edge)([Vec3(*row[:3]) for row in before])
    way = 1 / np.sqrt(way.dot(way) + _TINY) * way
    gaps = []
    for rows in (before, after):
        heights = [way.dot(Vec3(*row[:3])) for row in rows]
        lows = [heights[k] - rows[k][3] for k in range(split)]
        highs = [heights[k] + rows[k][3] for k in range(split, 4)]
        highest = np.maximum(np.maximum(highs[0], highs[1]), highs[-1])
        gaps.append(np.minimum(lows[0], lows[-1]) - highest)
    room[0] = np.minimum(*gaps)


@element(LANES)
def _facet_room(start: Rows, end: Rows, corners: Columns, room: Columns) -> None:
    _room(1, start, end, corners, room)


@element(LANES)
def _edge_room(start: Rows, end: Rows, corners: Columns, room: Columns) -> None:
    _room(2, start, end, corners, room)


class Sieve(NamedTuple):
    """Scratch, by thread."""

    corners: Int32
    room: Array

    @staticmethod
    def new(seats: int) -> "Sieve":
        corners = np.zeros((seats, _BLOCKS_AT_ONCE, 4, LANES), np.int32)
        return Sieve(corners, np.empty((seats, _BLOCKS_AT_ONCE, 1, LANES), np.float32))


@helper
def keep_near(
    surface: Surface, points: Array, sieve: Sieve, member: int, keys: Array, kept: Array
) -> int:
    """Lists the pairs that may touch between two sets of `thicken`'s points; in place, if asked."""
    start, end, corners, room = points[0], points[1], sieve.corners[member], sieve.room[member]
    first, count, lanes = 0, 0, np.uint64(LANES)
    while first < len(keys):
        kind, run, most = pair_kind(keys[first]), 0, min(room.size, len(keys) - first)
        while run < most and pair_kind(keys[first + run]) == kind:
            found, place = pair_corners(surface, keys[first + run]), np.uint64(run)
            for k in range(4):
                corners[place // lanes, k, place % lanes] = found[k]
            run += 1
        if kind == EDGE_EDGE:
            _edge_room(0, -(-run // LANES), (start, end, corners, room))
        else:
            _facet_room(0, -(-run // LANES), (start, end, corners, room))
        for k in range(run):
            kept[count], place = keys[first + k], np.uint64(k)
            count += not room[place // lanes, 0, place % lanes] > 0
        first += run
    return count
