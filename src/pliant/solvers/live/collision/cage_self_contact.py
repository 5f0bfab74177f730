"""How the features of one solid touch each other: which can, and from which side.

Those that face each other, as the sides of two fingers do, belong outside each other. Those with
material between them must not meet from within either, or a weight would crush one side of the body
through the other. Elasticity alone does not see to that, as it resists with a finite stress.
"""

from pliant.compute.jit import helper, inlined
from pliant.contact.candidates import Corners
from pliant.geometry.vectors import Vector, add, cross, dot, norm, row, subtract
from pliant.solvers.live.collision.collision_mesh import SPACING, CollisionMesh

_FACING, _BACKING = 0.1, 0.3  # Cosines between a normal and the way to the other feature.
_NEIGHBOURS = 2.0  # In lengths of an edge: how near two features are that a fold brings together.


@inlined
def _is_broad(mesh: CollisionMesh, f: int, cell: float) -> bool:
    x, facets = mesh.surface.start, mesh.surface.facets
    p, q, r = row(x, facets[f, 0]), row(x, facets[f, 1]), row(x, facets[f, 2])
    longest = max(norm(subtract(q, p)), norm(subtract(r, q)), norm(subtract(p, r)))
    return norm(cross(subtract(q, p), subtract(r, p))) > cell * longest


@helper
def are_held_apart(mesh: CollisionMesh, body: int, f: int, g: int) -> bool:
    """Whether two facets share a node, and neither is wide enough to reach beyond its cells."""
    facets, nodes, shared = mesh.surface.facets, mesh.embedding, False
    for own in range(12):
        node = nodes[facets[f, own // 4], own % 4]
        for other in range(12):
            shared |= node == nodes[facets[g, other // 4], other % 4]
        if shared:
            break
    cell = mesh.traits[body, SPACING]
    return shared and not (_is_broad(mesh, f, cell) or _is_broad(mesh, g, cell))


@inlined
def _cosines(
    mesh: CollisionMesh, edges: bool, corners: Corners, way: Vector
) -> tuple[float, float]:
    """Of each feature's normal with the way to the other.

    `way` leads from the second feature to the first as they were modelled, and has unit length.
    """
    surface, (p, q, r, s), x = mesh.surface, corners, mesh.surface.start
    first = row(surface.axis, p)
    second = cross(subtract(row(x, r), row(x, q)), subtract(row(x, s), row(x, q)))
    if edges:
        first = add(first, row(surface.axis, q))
        second = add(row(surface.axis, r), row(surface.axis, s))
    return -dot(way, first) / (norm(first) + 1e-300), dot(way, second) / (norm(second) + 1e-300)


@helper
def across_gap(mesh: CollisionMesh, edges: bool, corners: Corners, way: Vector) -> bool:
    """Whether they face each other and share no node."""
    body, (first, second) = mesh.surface.body[corners[0]], _cosines(mesh, edges, corners, way)
    if not mesh.sided[body, body] or first < 0 or second <= _FACING:
        return False
    split, shared = 2 if edges else 1, False
    for own in range(4 * split):
        for other in range(4 * split, 16):
            node = mesh.embedding[corners[own // 4], own % 4]
            shared |= node == mesh.embedding[corners[other // 4], other % 4]
    return not shared


@helper
def may_meet_within(
    mesh: CollisionMesh, edges: bool, corners: Corners, way: Vector, modelled: float
) -> bool:
    """Whether they were modelled back to back, or so near that a fold can take them either way."""
    x, (first, second) = mesh.surface.start, _cosines(mesh, edges, corners, way)
    reach = _NEIGHBOURS * norm(subtract(row(x, corners[2]), row(x, corners[3])))
    is_facing = first >= 0 and second > _FACING
    return max(first, second) < -_BACKING or (modelled < reach and not is_facing)
