"""A tree whose leaves hold their vertices, edges and facets in bundles, one to a vector lane.

Bundles are in float32. Every point is thickened by more than rounding can move it, so a search
may find a pair too many but never one too few.
"""

from typing import Any, NamedTuple

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic

from pliant.arrays import Array, Int32
from pliant.compute.crew import Chunk, shared
from pliant.compute.elements import element
from pliant.compute.host import FLOAT32_LANES as LANES
from pliant.compute.jit import inlined, kernel
from pliant.compute.ports import Columns, Rows, aligned_zeros
from pliant.contact.broad_phase.swept_aabb import WIDTH, join
from pliant.contact.collision_mesh import Surface
from pliant.geometry.bvh import Hierarchy, build_hierarchy, by_node
from pliant.geometry.vectors import Vector, subtract

VERTICES, EDGES, FACETS = range(3)
LEAF_SIZE = 16
_NODES = 128  # In a chunk.
_ROUNDING = 2e-6  # Of a point's distance from the origin of the search.


class Bundles(NamedTuple):
    hierarchy: Hierarchy
    body: Array  # By node: the one body that it holds, or -1.
    node_boxes: Array
    starts: Array  # By node and kind of feature: its first bundle. The next entry ends them.
    used: Array  # By bundle: a bit for each lane that holds a feature.
    features: Int32  # By bundle and lane.
    corners: Int32  # By bundle, corner and lane. A feature with fewer than three repeats one.
    boxes: Array  # By bundle, entry of a box, and lane.


def build_bundles(surface: Surface, vertices: Array) -> Bundles:
    facets = surface.facets
    hierarchy = build_hierarchy(vertices[facets.T].sum(axis=0), LEAF_SIZE)
    bodies, nodes = surface.body[facets[hierarchy.order, 0]], len(hierarchy.skip)
    least, most = by_node(hierarchy, np.minimum, bodies), by_node(hierarchy, np.maximum, bodies)
    room = (len(vertices) + len(surface.edges) + len(facets)) // LANES + 3 * (nodes + 1) // 2
    starts, used = np.zeros(3 * nodes + 1, np.int64), np.zeros(room, np.int64)
    features, corners = np.empty((room, LANES), np.int32), aligned_zeros((room, 3, LANES), np.int32)
    _fill(hierarchy, surface, starts, used, features, corners)
    body, boxes = np.where(least == most, least, -1), (starts[-1], WIDTH, LANES)
    return Bundles(
        hierarchy,
        body,
        np.empty((nodes, WIDTH)),
        starts,
        used,
        features,
        corners,
        aligned_zeros(boxes, np.float32),
    )


