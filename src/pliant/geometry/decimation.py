"""Thins a triangle mesh by half-edge collapses, which drop vertices and never move one.

A collapse replaces the fan of triangles around a vertex by a fan from one of its neighbours. The
dropped vertices and the middles of long original edges are witnesses: each is kept on a triangle
within the tolerance of it, and no collapse may leave it without one. The mesh is swept again and
again, and a sweep drops no two neighbours, which thins it evenly without a priority queue.
"""

import math
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, Int32
from pliant.compute.jit import helper, kernel
from pliant.geometry.point_distance import to_segment, to_triangle
from pliant.geometry.vectors import Vector, add, cross, dot, norm, put, row, scale, subtract

_WIDEST_FAN = 48  # A vertex with more triangles waits until its neighbours have thinned it.
_VALENCE = 9  # No collapse takes a vertex beyond this many triangles.
_LENGTHENED = 1.01  # So that the long slivers of a CAD mesh can be merged side by side.
_SHAPELY = 0.35  # No collapse takes the worst triangle's shape below this; equilateral is 1.
_FLAT = 0.05  # Where its widest angle has a smaller sine, a triangle's normal says little.
_LONG = 3.0  # In tolerances: an original edge this long has a witness at its middle.
_TURN = 0.6  # The cosine of the most that a triangle may turn, and of a crease's least angle.


class _Surface(NamedTuple):
    """Corner `c` belongs to triangle `c // 3`. Lists are linked, and end with -1."""

    points: Array  # The vertices, and then room for the other witnesses.
    corners: Int32  # Each corner's vertex, or -1 once its triangle has gone.
    first_corner: Int32  # By vertex.
    next_corner: Int32
    valence: Array
    first_witness: Int32  # By triangle.
    next_witness: Int32  # By point.
    home: Int32  # The side of the fan that a witness would move to.
    drift: Array  # By vertex: how far the boundary beside it may be from the original.
    due: Int32  # The sweep in which to try a vertex.
    locked: Array


class _Fan(NamedTuple):
    """The triangles around a vertex. Side `i` runs from `rim[i]` to `rim[i + 1]`."""

    rim: Int32
    corners: Int32  # The vertex's corner in each side's triangle.
    spokes: Array  # From the vertex to the rim.
    normals: Array  # Of unit length, or zero where the corners are nearly in line.
    merit: Array  # Of collapsing onto each rim vertex; 0 where that is ruled out.


def decimated(
    vertices: Array, triangles: Array, *, tolerance: float, longest: float = math.inf
) -> Array:
    """Fewer triangles over the same vertices, within about `tolerance` of the welded original.

    No edge grows beyond `longest`, unless it was that long and hardly grows. Boundaries, creases,
    winding and topology are kept, and so is any vertex at which the mesh is not a manifold.
    """
    locked = np.zeros(len(vertices), np.bool_)
    corners = _thinned(vertices, triangles, tolerance, longest, locked).corners
    return corners[corners >= 0].reshape(-1, 3).astype(triangles.dtype)


def decimated_with_homes(
    vertices: Array, triangles: Array, locked: Array, *, tolerance: float, longest: float
) -> tuple[Array, Array]:
    """Keeps the `locked` vertices too, and gives the triangle that each dropped one lies on."""
    surface = _thinned(vertices, triangles, tolerance, longest, locked)
    homes = np.full(len(surface.home), -1, np.int64)
    _list_homes(surface.first_witness, surface.next_witness, homes)
    is_left, homes = surface.corners[::3] >= 0, homes[: len(vertices)]
    places = np.cumsum(is_left) - 1
    return surface.corners.reshape(-1, 3)[is_left], np.where(homes < 0, -1, places[homes])


@kernel
def _list_homes(first_witness: Int32, next_witness: Int32, homes: Array) -> None:
    for triangle in range(len(first_witness)):
        witness = first_witness[triangle]
        while witness >= 0:
            homes[witness], witness = triangle, next_witness[witness]


def _thinned(
    vertices: Array, triangles: Array, tolerance: float, longest: float, locked: Array
) -> _Surface:
    corners, count, size = triangles.astype(np.int32).ravel(), len(vertices), _WIDEST_FAN + 1
    next_witness, home = np.full((2, count + len(corners)), -1, np.int32)
    points = np.empty((len(home), 3))
    points[:count] = vertices
    surface = _Surface(
        points=points,
        corners=corners,
        first_corner=np.full(count, -1, np.int32),
        next_corner=np.empty_like(corners),
        valence=np.bincount(corners, minlength=count),
        first_witness=np.full(len(triangles), -1, np.int32),
        next_witness=next_witness,
        home=home,
        drift=np.zeros(count),
        due=np.zeros(count, np.int32),
        locked=locked,
    )
    (rim, fan_corners), (spokes, normals) = np.zeros((2, size), np.int32), np.zeros((2, size, 3))
    fan = _Fan(rim, fan_corners, spokes, normals, np.zeros(size))
    _sweep(surface, fan, float(tolerance), float(longest))
    return surface


