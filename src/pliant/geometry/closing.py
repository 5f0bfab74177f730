"""Makes closed, outward shells of any triangles. It uses NumPy alone, so nothing is compiled.

The surface is cut wherever it is not a two-sided sheet, and then every rim is capped.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry.ears import clip_ears
from pliant.geometry.measures import area_vectors, vertex_normals
from pliant.geometry.topology import distinct, first_twins, sides, uncollapsed

_CRACK = 4e-6  # Of the mesh's size: open edges nearer than about this are welded.
_FLAT = 1e-5  # A shell's volume over its area to the power of 1.5. A cube has 0.07.
_PLATE = 0.001  # The thickness that a flat shell is given, over the root of its area.
_NUDGE = 1e-5  # Of the largest coordinate: well above what rounding to float32 moves.
_MOST_EARS = 1000  # Cutting a hole with more corners would take seconds.


class Mended(NamedTuple):
    shells: int = 0  # That were open, and
    holes: int = 0  # the holes in them.
    plates: int = 0  # Flat shells that were given a thickness.
    doubled: int = 0  # The rest are triangles.
    turned: int = 0


def closed(vertices: Array, triangles: Array) -> tuple[Array, Array, Mended]:
    """Shells may still touch each other; `united` parts them. Faces of no area give nothing."""
    faces = uncollapsed(first_twins(vertices)[triangles])
    if len(faces):
        faces = uncollapsed(_across_cracks(vertices, faces)[faces])
    if not len(faces):
        return vertices[:0], faces, Mended()
    single = faces[np.sort(distinct(faces)[0])]
    wound, sheets = _wound_alike(vertices, single)
    points, cut = _cut(vertices, wound, sheets)
    points, caps, holes = _caps(points, cut)

    whole = np.concatenate([cut, caps])
    _, shell = np.unique(_labels(sides(whole), len(points))[whole[:, 0]], return_inverse=True)
    normals = area_vectors(points, whole)
    areas = np.bincount(shell, np.linalg.norm(normals, axis=1))
    anchors = points[whole[np.unique(shell, return_index=True)[1], 0]]
    volumes = np.bincount(shell, ((points[whole[:, 0]] - anchors[shell]) * normals).sum(axis=1)) / 3
    is_real = areas > (_CRACK * np.ptp(points, axis=0).max()) ** 2
    is_solid = is_real & (abs(volumes) > _FLAT * areas**1.5)
    is_flat = is_real & ~is_solid

    outward = np.where(volumes[shell, None] < 0, whole[:, ::-1], whole)
    given, capped = shell[: len(cut)], shell[len(cut) :]
    # A flat shell with no rim has a back as well as a front. Its largest face says which is which.
    largest = np.lexsort((-np.linalg.norm(normals, axis=1), shell))
    fronts = normals[largest[np.unique(shell[largest], return_index=True)[1]]]
    is_front = (normals * fronts[shell]).sum(axis=1)[: len(cut)] > 0
    flat = is_flat[given] & (is_front | np.isin(given, capped))
    plates = _plates(points, cut[flat], _PLATE * np.sqrt(areas[given][flat]))
    mended = Mended(
        shells=int(is_solid[np.unique(capped)].sum()),
        holes=len(np.unique(holes[is_solid[capped]])),
        plates=int(is_flat.sum()),
        doubled=len(faces) - len(single),
        turned=int((wound != single).any(axis=1).sum()),
    )
    return *_joined([(points, outward[is_solid[shell]]), plates]), mended


def united(parts: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Closed shells as one mesh in which no two vertices coincide, even as float32.

    A rigid body joins such vertices, which would leave four faces on an edge.
    """
    vertices, triangles = _joined(parts)
    step = _NUDGE * abs(vertices).max()
    # The noise parts twins that have one normal, as where a shape is listed twice.
    noise = np.random.default_rng(0).uniform(-0.5, 0.5, vertices.shape)
    inward = step * (noise - vertex_normals(vertices, triangles))
    for _ in range(8):
        twins = first_twins(vertices.astype(np.float32).astype(np.float64))
        if not (later := twins != arange(len(twins))).any():
            break
        vertices[later] += inward[later]
    return vertices, triangles


def _joined(parts: Sequence[tuple[Array, Array]]) -> tuple[Array, Array]:
    """Less the vertices that no triangle uses."""
    starts = np.cumsum([0, *(len(vertices) for vertices, _ in parts)], dtype=np.int64)
    faces = np.concatenate([start + part[1] for start, part in zip(starts, parts, strict=False)])
    used, triangles = np.unique(faces, return_inverse=True)
    return np.concatenate([vertices for vertices, _ in parts])[used], triangles.reshape(-1, 3)


def _labels(pairs: Array, count: int) -> Array:
    """For each of `count` points, the lowest one that `pairs` connect it to."""
    labels = arange(count)
    while len(pairs := pairs[labels[pairs[:, 0]] != labels[pairs[:, 1]]]):
        np.minimum.at(labels, labels[pairs].max(axis=1), labels[pairs].min(axis=1))
        while (labels != labels[labels]).any():
            labels = labels[labels]
    return labels