@kernel
def _fill(
    hierarchy: Hierarchy,
    surface: Surface,
    starts: Array,
    used: Array,
    features: Int32,
    corners: Int32,
) -> None:
    for entry in range(len(starts) - 1):
        node, kind = divmod(entry, 3)
        place = starts[entry] * LANES
        last = hierarchy.last[node] if hierarchy.skip[node] == node + 1 else 0
        for slot in range(hierarchy.first[node], last):
            f = hierarchy.order[slot]
            for side in range(1 if kind == FACETS else 3):
                if kind == FACETS:
                    own, a, b, c = (
                        f,
                        surface.facets[f, 0],
                        surface.facets[f, 1],
                        surface.facets[f, 2],
                    )
                elif kind == VERTICES:
                    own = a = b = c = surface.own_vertices[f, side]
                else:
                    own = surface.own_edges[f, side]
                    a, b = surface.edges[max(own, 0), 0], surface.edges[max(own, 0), 1]
                    c = b
                if own >= 0:
                    bundle, lane = divmod(place, LANES)
                    used[bundle] |= 1 << lane
                    features[bundle, lane], corners[bundle, 0, lane] = own, a
                    corners[bundle, 1, lane], corners[bundle, 2, lane] = b, c
                    place += 1
        starts[entry + 1] = -(-place // LANES)


@inlined
def thicken(place: Vector, origin: Vector, radius: float, points: Array, v: int) -> None:
    """Writes a float32 row of a place and a radius."""
    x, y, z = subtract(place, origin)
    points[v, 0], points[v, 1], points[v, 2] = x, y, z
    points[v, 3] = radius + _ROUNDING * (radius + abs(x) + abs(y) + abs(z))


@element(LANES)
def _fit_features(start: Rows, end: Rows, corners: Columns, boxes: Columns) -> None:
    for first, points in ((0, start), (3, end)):
        a, b, c = (points.get(corner) for corner in corners[:3])
        for axis in range(3):
            low = np.minimum(np.minimum(a[axis] - a[3], b[axis] - b[3]), c[axis] - c[3])
            high = np.maximum(np.maximum(a[axis] + a[3], b[axis] + b[3]), c[axis] + c[3])
            boxes[first + axis], boxes[6 + first + axis] = low, high


@shared
def _fit_leaves(
    chunk: Chunk, bundles: Bundles, start: Array, end: Array, moved: Array, dirty: Array
) -> None:
    boxes, nodes, starts = bundles.boxes, bundles.node_boxes, bundles.starts
    _fit_features(
        starts[3 * chunk.first], starts[3 * chunk.last], (start, end, bundles.corners, boxes)
    )
    for node in range(chunk.first, chunk.last):
        if bundles.hierarchy.skip[node] > node + 1:
            continue
        first, is_dirty = starts[3 * node + FACETS], False
        for k in range(WIDTH):
            nodes[node, k] = boxes[first, k, 0]
        for slot in range(bundles.hierarchy.last[node] - bundles.hierarchy.first[node]):
            bundle, lane = np.uint64(first + slot // LANES), np.uint64(slot % LANES)
            for k in range(WIDTH // 2):
                nodes[node, k] = min(nodes[node, k], boxes[bundle, k, lane])
                nodes[node, 6 + k] = max(nodes[node, 6 + k], boxes[bundle, 6 + k, lane])
            for k in range(3):
                is_dirty |= moved[np.uint64(bundles.corners[bundle, k, lane])]
        dirty[node] = is_dirty


@kernel
def fit(crew: Array, bundles: Bundles, points: Array, moved: Array, dirty: Array) -> None:
    """To a motion between two sets of `thicken`'s points.

    It marks as dirty each leaf that holds a moved vertex, and each branch with only such leaves.
    """
    nodes, skip = bundles.node_boxes, bundles.hierarchy.skip
    _fit_leaves(crew, len(skip), _NODES, (bundles, points[0], points[1], moved, dirty))
    for node in range(len(skip) - 1, -1, -1):
        if skip[node] > node + 1:
            join(nodes, node, nodes, node + 1, nodes, skip[node + 1])
            dirty[node] = dirty[node + 1] & dirty[skip[node + 1]]


def _fields(context: Any, builder: Any, kind: Any, array: Any, bundle: Any, count: int) -> Any:
    """A bundle's vectors."""
    data = context.make_array(kind)(context, builder, array).data
    vectors = builder.bitcast(data, ir.VectorType(data.type.pointee, LANES).as_pointer())
    first = builder.gep(vectors, [builder.mul(bundle, bundle.type(count))])
    return [builder.load(builder.gep(first, [bundle.type(k)]), align=4) for k in range(count)]


def _spread(builder: Any, value: Any) -> Any:
    i32, vector = ir.IntType(32), ir.VectorType(value.type, LANES)
    one = builder.insert_element(vector(None), value, i32(0))
    return builder.shuffle_vector(one, one, ir.VectorType(i32, LANES)(None))


def _bits(builder: Any, flags: Any) -> Any:
    return builder.zext(builder.bitcast(flags, ir.IntType(LANES)), ir.IntType(64))


@intrinsic
def lanes_parted(_typing: Any, boxes: Any, bundle: Any, others: Any, first: Any, step: Any) -> Any:
    """A bit for each lane that stays apart from one box, whose entries lie `step` apart."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        own = _fields(context, builder, boxes, args[0], args[1], WIDTH)
        data, other = context.make_array(others)(context, builder, args[2]).data, []
        for k in range(WIDTH):
            offset = builder.add(args[3], builder.mul(args[4], args[4].type(k)))
            entry = builder.load(builder.gep(data, [offset]))
            other.append(_spread(builder, context.cast(builder, entry, others.dtype, boxes.dtype)))
        parted = ir.VectorType(ir.IntType(1), LANES)(None)
        for lows, highs in ((own, other), (other, own)):
            for axis in range(3):
                beyond = (
                    builder.fcmp_ordered(">", lows[k], highs[6 + k]) for k in (axis, axis + 3)
                )
                parted = builder.or_(parted, builder.and_(*beyond))
        return _bits(builder, parted)

    return numba.int64(boxes, numba.int64, others, numba.int64, numba.int64), generate


@intrinsic
def lanes_with(_typing: Any, corners: Any, bundle: Any, vertex: Any) -> Any:
    """A bit for each lane that has this vertex as a corner."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        a, b, c = (
            builder.icmp_signed("==", own, _spread(builder, args[2]))
            for own in _fields(context, builder, corners, args[0], args[1], 3)
        )
        return _bits(builder, builder.or_(builder.or_(a, b), c))

    return numba.int64(corners, numba.int64, numba.int32), generate


@intrinsic
def first_lane(_typing: Any, bits: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return builder.cttz(args[0], ir.IntType(1)(0))

    return numba.int64(numba.int64), generate