@helper
def _others(corners: Array, corner: int) -> tuple[int, int]:
    base = corner - corner % 3
    return corners[base + (corner + 1) % 3], corners[base + (corner + 2) % 3]


@helper
def _shape(a: Vector, b: Vector) -> tuple[float, Vector]:
    """Of the triangle with these two edges: its area over an equilateral one's, and its normal."""
    normal, third = cross(a, b), subtract(a, b)
    length, squares = norm(normal), dot(a, a) + dot(b, b) + dot(third, third)
    return math.sqrt(12.0) * length / (squares + 1e-300), scale(1 / (length + 1e-300), normal)


@helper
def _gather(surface: _Surface, fan: _Fan, vertex: int) -> bool:
    """Puts a vertex's triangles in order. False unless they make one disc or half of one."""
    count, corner, ends, tip = 0, surface.first_corner[vertex], 0, 0
    while corner >= 0:
        if surface.corners[corner] >= 0:
            fan.corners[count] = corner
            count += 1
            a, b = _others(surface.corners, corner)
            ends ^= a ^ b
            tip = a
        corner = surface.next_corner[corner]
    # Only an open fan has rim vertices that do not cancel. A first walk leads to one of its ends.
    for _ in range(2 if ends else 1):
        fan.rim[0], walked = tip, 0
        for side in range(count):
            for later in range(side, count):
                a, b = _others(surface.corners, fan.corners[later])
                if tip in (a, b):
                    fan.corners[side], fan.corners[later] = fan.corners[later], fan.corners[side]
                    tip = fan.rim[side + 1] = a + b - tip
                    walked += 1
                    break
            if walked == side:
                break
    if walked < count or count < (2 if ends else 3):
        return False
    for i in range(count + 1):
        put(fan.spokes, i, subtract(row(surface.points, fan.rim[i]), row(surface.points, vertex)))
        for j in range(i):
            if fan.rim[i] == fan.rim[j] and i - j < count:
                return False
    return True


@helper
def _rate(fan: _Fan, valence: Array, count: int, tolerance: float, longest: float) -> None:
    """Gives each collapse its merit, which is mostly the shape of its worst triangle."""
    is_open = fan.rim[0] != fan.rim[count]
    least, facing, reach = _SHAPELY, (0.0, 0.0, 0.0), 0.0
    for side in range(count):
        a, b = row(fan.spokes, side), row(fan.spokes, side + 1)
        shape, normal = _shape(a, b)
        la, lb, lc = norm(a), norm(b), norm(subtract(a, b))
        telling = norm(cross(a, b)) > _FLAT * min(la * lb, lb * lc, lc * la)
        put(fan.normals, side, scale(1.0 * telling, normal))
        least, facing, reach = min(least, shape), add(facing, cross(a, b)), max(reach, la)

    fan.merit[count], creases = 0.0, 0
    for i in range(count):
        before, after = row(fan.normals, i - 1 if i else count - 1), row(fan.normals, i)
        sharp = dot(before, after) < _TURN and dot(before, before) * dot(after, after) > 0
        fan.merit[i] = sharp and reach > tolerance and not (is_open and i == 0)
        creases += fan.merit[i] > 0

    for target in range(count + is_open):
        if is_open:
            allowed = creases == 0 and target in (0, count)
        else:
            allowed = creases < 2 or (creases == 2 and fan.merit[target] > 0)
        gain = count - (2 if is_open else 4)
        crowd = valence[fan.rim[target]] + gain
        worst = 1.0 * (allowed and crowd <= (max(_VALENCE, count) if gain > 0 else _WIDEST_FAN))
        onto = row(fan.spokes, target)
        for side in range(count):
            if worst == 0:
                break
            if fan.rim[target] in (fan.rim[side], fan.rim[side + 1]):
                continue
            a, b = row(fan.spokes, side), row(fan.spokes, side + 1)
            new_a, new_b, old = subtract(a, onto), subtract(b, onto), row(fan.normals, side)
            shape, normal = _shape(new_a, new_b)
            folds = dot(normal, facing) <= 0 and dot(old, facing) >= 0
            turns = dot(normal, old) < _TURN * dot(old, old)
            long = dot(new_a, new_a) > max(longest**2, _LENGTHENED**2 * dot(a, a))
            long |= dot(new_b, new_b) > max(longest**2, _LENGTHENED**2 * dot(b, b))
            worst = 0.0 if folds or turns or long or shape < least else min(worst, shape)
        fan.merit[target] = worst / max(crowd, 6)


@helper
def _keeps_topology(surface: _Surface, fan: _Fan, count: int, target: int) -> bool:
    """The link condition: no new edge or triangle is there already."""
    is_open = fan.rim[0] != fan.rim[count]
    before = fan.rim[target - 1 if target else 1 if is_open else count - 1]
    after = before if is_open else fan.rim[target + 1]
    corner = surface.first_corner[fan.rim[target]]
    while corner >= 0:
        if surface.corners[corner] >= 0:
            a, b = _others(surface.corners, corner)
            if min(a, b) == min(before, after) and max(a, b) == max(before, after):
                return False
            for i in range(count + 1):
                if fan.rim[i] in (a, b) and fan.rim[i] not in (before, after):
                    return False
        corner = surface.next_corner[corner]
    return True