def _couples(rows: Array) -> tuple[Array, Array]:
    """The two places of each row that occurs exactly twice, whatever the order within it."""
    firsts, group, sizes = distinct(rows)
    sums = np.bincount(group, arange(len(rows))).astype(np.int64)
    return firsts[sizes == 2], (sums - firsts)[sizes == 2]


def _rim(faces: Array) -> Array:
    """The places in `sides(faces)` of the edges that have one face."""
    firsts, _, sizes = distinct(sides(faces))
    return firsts[sizes == 1]


def _across_cracks(vertices: Array, faces: Array) -> Array:
    """For each vertex, the one that stands for it."""
    if not len(rim := np.unique(sides(faces)[_rim(faces)])):
        return arange(len(vertices))
    cells = (vertices[rim] - vertices[rim[0]]) / (_CRACK * np.ptp(vertices, axis=0).max())
    twins = np.concatenate([rim[first_twins(np.floor(cells + shift / 4))] for shift in range(4)])
    return _labels(np.column_stack([np.tile(rim, 4), twins]), len(vertices))


def _wound_alike(vertices: Array, faces: Array) -> tuple[Array, Array]:
    """The faces, with each sheet wound as most of its area is, and each face's sheet."""
    edges = sides(faces)
    a, b = _couples(edges)
    # Face t stands as 2t and, turned over, as 2t + 1.
    links = np.column_stack([2 * (a // 3), 2 * (b // 3) + (edges[a, 0] == edges[b, 0])])
    kept, turned = _labels(np.concatenate([links, links ^ 1]), 2 * len(faces)).reshape(-1, 2).T
    areas = np.linalg.norm(area_vectors(vertices, faces), axis=1)
    votes = np.bincount(kept, areas, 2 * len(faces))
    turn = np.where(votes[turned] == votes[kept], turned < kept, votes[turned] > votes[kept])
    return np.where(turn[:, None], faces[:, ::-1], faces), np.minimum(kept, turned)


def _cut(vertices: Array, faces: Array, sheets: Array) -> tuple[Array, Array]:
    """Gives each fan of faces its own vertex, so that no edge has more than two faces."""
    edges = sides(faces)
    a, b = _couples(np.column_stack([edges, len(vertices) + np.repeat(sheets, 3)]))
    a, b = (side[edges[a, 0] != edges[b, 0]] for side in (a, b))
    ahead = np.roll(arange(faces.size).reshape(-1, 3), -1, axis=1).ravel()
    links = np.column_stack([np.concatenate([a, b]), ahead[np.concatenate([b, a])]])
    corners, cut = np.unique(_labels(links, faces.size), return_inverse=True)
    return vertices[faces.ravel()[corners]], cut.reshape(-1, 3)


def _caps(points: Array, faces: Array) -> tuple[Array, Array, Array]:
    """The points with one more in each hole, the faces that fill the holes, and each one's hole."""
    rim = sides(faces)[_rim(faces)][:, ::-1]
    _, hole = np.unique(_labels(rim, len(points))[rim[:, 0]], return_inverse=True)
    fans, sizes = np.column_stack([rim, len(points) + hole]), np.bincount(hole)
    points = np.concatenate([points, _sums(hole, points[rim[:, 0]]) / sizes[:, None]])

    # A fan from the middle would reach outside a hole that is shaped like an L or a C.
    normals = area_vectors(points, fans)
    facing = _sums(hole, normals)
    is_backward = (normals * facing[hole]).sum(axis=1) < -1e-6 * (facing**2).sum(axis=1)[hole]
    is_fan, caps, holes = np.ones(len(sizes), bool), [], []
    if len(hollow := np.unique(hole[is_backward & (sizes[hole] <= _MOST_EARS)])):
        following = dict(rim.tolist())
        taken = set(map(tuple, sides(faces[np.isin(faces, rim).any(axis=1)]).tolist()))
        starts = rim[np.unique(hole, return_index=True)[1], 0]
        for each in hollow:
            loop = [starts[each]]
            while len(loop) < sizes[each]:
                loop.append(following[loop[-1]])
            ears = np.array(loop, np.int64)[clip_ears(points[loop], facing[each])]
            if taken.isdisjoint(map(tuple, sides(ears).tolist())):
                is_fan[each] = False
                caps.append(ears)
                holes.append(np.full(len(ears), each, np.int64))
    kept = is_fan[hole]
    return points, np.concatenate([fans[kept], *caps]), np.concatenate([hole[kept], *holes])


def _sums(groups: Array, rows: Array) -> Array:
    return np.column_stack([np.bincount(groups, column) for column in rows.T])


def _plates(points: Array, faces: Array, thickness: Array) -> tuple[Array, Array]:
    """A front, a back and a wall along the rim. `thickness` is by face."""
    if not len(faces):
        return points, faces
    points, faces = _cut(points, faces, np.zeros(len(faces), np.int64))
    half = np.zeros((len(points), 1))
    half[faces, 0] = thickness[:, None] / 2
    lift, back = half * vertex_normals(points, faces), len(points)
    a, b = sides(faces)[_rim(faces)].T
    wall = np.column_stack([b, a, a + back, b, a + back, b + back]).reshape(-1, 3)
    vertices = np.concatenate([points + lift, points - lift])
    return vertices, np.concatenate([faces, faces[:, ::-1] + back, wall])
