"""The geometry that a user hands over."""

from __future__ import annotations

import contextlib
from dataclasses import dataclass
from typing import Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.geometry.measures import tet_volumes
from pliant.geometry.topology import boundary

_LARGEST = 1e12


@dataclass(frozen=True, eq=False, init=False)
class Mesh:
    """A checked, read-only copy of vertices (n, 3) and their elements, in the given order.

    A surface has triangles (m, 3) and a rod has edges (m, 2). Given tets (m, 4), the mesh turns
    them all the right way out and takes their boundary as its triangles. `uvs` may be given by
    vertex (n, 2), and are kept by the corner of a triangle (m, 3, 2). With none, m is 0.
    """

    vertices: Array
    triangles: Array
    edges: Array
    tets: Array
    uvs: Array

    def __init__(
        self, vertices: Any, triangles: Any = (), *, edges: Any = (), tets: Any = (), uvs: Any = ()
    ) -> None:
        with np.errstate(invalid="ignore"):  # Casting a signalling NaN, which is refused below.
            points = _rows(vertices, "vertices", 3, "iuf").astype(np.float64)
        if not len(points):
            raise InputError("the mesh has no vertices. Use a mesh that holds geometry.")
        if len(bad := np.flatnonzero(~(abs(points) <= _LARGEST).all(axis=1))):
            more = f" (and {len(bad) - 1} more)" if len(bad) > 1 else ""
            raise InputError(
                f"vertex {bad[0]}{more} is at {tuple(points[bad[0]].tolist())}, which is NaN, "
                "infinite or absurdly far. Move or delete it.",
                vertices=bad,
            )
        self._keep("vertices", points)
        self._keep("edges", _elements(edges, "edges", 2, len(points)))
        self._keep("tets", _oriented(points, _elements(tets, "tets", 4, len(points))))
        faces = boundary(self.tets) if len(self.tets) else triangles
        self._keep("triangles", _elements(faces, "triangles", 3, len(points)))
        self._keep("uvs", _by_corner(uvs, self.triangles, len(points)))

    @staticmethod
    def of_strands(strands: Any, counts: Any = None) -> Mesh:
        """Chains of edges through each of some arrays (n, 3), or one in runs of `counts`."""
        points = strands
        if counts is None:
            with contextlib.suppress(TypeError, ValueError):
                points, counts = np.concatenate(strands), [*map(len, strands)]
        if counts is None or np.sum(counts) != len(points) or np.min(counts, initial=1) < 1:
            raise InputError(
                "strands must be arrays of shape (n, 3), or else one with counts that add up to n."
            )
        starts = np.delete(arange(len(points)), np.cumsum(counts, dtype=np.int64) - 1)
        return Mesh(points, edges=np.column_stack([starts, starts + 1]))

    def _keep(self, name: str, array: Array) -> None:
        array = np.ascontiguousarray(array)
        array.flags.writeable = False
        object.__setattr__(self, name, array)

    def __setstate__(self, arrays: dict[str, Array]) -> None:
        """Pickling and copying make arrays writeable again."""
        for name, array in arrays.items():
            self._keep(name, array)

    def __repr__(self) -> str:
        return f"Mesh({len(self.vertices)} vertices, {len(self.triangles)} triangles)"


def _oriented(points: Array, tets: Array) -> Array:
    inverted = tet_volumes(points, tets) < 0
    tets[inverted] = tets[inverted][:, [0, 1, 3, 2]]
    return tets


def _by_corner(uvs: Any, triangles: Array, count: int) -> Array:
    try:
        array = np.asarray(uvs) if len(uvs) else np.zeros((0, 3, 2))
    except (TypeError, ValueError):
        array = np.zeros(0)
    array = array[triangles] if array.shape == (count, 2) else array
    if array.shape not in ((0, 3, 2), (len(triangles), 3, 2)) or array.dtype.kind not in "iuf":
        raise InputError(
            f"the mesh's uvs must be an array of numbers of shape ({count}, 2) for its vertices, "
            f"or ({len(triangles)}, 3, 2) for the corners of its triangles."
        )
    return array.astype(np.float64)


def _rows(values: Any, name: str, width: int, kinds: str) -> Array:
    try:
        array = np.asarray(values) if len(values) else np.zeros((0, width), np.int32)
    except (TypeError, ValueError):
        array = np.zeros(0)
    if array.ndim != 2 or array.shape[1] != width or array.dtype.kind not in kinds:
        entries = "numbers" if "f" in kinds else "integers"
        raise InputError(f"the mesh's {name} must be an array of {entries} of shape (n, {width}).")
    return array


def _elements(values: Any, name: str, width: int, count: int) -> Array:
    elements = _rows(values, name, width, "iu")
    if len(bad := np.flatnonzero(((elements < 0) | (elements >= count)).any(axis=1))):
        raise InputError(
            f"row {bad[0]} of the mesh's {name} is {elements[bad[0]].tolist()}, but its vertices "
            f"run from 0 to {count - 1}. The mesh is damaged or cut off; export it again."
        )
    return elements.astype(np.int32)
