"""Mends a copy of a surface. Its vertices keep their numbers; one that is welded goes unused."""

from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry.components import components
from pliant.geometry.measures import area_vectors
from pliant.geometry.orienting import oriented
from pliant.geometry.topology import borders, distinct, first_twins, sides

CRACK = 1e-6  # Of the mesh's size: a gap of up to this is always welded, and none over 7 times it.
_MIXERS = np.array([0x9E3779B97F4A7C15, 0xC2B2AE3D27D4EB4F, 0x165667B19E3779F9], np.uint64)
_MOST_ROUNDS = 64
_MOSTLY_DOUBLED = 0.53  # The share of distinct faces. Where every one is doubled, it is a half.


class Repairs(NamedTuple):
    """Counts. Vertices at exactly one position, as along a UV seam, are joined and not counted."""

    welded: int = 0  # Vertices.
    doubled: int = 0  # The rest are triangles.
    collapsed: int = 0
    turned: int = 0


class Cleaned(NamedTuple):
    triangles: Array
    sources: Array  # The given triangle that each lies in.
    repairs: Repairs


def _may_repeat(rows: Array) -> bool:
    """A quick look by hashes, for rows of 64 bits an entry. Most meshes then need no more."""
    bits = np.ascontiguousarray(rows).view(np.uint64)
    return not np.diff(np.sort((bits ^ (bits >> np.uint64(29))) @ _MIXERS)).all()


def tidied(vertices: Array, triangles: Array) -> Cleaned:
    """With coincident vertices joined, and no triangle doubled or short of a corner."""
    joined = first_twins(vertices)[triangles] if _may_repeat(vertices + 0.0) else triangles
    whole = kept = np.flatnonzero((joined != np.roll(joined, 1, axis=1)).all(axis=1))
    if _may_repeat(np.sort(joined[whole], axis=1).astype(np.int64)):
        kept = whole[np.sort(distinct(joined[whole])[0])]
    repairs = Repairs(doubled=len(whole) - len(kept), collapsed=len(joined) - len(whole))
    return Cleaned(joined[kept], kept, repairs)


def one_sided(vertices: Array, triangles: Array) -> Array:
    """Less the second copy of each face, in parts that are two-sided and so would enclose nothing.

    A wall between two solids is doubled too, but its two sides must go on cancelling.
    """
    joined, kept, repairs = tidied(vertices, triangles)
    if not repairs.doubled:
        return triangles
    part = components(joined, len(vertices))[first_twins(vertices)[triangles[:, 0]]]
    is_first = np.isin(arange(len(triangles)), kept)
    is_two_sided = np.bincount(part, is_first) < _MOSTLY_DOUBLED * np.bincount(part)
    return triangles[is_first | ~is_two_sided[part]]


def arealess(vertices: Array, triangles: Array) -> Array:
    """By triangle, whether its corners are in a line."""
    areas = np.linalg.norm(area_vectors(vertices, triangles), axis=1)
    return areas <= 1e-8 * np.ptp(vertices[triangles], axis=1).max(axis=1) ** 2


def cleaned(vertices: Array, triangles: Array) -> Cleaned:
    """Tidied, with cracks welded, triangles of no area flipped away, and each sheet wound alike."""
    tidy = tidied(vertices, triangles)
    onto = across_cracks(vertices, tidy.triangles)
    if welded := int((onto != arange(len(onto))).sum()):
        tidy = tidied(vertices, onto[first_twins(vertices)][triangles])
    faces = oriented(vertices, tidy.triangles).astype(np.int64)
    turned, sources = int((faces != tidy.triangles).any(axis=1).sum()), tidy.sources
    collapsed = tidy.repairs.collapsed + _flip_arealess(vertices, faces, sources)
    return Cleaned(faces, sources, Repairs(welded, tidy.repairs.doubled, collapsed, turned))


def across_cracks(vertices: Array, triangles: Array, crack: float = CRACK) -> Array:
    """For each vertex, the one that stands for it. Only those on open edges are welded."""
    onto = arange(len(vertices))
    if len(rim := np.unique(borders(triangles))):
        cells = (vertices[rim] - vertices[rim[0]]) / (4 * crack * np.ptp(vertices, axis=0).max())
        # Two points within a quarter of a cell share one in at least one of these four grids.
        links = np.stack([first_twins(np.floor(cells + shift / 4)) for shift in range(4)], axis=1)
        group = components(np.column_stack([arange(len(rim)), links]), len(rim))
        onto[rim] = rim[np.unique(group, return_index=True)[1][group]]
    return onto


def _flip_arealess(vertices: Array, faces: Array, sources: Array) -> int:
    """Dropping such a triangle would open the surface. Flipping its long side changes no shape."""
    flips = 0
    for _ in range(_MOST_ROUNDS):
        if not len(flat := np.flatnonzero(is_flat := arealess(vertices, faces))):
            break
        edges = sides(faces)
        _, group, sizes = distinct(edges)
        spans = np.diff(vertices[edges.reshape(-1, 3, 2)[flat]], axis=2)[:, :, 0]
        own = 3 * flat + np.linalg.norm(spans, axis=2).argmax(axis=1)
        own = own[sizes[group[own]] == 2]
        other = np.bincount(group, arange(len(edges))).astype(np.int64)[group[own]] - own
        once = np.unique(other // 3, return_index=True)[1]
        once = once[~is_flat[other[once] // 3]]
        if not len(once):
            break
        own, other = own[once], other[once]
        (a, b), middle = edges[own].T, faces[own // 3, (own + 2) % 3]
        far = faces[other // 3, (other + 2) % 3]
        faces[own // 3] = np.column_stack([middle, a, far])
        faces[other // 3] = np.column_stack([b, middle, far])
        sources[own // 3], flips = sources[other // 3], flips + len(own)
    return flips
