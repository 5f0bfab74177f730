"""Tells which pieces of a surface have air between them. Points are in cells, as in `clipping`.

The pieces in the eight cells around a node form patches, and each patch cuts that box in two. Lines
from one patch to each of the others therefore pass through every region that lies between patches,
and the winding number says whether it is material. Whatever is in doubt counts as material.
"""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.jit import helper, inlined, kernel
from pliant.geometry.components import root_of
from pliant.geometry.rays import ray_hit
from pliant.geometry.vectors import NULL, Vector, add, cross, dot, norm, row, scale, subtract
from pliant.geometry.winding import WindingTree, winding_number

TOUCHING = 2e-3  # In cells: a narrower gap is none.
_AIR = 0.25  # The most winding number that is surely outside.
_MOST_PATCHES, _MOST_SIDES = 32, 8  # Around a node. Fur and the like stays one mass.


class Skin(NamedTuple):
    """Triangles cut into a piece for each cell. A cell with none has a blank one at its centre."""

    starts: Array  # Each cell's first piece, then the total.
    triangle: Array  # By piece; -1 for a blank.
    joints: Array  # Numbers for its triangle and for the three edges, or -1 for one it misses.
    is_open: Array  # Whether it reaches the rim of a hole.
    centre: Array
    spans: Array  # Its first and its end row in `outlines`.
    outlines: Array
    corners: Array  # (triangles, 3, 3)
    normals: Array  # By triangle: of unit length, and outward.


@inlined
def _join(parents: Array, a: int, b: int) -> bool:
    """Says whether they were apart."""
    a, b = root_of(parents, a), root_of(parents, b)
    parents[max(a, b)] = min(a, b)
    return a != b


@helper
def _crossing(skin: Skin, piece: int, start: Vector, along: Vector) -> float:
    """The share of a line at which it meets a piece's triangle, or else 2."""
    t = skin.triangle[piece]
    return min(ray_hit(skin.corners, t, start, along)[0], 2.0) if t >= 0 else 2.0


@inlined
def _pieces_at(skin: Skin, slot: int) -> tuple[int, int]:
    return (skin.starts[slot >> 3], skin.starts[(slot >> 3) + 1]) if slot >= 0 else (0, 0)


@inlined
def _normal(skin: Skin, piece: int) -> Vector:
    return row(skin.normals, skin.triangle[piece]) if skin.triangle[piece] >= 0 else NULL


@inlined
def _just_under(skin: Skin, piece: int) -> Vector:
    return subtract(row(skin.centre, piece), scale(0.25 * TOUCHING, _normal(skin, piece)))


@helper
def _join_along(
    skin: Skin, tree: WindingTree, near: Array, last: int, parents: Array, shares: Array
) -> None:
    """Joins the patches that have material between them, on a line from `near[0]` to `last`."""
    start = _just_under(skin, near[0])
    along = subtract(_just_under(skin, last), start)
    for k in range(len(near)):
        shares[k] = _crossing(skin, near[k], start, along)
    before, low = near[0], 0.0
    while low < 1:
        after, high, chosen = last, 1.0, 0
        for k in range(len(near)):
            if shares[k] < high:
                after, high, chosen = near[k], shares[k], k
        shares[chosen] = 2.0
        if root_of(parents, before) != root_of(parents, after):
            depth = max(
                abs(dot(along, _normal(skin, before))), abs(dot(along, _normal(skin, after)))
            )
            middle = add(start, scale(0.5 * (low + high), along))
            if (high - low) * depth < TOUCHING or abs(winding_number(tree, middle)) > _AIR:
                _join(parents, before, after)
        before, low = after, high


