"""Cuts polygons, strips and fans into triangles, adding no vertex."""

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry.ears import clip_ears
from pliant.scene.mesh import Mesh

NO_UVS = np.zeros((0, 2))


def polygon_mesh(vertices: Array, corners: Array, sizes: Array, uvs: Array = NO_UVS) -> Mesh:
    """`corners` and `uvs` go through each polygon in turn, and `sizes` says how many each has."""
    starts = np.cumsum(sizes) - sizes
    firsts = np.cumsum(sizes - 2) - (sizes - 2)
    apex = np.repeat(starts, sizes - 2)
    turn = arange(len(apex)) - np.repeat(firsts, sizes - 2)
    places = np.stack([apex, apex + turn + 1, apex + turn + 2], axis=1)
    fans = Mesh(vertices, corners[places], uvs=uvs[places] if len(uvs) else ())
    if (sizes == 3).all():
        return fans

    # A fan suits any polygon whose fan triangles all face the same way.
    a, b, c = fans.vertices[fans.triangles.T]
    normals = np.cross(b - a, c - a)
    facing = np.add.reduceat(normals, firsts)
    backward = np.einsum("ij,ij->i", normals, np.repeat(facing, sizes - 2, axis=0)) < 0
    for polygon in np.flatnonzero(np.logical_or.reduceat(backward, firsts)):
        loop = corners[starts[polygon] :][: sizes[polygon]]
        ears = clip_ears(fans.vertices[loop], facing[polygon])
        places[firsts[polygon] :][: len(ears)] = starts[polygon] + ears
    return Mesh(vertices, corners[places], uvs=uvs[places] if len(uvs) else ())


def uvs_at(uvs: Array, indices: Array) -> Array:
    """NaN stands for a UV that is not finite, or not there."""
    padded = np.vstack([uvs, [np.nan, np.nan]])
    padded[~np.isfinite(padded).all(axis=1)] = np.nan
    return padded[np.where((indices >= 0) & (indices < len(uvs)), indices, -1)]


def strip_triangles(corners: Array) -> Array:
    """Every second one is turned, so that all face the same way. A -1 starts another strip."""
    places = arange(len(corners))
    starts = np.maximum.accumulate(np.where(corners == -1, places + 1, 0))
    triangles = np.column_stack([corners[:-2], corners[1:-1], corners[2:]])
    odd = (places - starts)[:-2] % 2 == 1
    triangles[odd] = triangles[odd, ::-1]
    return triangles[(triangles != -1).all(axis=1)]


def fan_triangles(corners: Array) -> Array:
    return np.column_stack([corners[:1].repeat(len(corners[2:])), corners[1:-1], corners[2:]])


def strip_edges(corners: Array) -> Array:
    return np.column_stack([corners[:-1], corners[1:]])
