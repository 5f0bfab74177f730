"""Generalised winding numbers (Jacobson et al. 2013), which say what an open mesh encloses.

Capping a mesh's holes closes it, and a closed surface's winding number is a count of ray
crossings. The mesh's own number is that count less the winding number of the caps, so only the
caps, of which a closed mesh has none, need solid angles. Far caps are taken as dipoles (Barill
et al. 2018).
"""

import math
from functools import partial
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.compute.jit import helper
from pliant.geometry.bvh import Hierarchy, build_hierarchy, by_node
from pliant.geometry.components import components
from pliant.geometry.topology import first_twins, sides
from pliant.geometry.vectors import Vector, cross, dot, norm, row, subtract

_FAR = 2.5  # In radii of a group of triangles: beyond this it counts as a dipole.


class WindingTree(NamedTuple):
    hierarchy: Hierarchy
    corners: Array  # (3 * triangles, 3), in the hierarchy's order.
    centre: Array  # The rest are by node.
    dipole: Array
    radius: Array


def _unmatched(edges: Array, count: int) -> Array:
    """The directed edges that are left once opposite pairs cancel."""
    low, high = edges.min(axis=1), edges.max(axis=1)
    keys, which = np.unique(low * count + high, return_inverse=True)
    net = np.bincount(which, np.sign(edges[:, 1] - edges[:, 0])).astype(np.int64)
    left = np.repeat(np.stack(np.divmod(keys, count), axis=1), abs(net), axis=0)
    return np.where(np.repeat(net, abs(net))[:, None] > 0, left, left[:, ::-1])


def hole_caps(vertices: Array, triangles: Array) -> Array:
    """Triangles, shape (n, 3, 3), that close the mesh: a fan over each connected boundary."""
    edges = _unmatched(sides(triangles).astype(np.int64), len(vertices))
    if len(edges):  # Seams between vertices at one position are no holes.
        vertices = vertices[edges.ravel()]
        edges = _unmatched(first_twins(vertices).reshape(-1, 2), len(vertices))
    if not len(edges):
        return np.zeros((0, 3, 3))
    hole = components(edges, len(vertices))[edges[:, 0]]
    start, end = vertices[edges[:, 0]], vertices[edges[:, 1]]
    sums = np.stack([np.bincount(hole, axis) for axis in start.T], axis=1)
    return np.stack([end, start, sums[hole] / np.bincount(hole)[hole, None]], axis=1)


def winding_tree(corners: Array) -> WindingTree:
    """From triangles of shape (n, 3, 3)."""
    hierarchy = build_hierarchy(corners.mean(axis=1), 4)
    corners = corners[hierarchy.order]
    over = partial(by_node, hierarchy)
    vectors = 0.5 * np.cross(corners[:, 1] - corners[:, 0], corners[:, 2] - corners[:, 0])
    areas = np.linalg.norm(vectors, axis=1, keepdims=True) + 1e-30
    centre = over(np.add, areas * corners.mean(axis=1)) / over(np.add, areas)
    low, high = over(np.minimum, corners.min(axis=1)), over(np.maximum, corners.max(axis=1))
    radius = np.linalg.norm(np.maximum(high - centre, centre - low), axis=1)
    return WindingTree(hierarchy, corners.reshape(-1, 3), centre, over(np.add, vectors), radius)


@helper
def _solid_angle(a: Vector, b: Vector, c: Vector) -> float:
    """Of a triangle seen from the origin (Van Oosterom and Strackee 1983)."""
    la, lb, lc = norm(a), norm(b), norm(c)
    below = la * lb * lc + dot(a, b) * lc + dot(b, c) * la + dot(c, a) * lb
    return 2 * math.atan2(dot(a, cross(b, c)), below)


@helper
def winding_number(tree: WindingTree, point: Vector) -> float:
    hierarchy, angle, node = tree.hierarchy, 0.0, 0
    while node < len(hierarchy.skip):
        offset = subtract(row(tree.centre, node), point)
        distance = norm(offset)
        if distance > _FAR * tree.radius[node]:
            angle += dot(offset, row(tree.dipole, node)) / (distance * distance * distance)
            node = hierarchy.skip[node]
            continue
        if hierarchy.skip[node] == node + 1:
            for i in range(3 * hierarchy.first[node], 3 * hierarchy.last[node], 3):
                a, b, c = row(tree.corners, i), row(tree.corners, i + 1), row(tree.corners, i + 2)
                angle += _solid_angle(subtract(a, point), subtract(b, point), subtract(c, point))
        node += 1
    return angle / (4 * math.pi)
