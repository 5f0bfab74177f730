"""The stitches that a mesh holds: its loose edges, and the borders that are sewn to other meshes.

A loose edge joins two vertices. Two that leave one vertex under one `NUMBER` join it to a point
between their far ends, each with its `SHARE`.

A border that is sewn to another mesh has a point attribute. Its X and Y are a direction that turns
along the seam, through half a circle or, on a closed loop, a whole one; its Z counts those halves.
So what Blender interpolates for a new vertex of the border is still its place along the seam.
"""

from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.geometry.topology import borders, sides

from . import meshes

NUMBER, SHARE = "pliant_stitch", "pliant_share"
BORDER = "pliant_seam_"  # How the names of the point attributes start.
_AT_A_VERTEX = 1e-3  # Of an edge.
_SAME_PLACE = 2e-6  # Of a border, whose places are rounded to 1e-6.


class Border(NamedTuple):
    vertices: Array
    places: Array  # Rising, from 0 to 1.
    is_closed: bool

    def as_attribute(self) -> Array:
        halves = 1 + self.is_closed
        angles = np.pi * halves * self.places
        return np.column_stack([np.cos(angles), np.sin(angles), np.full(len(angles), halves)])


def _copies(border: Border) -> list[Border]:
    """A Mirror or an Array repeats each place. A vertex that it merged serves every copy."""
    firsts = np.flatnonzero(np.diff(border.places, prepend=-1) > _SAME_PLACE)
    counts = np.diff(firsts, append=len(border.places))
    if len(firsts) < 2 or np.median(counts) < 2:
        return [border]
    vertices = border.vertices[np.lexsort((border.vertices, arange(len(firsts)).repeat(counts)))]
    chosen = (firsts + np.minimum(copy, counts - 1) for copy in range(counts.max()))
    return [Border(vertices[each], border.places[firsts], border.is_closed) for each in chosen]


def along(fine: Border, coarse: Border) -> Array:
    """Rows of a, b, c and t, which sew each vertex of one border to its place on the other.

    Copies of the two are sewn to each other in turn.
    """
    pairs = zip(_copies(fine), _copies(coarse), strict=False)
    rows = np.concatenate([_along(*pair) for pair in pairs])
    return rows[np.sort(np.unique(rows, axis=0, return_index=True)[1])]


def _along(fine: Border, coarse: Border) -> Array:
    vertices, places = coarse.vertices, coarse.places
    if coarse.is_closed:
        vertices = np.concatenate([vertices[-1:], vertices, vertices[:1]])
        places = np.concatenate([places[-1:] - 1, places, places[:1] + 1])
    at = np.interp(fine.places, places, arange(len(places)))
    at = np.where(abs(at - at.round()) < _AT_A_VERTEX, at.round(), at)
    before, after = np.floor(at).astype(np.int64), np.ceil(at).astype(np.int64)
    rows = np.column_stack([fine.vertices, vertices[before], vertices[after], (at % 1).round(4)])
    # Where a border has been cut short, the rest of the other hangs free.
    reach = np.diff(fine.places).min() / 2
    return rows[(fine.places >= places[0] - reach) & (fine.places <= places[-1] + reach)]


def _far_ends(chain: Array, is_in_face: Array) -> Array:
    """For each end of these edges, flattened, the end at which its chain leaves off."""
    ends = np.argsort(chain.ravel(), kind="stable")
    vertices = chain.flat[ends]
    is_link = ~is_in_face & (np.bincount(vertices, minlength=len(is_in_face)) == 2)
    first, second = ends[is_link[vertices]].reshape(-1, 2).T
    far = arange(chain.size)
    far[first], far[second] = second ^ 1, first ^ 1
    for _ in range(chain.size.bit_length()):  # Each round doubles the reach.
        far = far[far]
    return far


def _loose(mesh: Any, *, is_subdivided: bool) -> tuple[Array, Array]:
    """The edges between faces' vertices that are in no face themselves, and their vertices.

    A subdivision makes each a chain, which then counts as one of its edges.
    """
    if not mesh.polygons or not meshes.read(mesh.edges, "is_loose", np.bool_, 1).any():
        return arange(0), arange(0)
    edges, triangles = meshes.edges(mesh), meshes.triangles(mesh)
    loose = np.flatnonzero(~meshes.is_among(edges, sides(triangles)))
    pairs, is_in_face = edges[loose], np.isin(arange(len(mesh.vertices)), triangles)
    if is_subdivided:
        joined = pairs.ravel()[_far_ends(pairs, is_in_face)].reshape(-1, 2)
        kept = np.sort(np.unique(np.sort(joined), axis=0, return_index=True)[1])
        loose, pairs = loose[kept], joined[kept]
    is_stitch = is_in_face[pairs].all(axis=1)
    return loose[is_stitch], pairs[is_stitch]


def is_sewn_by_tool(mesh: Any) -> bool:
    return NUMBER in mesh.attributes


def within(mesh: Any, *, is_subdivided: bool = False) -> Array:
    """Rows of a, b, c and t, as a body's `seams`."""
    loose, pairs = _loose(mesh, is_subdivided=is_subdivided)
    if not len(loose):
        return np.zeros((0, 4))
    edges = np.sort(pairs).astype(np.int64)
    numbers = meshes.attribute(mesh, NUMBER, "EDGE", "INT")[loose, 0].astype(np.int64)
    shares = meshes.attribute(mesh, SHARE, "EDGE", "FLOAT")[loose, 0].astype(np.float64)
    ends = np.flatnonzero(((numbers > 0) & (shares > 0) & (shares < 1)).repeat(2))
    keys = numbers[ends // 2] * len(mesh.vertices) + edges.flat[ends]
    ends, is_pair = ends[np.argsort(keys, kind="stable")], np.diff(np.sort(keys)) == 0
    first, second = ends[:-1][is_pair], ends[1:][is_pair]
    far = edges.flat[first ^ 1], edges.flat[second ^ 1]
    t = shares[second // 2] / (shares[first // 2] + shares[second // 2])
    plain = np.delete(edges, np.append(first, second) // 2, axis=0)
    forked = np.column_stack([edges.flat[first], *far, t.round(4)])
    return np.concatenate([np.column_stack([plain, plain[:, 1], 0.0 * plain[:, 1]]), forked])


def border_names(mesh: Any) -> set[str]:
    return {name for name in mesh.attributes.keys() if name.startswith(BORDER)}  # noqa: SIM118


def border(mesh: Any, name: str) -> Border:
    """Of the vertices that hold the attribute, those that are still on a border."""
    x, y, halves = meshes.attribute(mesh, name, "POINT", "FLOAT_VECTOR").astype(np.float64).T
    is_closed = bool(halves.max(initial=0) > 1.5)
    held = np.flatnonzero(abs(halves - 1 - is_closed) < _AT_A_VERTEX)
    vertices = np.intersect1d(held, borders(meshes.triangles(mesh))).astype(np.int64)
    turns = np.arctan2(y if is_closed else abs(y), x)[vertices] / np.pi
    places = ((turns / 2).round(6) % 1 if is_closed else turns).round(6)
    order = np.argsort(places, kind="stable")
    return Border(vertices[order], places[order], is_closed)
