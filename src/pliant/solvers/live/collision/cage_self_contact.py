"""Which features of one cage can touch, though they start within a cell or so of each other."""

from pliant.compute.jit import helper
from pliant.contact.candidates import Corners
from pliant.geometry.vectors import Vector, add, cross, dot, norm, row, subtract
from pliant.solvers.live.collision.collision_mesh import CollisionMesh


@helper
def share_a_node(mesh: CollisionMesh, f: int, g: int) -> bool:
    """Whether two facets do. They could then meet only if the cells between them were crushed."""
    facets, nodes, shared = mesh.surface.facets, mesh.embedding, False
    for own in range(12):
        node = nodes[facets[f, own // 4], own % 4]
        for other in range(12):
            shared |= node == nodes[facets[g, other // 4], other % 4]
        if shared:
            break
    return shared


@helper
def across_gap(mesh: CollisionMesh, edges: bool, corners: Corners, way: Vector) -> bool:
    """Whether they face each other and share no node, as the sides of two fingers do.

    `way` leads from the second feature to the first as they were modelled, and has unit length.
    """
    surface, (p, q, r, s) = mesh.surface, corners
    body, x = surface.body[p], surface.start
    if not mesh.sided[body, body]:
        return False
    first = row(surface.axis, p)
    second = cross(subtract(row(x, r), row(x, q)), subtract(row(x, s), row(x, q)))
    if edges:
        first = add(first, row(surface.axis, q))
        second = add(row(surface.axis, r), row(surface.axis, s))
    if dot(way, first) > 0 or dot(way, second) <= 0.1 * norm(second):
        return False
    split, shared = 2 if edges else 1, False
    for own in range(4 * split):
        for other in range(4 * split, 16):
            node = mesh.embedding[corners[own // 4], own % 4]
            shared |= node == mesh.embedding[corners[other // 4], other % 4]
    return not shared