@kernel
def label_sides(
    skin: Skin,
    tree: WindingTree,
    stars: Int32,
    scratch: tuple[Array, Array, Array, Array],
    labels: Array,
    counts: Array,
) -> None:
    """Numbers the lumps of material around nodes, in `labels` by piece and corner of its cell.

    A row of `stars` has `8 * cell + corner`, or -1, for each cell at a node. With an empty `tree`
    it only counts the patches, which is quick and rules out nearly every node.
    """
    near, parents, owners, shares = scratch
    for star in range(len(stars)):
        size, patches, is_open = 0, 0, False
        for slot in stars[star]:
            for piece in range(*_pieces_at(skin, slot)):
                near[size], parents[piece] = piece, piece
                size += 1
                patches += skin.triangle[piece] >= 0
                is_open |= skin.is_open[piece]
        for piece in near[:size]:
            for k in range(4):
                if skin.joints[piece, k] >= 0:
                    owners[skin.joints[piece, k]] = piece
        for piece in near[:size]:
            for k in range(4):
                if skin.joints[piece, k] >= 0:
                    patches -= _join(parents, piece, owners[skin.joints[piece, k]])
        counts[star] = 1 if is_open or not 0 < patches <= _MOST_PATCHES else patches
        if counts[star] == 1 or not len(tree.corners):
            continue

        for piece in near[1:size]:
            if parents[piece] == piece:
                _join_along(skin, tree, near[:size], piece, parents, shares)
        sides = 0
        for piece in near[:size]:
            owners[piece] = sides
            sides += parents[piece] == piece
        counts[star] = sides if sides <= _MOST_SIDES else 1
        for slot in stars[star, : 8 * (counts[star] > 1)]:
            for piece in range(*_pieces_at(skin, slot)):
                labels[piece, slot & 7] = owners[root_of(parents, piece)]


@helper
def _reaches(skin: Skin, piece: int, other: int) -> bool:
    """Whether a piece's outline comes within touching of another's triangle."""
    t, normal = skin.triangle[other], _normal(skin, other)
    first, end = skin.spans[piece, 0], skin.spans[piece, 1]
    for k in range(first, end if dot(normal, normal) else first):
        p, q = row(skin.outlines, k), row(skin.outlines, k + 1 if k + 1 < end else first)
        low, high = 0.0, 1.0
        for wall in range(5):  # Of a thin prism around the triangle.
            a, way = row(skin.corners, 3 * t + wall % 3), scale(2.0 * wall - 1, normal)
            if wall > 1:
                way = cross(subtract(row(skin.corners, 3 * t + (wall + 1) % 3), a), normal)
                across = subtract(row(skin.corners, 3 * t + (wall + 2) % 3), a)
                way = scale((-1 if dot(way, across) > 0 else 1) / norm(way), way)
            reach = 1e-9 if wall > 1 else TOUCHING  # A margin would draw a sliver's tip far out.
            here, there = dot(way, subtract(p, a)) - reach, dot(way, subtract(q, a)) - reach
            if here > 0:
                low = 2.0 if there > 0 else max(low, here / (here - there))
            elif there > 0:
                high = min(high, here / (here - there))
            if low > high:
                break
        if low <= high:
            return True
    return False


@kernel
def join_touching(skin: Skin, cells: Array, copy: Array, parents: Array) -> None:
    """Joins the copies of these cells whose pieces cross or touch. `copy` is by piece."""
    for cell in cells:
        for a in range(skin.starts[cell], skin.starts[cell + 1]):
            for b in range(skin.starts[cell], skin.starts[cell + 1]):
                if root_of(parents, copy[a]) != root_of(parents, copy[b]) and _reaches(skin, a, b):
                    _join(parents, copy[a], copy[b])


@kernel
def count_inside(
    skin: Skin, cells: Array, places: Array, samples: Array, copy: Array, counts: Array
) -> None:
    """Counts the points of these cells that each copy holds, by the first surface that they see."""
    for cell in cells:
        first, end = skin.starts[cell], skin.starts[cell + 1]
        for sample in range(len(samples)):
            point, seen, least = add(row(places, cell), row(samples, sample)), first, np.inf
            for piece in range(first, end):
                offset = subtract(row(skin.centre, piece), point)
                if dot(offset, offset) < least:
                    seen, least = piece, dot(offset, offset)
            along, least = subtract(row(skin.centre, seen), point), 1.0
            for piece in range(first, end):
                share = _crossing(skin, piece, point, along)
                if share < least:
                    seen, least = piece, share
            counts[copy[seen]] += dot(along, _normal(skin, seen)) > 0
