"""Whether a pair's features are where their surfaces would truly touch, and not just beside it."""

from pliant.compute.jit import inlined
from pliant.contact.candidates import EDGE_EDGE, Corners, pair_kind, pair_parts
from pliant.geometry.closest_points import Weights
from pliant.geometry.vectors import Vector, dot, row, scale, subtract
from pliant.solvers.live.collision.data import CollisionData

_STRICT = 0.02  # A sine.


@inlined
def _leads_on(c: CollisionData, v: int, other: int, way: Vector, tolerance: float) -> bool:
    step = subtract(row(c.vertices.before, other), row(c.vertices.before, v))
    rise = dot(step, way)
    return (rise > 0) & (rise * rise > tolerance * tolerance * dot(step, step))


@inlined
def _is_beside(pair: Corners, v: int) -> bool:
    return (v != pair[0]) & (v != pair[1]) & (v != pair[2]) & (v != pair[3])


@inlined
def _stands_out(
    c: CollisionData, pair: Corners, v: int, edge: int, way: Vector, tolerance: float
) -> bool:
    """Whether vertex `v`, or the edge from it, is where its surface reaches furthest along `way`.

    If not, the pair would catch on an edge that lies flat within a surface. A neighbour in the
    `pair` itself does not count: it lies across a tight fold.
    """
    beaten = False
    if edge >= 0:
        for side in range(2):
            wing = c.mesh.wings[edge, side]
            beaten |= wing >= 0 and _is_beside(pair, wing) and _leads_on(c, v, wing, way, tolerance)
    else:
        for k in range(c.mesh.ring_starts[v], c.mesh.ring_starts[v + 1]):
            beaten |= _is_beside(pair, c.mesh.ring[k]) and _leads_on(
                c, v, c.mesh.ring[k], way, tolerance
            )
    return not beaten


@inlined
def _edge_stands_out(
    c: CollisionData,
    key: int,
    corners: Corners,
    w: Weights,
    is_first: bool,
    way: Vector,
    tolerance: float,
) -> bool:
    """For one of two edges, or for its end if the pair lies there."""
    first, second = pair_parts(key)
    if is_first:
        v, edge = corners[0 if w[0] else 1], first if w[0] * w[1] else -1
    else:
        v, edge = corners[2 if w[2] else 3], second if w[2] * w[3] else -1
    return _stands_out(c, corners, v, edge, way, tolerance)


@inlined
def is_outermost(
    c: CollisionData, key: int, corners: Corners, w: Weights, normal: Vector, inner: bool
) -> bool:
    back = scale(-1.0, normal)
    if pair_kind(key) != EDGE_EDGE:
        return inner and _stands_out(c, corners, corners[0], -1, back, 0.5)
    tolerance = 0.25 if inner else _STRICT
    is_out = _edge_stands_out(c, key, corners, w, True, back, tolerance)
    return is_out and _edge_stands_out(c, key, corners, w, False, normal, tolerance)


@inlined
def meets_rim(
    c: CollisionData, key: int, corners: Corners, w: Weights, outward: Vector, is_first: bool
) -> bool:
    """Whether the feature across from a wheel's stands out against its normal.

    A rim that rolls by an edge or a vertex within a floor would else be tripped.
    """
    way = scale(-1.0, outward)
    if pair_kind(key) != EDGE_EDGE:
        return is_first or _stands_out(c, corners, corners[0], -1, way, _STRICT)
    return _edge_stands_out(c, key, corners, w, not is_first, way, _STRICT)
