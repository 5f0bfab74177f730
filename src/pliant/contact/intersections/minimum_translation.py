"""The shortest move that takes one body clear of another, and moves that suit many at once."""

from itertools import product

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper, kernel
from pliant.contact.collision_mesh import Surface
from pliant.contact.intersections.containment import Hull
from pliant.geometry.bvh import Hierarchy, build_hierarchy, by_node
from pliant.geometry.measures import area_vectors
from pliant.geometry.vectors import Vector, add, cross, dot, norm, put, row, scale, subtract

_MOST_NORMALS, _SAMPLES, _MOST_SWEEPS = 8, 5, 20_000


def way_out(
    surface: Surface, x: Array, hulls: tuple[Hull, Hull], met: Array, gap: float, most: float
) -> Array | None:
    """A move of the first body, no longer than `most`, after which it is `gap` from the second.

    `met` are pairs of their facets that touch.
    """
    own, other = (x[surface.facets[hull.facets]] for hull in hulls)
    apart = hulls[0].radius + hulls[1].radius + gap
    low, high = other.min(axis=(0, 1)) - most - apart, other.max(axis=(0, 1)) + most + apart
    own = own[((own.max(axis=1) > low) & (own.min(axis=1) < high)).all(axis=1)].reshape(-1, 3)
    tree = build_hierarchy(other.mean(axis=1), 4)
    other = other[tree.order]
    lows = by_node(tree, np.minimum, other.min(axis=1)) - apart
    highs = by_node(tree, np.maximum, other.max(axis=1)) + apart
    samples = x[surface.facets[met[:: 1 + len(met) // _SAMPLES]]].mean(axis=2)
    best = None
    for way in _ways(surface, x, met):
        length = _travel(own, tree, lows, highs, other.reshape(-1, 3), tuple(way), apart, most)
        if length < most and not _swallowed(hulls, x, samples, length * way):
            best, most = length * way, 0.99 * length
    return best


def _swallowed(hulls: tuple[Hull, Hull], x: Array, samples: Array, move: Array) -> bool:
    """Whether the move puts a sheet or rod that lay on a closed surface inside it."""
    return any(
        not hulls[side].is_closed
        and hulls[1 - side].holds(x, samples[:, side] + sign * move).mean() > 0.5
        for side, sign in enumerate((1, -1))
    )


def _ways(surface: Surface, x: Array, met: Array) -> Array:
    """Directions worth trying. Of two that do equally well, the earlier is taken."""
    corners = surface.facets[met]
    normals = area_vectors(x, corners.reshape(-1, 3))
    normals = _units(normals * np.where(normals @ (1e-4, 1e-2, 1) < 0, -1, 1)[:, None])
    _, firsts, counts = np.unique(normals.round(1) + 0.0, True, False, True, axis=0)
    common = normals[firsts[np.argsort(-counts, kind="stable")[:_MOST_NORMALS]]]
    # Out of a corner, between its walls.
    between = np.array(list(product((0, 1, -1), repeat=len(common[:3]))), float) @ common[:3]
    aligned = (normals * np.sign(normals @ common[:1].T).sum(axis=1)[:, None]).sum(axis=0)
    spans = x[corners[0, :, 1]] - x[corners[0, :, 0]]
    ways = np.vstack([np.eye(3)[::-1], common, aligned, np.cross(*spans)])
    # Nothing else says which of two sheets in one plane is on top, so the later one is.
    return _units(np.vstack([-ways, ways, between]))


def _units(vectors: Array) -> Array:
    lengths = np.linalg.norm(vectors, axis=1)
    return vectors[lengths > 1e-30] / lengths[lengths > 1e-30, None]


@helper
def _side(corners: Array, facet: int, side: int) -> Vector:
    return subtract(row(corners, 3 * facet + (side + 1) % 3), row(corners, 3 * facet + side))


@helper
def _axis(own: Array, f: int, other: Array, g: int, way: Vector, index: int) -> Vector:
    """Those along which two triangles or segments can be apart."""
    if index >= 8:
        return cross(_side(own, f, (index - 8) // 3), _side(other, g, (index - 8) % 3))
    corners, facet = (own, f) if index % 2 else (other, g)
    first, second = _side(corners, facet, 0), _side(corners, facet, 1)
    is_segment = dot(second, second) == 0
    normal = cross(cross(first, way), first) if is_segment else cross(first, second)
    if index < 2:
        return normal
    if is_segment and index < 4:
        return first
    return cross(normal, _side(corners, facet, index // 2 - 1))


@helper
def _exit(own: Array, f: int, other: Array, g: int, way: Vector, at: float, apart: float) -> float:
    """How far along `way` facet `f` is next clear of `g`, from `at` on."""
    soonest = np.inf
    for index in range(17):
        axis = _axis(own, f, other, g, way, index)
        if not norm(axis) > 1e-100:
            continue
        axis = scale((1 if dot(axis, way) >= 0 else -1) / norm(axis), axis)
        rate, low, high = dot(axis, way), np.inf, -np.inf
        for i in range(3):
            for j in range(3):
                offset = dot(axis, subtract(row(own, 3 * f + i), row(other, 3 * g + j)))
                low, high = min(low, offset), max(high, offset)
        if low + at * rate > 0.999 * apart or high + at * rate < -0.999 * apart:
            return at
        soonest = min(soonest, (apart - low) / (abs(rate) + 1e-300))
    return soonest


@kernel
def _travel(
    own: Array,
    tree: Hierarchy,
    lows: Array,
    highs: Array,
    other: Array,
    way: Vector,
    apart: float,
    most: float,
) -> float:
    """How far along `way` the facets are first clear of the others, or else over `most`."""
    at, f, clear, count = 0.0, 0, 0, len(own) // 3
    while clear < count and at < most:
        before, node = at, 0
        while node < len(tree.skip):
            missed = False
            for axis in range(3):
                a, b, c = own[3 * f, axis], own[3 * f + 1, axis], own[3 * f + 2, axis]
                missed |= max(a, b, c) + at * way[axis] < lows[node, axis]
                missed |= min(a, b, c) + at * way[axis] > highs[node, axis]
            if not missed and tree.skip[node] == node + 1:
                for g in range(tree.first[node], tree.last[node]):
                    at = min(_exit(own, f, other, g, way, at, apart), most)
            node = tree.skip[node] if missed else node + 1
        f, clear = ((f + 1) % count, clear + 1) if at == before else (f, 0)
    return at


def least_moves(
    free: Array, pairs: Array, ways: Array, lengths: Array, tolerance: float
) -> tuple[Array, Array]:
    """The least moves with `ways . (moves[first] - moves[second]) >= lengths`, for each pair.

    Also returns which pairs contradict others, and so were only kept from closing further.
    """
    goals = lengths.copy()
    while True:
        moves, pushes = np.zeros((len(free), 3)), np.zeros(len(pairs))
        if _relax(1.0 * free, pairs, np.ascontiguousarray(ways), goals, tolerance, moves, pushes):
            return moves, goals < lengths
        pushes[goals <= 0] = 0
        if not pushes.any():
            return 0 * moves, goals < lengths
        goals[pushes > 0.5 * pushes.max()] = 0


@kernel
def _relax(
    give: Array,
    pairs: Array,
    ways: Array,
    lengths: Array,
    tolerance: float,
    moves: Array,
    pushes: Array,
) -> bool:
    """Hildreth's method. Returns whether it converged."""
    for _ in range(_MOST_SWEEPS):
        worst = 0.0
        for pair in range(len(pairs)):
            a, b, way = pairs[pair, 0], pairs[pair, 1], row(ways, pair)
            short = lengths[pair] - dot(way, subtract(row(moves, a), row(moves, b)))
            change = max(short / (give[a] + give[b]), -pushes[pair])
            pushes[pair] += change
            put(moves, a, add(row(moves, a), scale(give[a] * change, way)))
            put(moves, b, subtract(row(moves, b), scale(give[b] * change, way)))
            worst = max(worst, abs(change))
        if worst < tolerance:
            return True
    return False
