"""Tells which pairs of edges can be left to the vertices and faces around them.

An edge is the first to touch only where it is a ridge toward the other surface. Without its pair,
an edge of length `L` can cut across a ridge of angle `a` by `L a / 4` before one of its ends does.
"""

from pliant.arrays import Array
from pliant.compute.jit import inlined, kernel
from pliant.geometry.vectors import NULL, add, dot, norm, row, scale, subtract
from pliant.solvers.live.collision.collision_mesh import MARGIN, CollisionMesh
from pliant.solvers.live.collision.pair_cache import set_vector, vector_at

_LENGTH = 3  # The column of `ridges` after the vector.
_KEEN = 0.9  # Radians. A sharper ridge, a border or a rod can cut in sideways.
_CREASING = 0.1  # Radians that a soft ridge may gain before the next search.
_DEEPEST = 0.15  # Of the resting distance.


@inlined
def fit_ridge(edges: Array, wings: Array, x: Array, edge: int, ridges: Array) -> None:
    """The vector points out of the crease, and is about as long as its angle."""
    start, ridge = row(x, edges[edge, 0]), NULL
    along = subtract(row(x, edges[edge, 1]), start)
    square = dot(along, along) + 1e-30
    for side in range(2):
        wing = subtract(row(x, max(wings[edge, side], 0)), start)
        wing = subtract(scale(dot(wing, along) / square, along), wing)
        ridge = add(ridge, scale(1 / (norm(wing) + 1e-30), wing))
    set_vector(ridges, edge, 0, (1.0, 0.0, 0.0) if wings[edge, 1] < 0 else ridge)
    ridges[edge, _LENGTH] = norm(along)


@kernel
def fit_ridges(edges: Array, wings: Array, x: Array, ridges: Array) -> None:
    for edge in range(len(edges)):
        fit_ridge(edges, wings, x, edge, ridges)


@inlined
def is_sheltered(mesh: CollisionMesh, outer: int, inner: int, a: int, b: int) -> bool:
    """For an edge of body `a`, and one of the closed body `b` that it belongs outside."""
    outward = row(mesh.normals, max(mesh.edge_facets[inner, 0], 0))
    first, second = vector_at(mesh.ridges, outer, 0), vector_at(mesh.ridges, inner, 0)
    across_outer = _CREASING * (mesh.traits[a, MARGIN] > 0) - dot(first, outward)
    across_inner = _CREASING * (mesh.traits[b, MARGIN] > 0) + dot(second, outward)
    cut = min(
        across_outer * mesh.ridges[inner, _LENGTH], across_inner * mesh.ridges[outer, _LENGTH]
    )
    is_blunt = max(dot(first, first), dot(second, second)) < _KEEN * _KEEN
    return bool(is_blunt & (cut < 4 * _DEEPEST * mesh.rules.distance[a, b]))
