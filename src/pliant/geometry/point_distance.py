"""The way from a point to the nearest point of a segment or a triangle."""

from pliant.compute.jit import helper
from pliant.geometry.vectors import Vector, cross, dot, scale, subtract


@helper
def to_segment(point: Vector, a: Vector, b: Vector) -> Vector:
    offset, edge = subtract(point, a), subtract(b, a)
    along = min(max(dot(offset, edge) / (dot(edge, edge) + 1e-300), 0.0), 1.0)
    return subtract(scale(along, edge), offset)


@helper
def to_triangle(point: Vector, a: Vector, b: Vector, c: Vector) -> Vector:
    offset, first, second = subtract(point, a), subtract(b, a), subtract(c, a)
    normal = cross(first, second)
    square = dot(normal, normal)
    u, v = dot(cross(offset, second), normal), dot(cross(first, offset), normal)
    if u >= 0 and v >= 0 and u + v < square:
        return scale(-dot(offset, normal) / square, normal)
    way = to_segment(point, a, b)
    for other in (to_segment(point, b, c), to_segment(point, c, a)):
        if dot(other, other) < dot(way, way):
            way = other
    return way
