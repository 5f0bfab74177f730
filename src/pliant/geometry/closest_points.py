"""The closest points of a vertex and a triangle, or of two edges.

A pair is four points. Its weights give the vector from the second feature to the first: those of
the first feature sum to 1, and those of the second to -1.
"""

from typing import TypeAlias

from pliant.compute.jit import helper
from pliant.geometry.vectors import Vector, add, cross, dot, scale, subtract

Points: TypeAlias = tuple[Vector, Vector, Vector, Vector]
Weights: TypeAlias = tuple[float, float, float, float]


@helper
def combine(weights: Weights, p: Points) -> Vector:
    """The weights sum to zero, so the first point serves as the origin."""
    first = scale(weights[1], subtract(p[1], p[0]))
    return add(
        first, add(scale(weights[2], subtract(p[2], p[0])), scale(weights[3], subtract(p[3], p[0])))
    )


@helper
def _on_segment(offset: Vector, edge: Vector) -> tuple[float, float]:
    """How far along an edge it is nearest to `offset` from its start, and the squared distance."""
    t = min(max(dot(offset, edge) / (dot(edge, edge) + 1e-300), 0.0), 1.0)
    left = subtract(offset, scale(t, edge))
    return t, dot(left, left)


@helper
def vertex_triangle(p: Points) -> Weights:
    offset, first, second = subtract(p[0], p[1]), subtract(p[2], p[1]), subtract(p[3], p[1])
    normal = cross(first, second)
    square = dot(normal, normal)
    u, v = dot(cross(offset, second), normal), dot(cross(first, offset), normal)
    if u >= 0 and v >= 0 and u + v < square:
        return 1.0, (u + v) / square - 1, -u / square, -v / square
    r, to_first = _on_segment(offset, first)
    s, to_second = _on_segment(offset, second)
    t, to_third = _on_segment(subtract(p[0], p[2]), subtract(p[3], p[2]))
    if to_first <= min(to_second, to_third):
        return 1.0, r - 1, -r, 0.0
    if to_second <= to_third:
        return 1.0, s - 1, 0.0, -s
    return 1.0, 0.0, t - 1, -t


@helper
def edge_edge(p: Points) -> Weights:
    first, second, offset = subtract(p[1], p[0]), subtract(p[3], p[2]), subtract(p[2], p[0])
    normal = cross(first, second)
    square, s = dot(normal, normal), 0.5  # Any point of parallel edges will do as a start.
    if square > 1e-24 * dot(first, first) * dot(second, second):
        s = min(max(dot(cross(offset, second), normal) / square, 0.0), 1.0)
    t = _on_segment(subtract(scale(s, first), offset), second)[0]
    s = _on_segment(add(offset, scale(t, second)), first)[0]
    return 1 - s, s, t - 1, -t


@helper
def closest(edges: bool, p: Points) -> Weights:
    return edge_edge(p) if edges else vertex_triangle(p)
