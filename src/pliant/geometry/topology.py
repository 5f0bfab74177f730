"""How a mesh's elements join."""

import numpy as np

from pliant.arrays import Array, arange, matches

_SIDES = np.array([[0, 1], [1, 2], [2, 0]], np.int64)
_OUTWARD_FACES = np.array([[1, 2, 3], [0, 3, 2], [0, 1, 3], [0, 2, 1]], np.int64)


def sides(triangles: Array) -> Array:
    """Three directed edges for each triangle."""
    return triangles[:, _SIDES].reshape(-1, 2)


def distinct(rows: Array) -> tuple[Array, Array, Array]:
    """Groups rows that hold the same indices in any order.

    Returns each group's first row, each row's group, and each group's size.
    """
    ordered = np.sort(rows, axis=1)
    order = np.lexsort(ordered.T[::-1])
    fresh = np.diff(ordered[order], axis=0, prepend=-1).any(axis=1)
    group = np.empty(len(rows), np.int64)
    group[order] = np.cumsum(fresh) - 1
    return order[fresh], group, np.bincount(group)


def first_twins(vertices: Array) -> Array:
    """For each vertex, the first one at the same position."""
    rows = np.ascontiguousarray(vertices + 0.0)  # Adding zero makes -0.0 the same bytes as 0.0.
    _, firsts, group = np.unique(rows.view("V24").ravel(), return_index=True, return_inverse=True)
    return firsts[group]


def welded(vertices: Array, triangles: Array) -> Array:
    """The triangles with coincident vertices joined, less those that collapse."""
    return uncollapsed(first_twins(vertices)[triangles])


def uncollapsed(triangles: Array) -> Array:
    """Those with three different corners."""
    return triangles[(triangles != np.roll(triangles, 1, axis=1)).all(axis=1)]


def boundary(tets: Array) -> Array:
    """The outward faces of positively oriented tets that no other tet shares."""
    faces = tets[:, _OUTWARD_FACES].reshape(-1, 3)
    firsts, _, sizes = distinct(faces)
    return faces[np.sort(firsts[sizes == 1])]


def wings(triangles: Array) -> Array:
    """For each corner, the far corner of the one triangle across from it; or else itself."""
    return triangles.ravel().astype(np.int64)[opposites(triangles)].reshape(-1, 3)


def opposites(triangles: Array) -> Array:
    """As `wings`, but by corner, which are counted through the triangles."""
    corners = arange(triangles.size)
    _, group, sizes = distinct(sides(np.roll(triangles, -1, axis=1)))
    other = np.bincount(group, corners).astype(np.int64)[group] - corners
    return np.where(sizes[group] == 2, other, corners)


def edges_of(triangles: Array) -> Array:
    """Each once."""
    edges = sides(triangles)
    return edges[distinct(edges)[0]]


def around(triangles: Array, vertices: Array) -> tuple[Array, Array]:
    """Every pair of a place in `vertices` and a corner at that vertex."""
    order = np.argsort(triangles.ravel(), kind="stable").astype(np.int64)
    rows, places = matches(triangles.ravel()[order], vertices)
    return rows, order[places]


def borders(triangles: Array) -> Array:
    """The directed edges that only one triangle has."""
    edges = sides(triangles)
    firsts, _, sizes = distinct(edges)
    return edges[firsts[sizes == 1]]


def joints(edges: Array) -> Array:
    """Rows of a vertex and its two neighbours, for chains of edges that do not branch."""
    ends, others = edges.ravel(), edges[:, ::-1].ravel()
    order = np.argsort(ends, kind="stable")
    shared = np.flatnonzero(np.diff(ends[order]) == 0)
    return np.column_stack([ends[order[shared]], others[order[shared]], others[order[shared + 1]]])
