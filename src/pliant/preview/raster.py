"""A depth-buffer rasteriser. Points are (column, row, depth), in pixels."""

import math

from pliant.arrays import Array, Int32
from pliant.compute.jit import kernel
from pliant.geometry.vectors import row


@kernel
def rasterise(
    points: Array, triangles: Int32, depth: Array, nearest: Int32, weights: Array
) -> None:
    """Lowers `depth` to the surface, noting each pixel's triangle and its weights there."""
    height, width = depth.shape
    for t in range(len(triangles)):
        a = row(points, triangles[t, 0])
        b = row(points, triangles[t, 1])
        c = row(points, triangles[t, 2])
        area = (b[0] - a[0]) * (c[1] - a[1]) - (b[1] - a[1]) * (c[0] - a[0])
        if not 1e-12 < abs(area) < 1e12:
            continue
        left, right = max(0, math.ceil(min(a[0], b[0], c[0]))), math.floor(max(a[0], b[0], c[0]))
        top, bottom = max(0, math.ceil(min(a[1], b[1], c[1]))), math.floor(max(a[1], b[1], c[1]))
        for y in range(top, min(height, bottom + 1)):
            for x in range(left, min(width, right + 1)):
                u = ((b[0] - x) * (c[1] - y) - (b[1] - y) * (c[0] - x)) / area
                v = ((c[0] - x) * (a[1] - y) - (c[1] - y) * (a[0] - x)) / area
                z = u * a[2] + v * b[2] + (1 - u - v) * c[2]
                if min(u, v, 1 - u - v) >= -1e-9 and z < depth[y, x]:
                    depth[y, x], nearest[y, x] = z, t
                    weights[y, x, 0], weights[y, x, 1], weights[y, x, 2] = u, v, 1 - u - v