@helper
def _home(fan: _Fan, count: int, target: int, point: Vector, side: int, tolerance: float) -> int:
    """A side, from `side` on, whose new triangle is near a point; or else -1."""
    for _ in range(count):
        if fan.rim[target] not in (fan.rim[side], fan.rim[side + 1]):
            a, b = row(fan.spokes, side), row(fan.spokes, side + 1)
            way = to_triangle(point, row(fan.spokes, target), a, b)
            if dot(way, way) <= tolerance**2:
                return side
        side = side + 1 if side + 1 < count else 0
    return -1


@helper
def _stays_close(
    surface: _Surface, fan: _Fan, vertex: int, count: int, target: int, tolerance: float
) -> bool:
    centre, onto = row(surface.points, vertex), row(fan.spokes, target)
    for side in range(-1, count):
        witness = vertex if side < 0 else surface.first_witness[fan.corners[side] // 3]
        while witness >= 0:
            point = subtract(row(surface.points, witness), centre)
            surface.home[witness] = _home(fan, count, target, point, max(side, 0), tolerance)
            if surface.home[witness] < 0:
                return False
            witness = surface.next_witness[witness]
    # Between the witnesses, the fans are farthest apart where a new edge passes an old spoke.
    for end in range(count + 1):
        edge = subtract(row(fan.spokes, end), onto)
        for i in range(count):
            spoke = row(fan.spokes, i)
            normal = cross(edge, spoke)
            square = dot(normal, normal)
            if (
                dot(onto, normal) ** 2 > tolerance**2 * square
                and 0 < dot(cross(spoke, onto), normal) < square
                and 0 < dot(cross(edge, onto), normal) < square
            ):
                return False
    return True


@helper
def _collapse(surface: _Surface, fan: _Fan, vertex: int, count: int, target: int) -> None:
    onto, moving = fan.rim[target], vertex
    for side in range(count):
        corner = fan.corners[side]
        witness, surface.first_witness[corner // 3] = surface.first_witness[corner // 3], -1
        while witness >= 0:
            following, surface.next_witness[witness] = surface.next_witness[witness], moving
            moving, witness = witness, following
        if onto in (fan.rim[side], fan.rim[side + 1]):
            for gone in range(corner - corner % 3, corner - corner % 3 + 3):
                surface.valence[surface.corners[gone]] -= 1
                surface.corners[gone] = -1
        else:
            surface.corners[corner] = onto
            surface.next_corner[corner] = surface.first_corner[onto]
            surface.first_corner[onto] = corner
            surface.valence[onto] += 1
    while moving >= 0:
        triangle, following = fan.corners[surface.home[moving]] // 3, surface.next_witness[moving]
        surface.next_witness[moving] = surface.first_witness[triangle]
        surface.first_witness[triangle], moving = moving, following


@helper
def _link(surface: _Surface, tolerance: float) -> None:
    witness = len(surface.due)
    for corner in range(len(surface.corners)):
        surface.next_corner[corner] = surface.first_corner[surface.corners[corner]]
        surface.first_corner[surface.corners[corner]] = corner
        start, end = _others(surface.corners, corner)
        a, b = row(surface.points, start), row(surface.points, end)
        if start < end and norm(subtract(a, b)) > _LONG * tolerance:
            put(surface.points, witness, scale(0.5, add(a, b)))
            surface.next_witness[witness] = surface.first_witness[corner // 3]
            surface.first_witness[corner // 3] = witness
            witness += 1


@kernel
def _sweep(surface: _Surface, fan: _Fan, tolerance: float, longest: float) -> None:
    _link(surface, tolerance)
    sweep, last = 0, 0
    while sweep <= last:
        for vertex in range(len(surface.due)):
            count = surface.valence[vertex]
            if surface.due[vertex] != sweep or not 1 < count <= _WIDEST_FAN:
                continue
            if surface.locked[vertex] or not _gather(surface, fan, vertex):
                continue
            drift = 0.0
            if fan.rim[0] != fan.rim[count]:
                way = to_segment((0.0, 0.0, 0.0), row(fan.spokes, 0), row(fan.spokes, count))
                drift = surface.drift[vertex] + norm(way)
                if drift > tolerance:
                    continue
            _rate(fan, surface.valence, count, tolerance, longest)
            while True:
                target = 0
                for i in range(count + 1):
                    target = i if fan.merit[i] > fan.merit[target] else target
                if fan.merit[target] == 0:
                    break
                fan.merit[target] = 0.0
                if _stays_close(surface, fan, vertex, count, target, tolerance) and (
                    _keeps_topology(surface, fan, count, target)
                ):
                    _collapse(surface, fan, vertex, count, target)
                    last = sweep + 1
                    for i in range(count + 1):
                        surface.due[fan.rim[i]] = last
                    for end in (fan.rim[0], fan.rim[count]):
                        surface.drift[end] = max(surface.drift[end], drift)
                    break
        sweep += 1
