"""Some of a surface's facets as a surface of their own, with its features in the same order."""

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.candidates import joined_keys, split_keys
from pliant.contact.collision_mesh import Surface
from pliant.contact.narrow_phase.detector import Exceptions
from pliant.geometry.topology import sides

_BY_VERTEX = ("start", "axis", "on_rod", "radius", "area", "slickness", "body", "probe")


class SurfacePart:
    def __init__(self, whole: Surface, is_kept: Array) -> None:
        """`is_kept` is by facet."""
        self.is_whole = bool(is_kept.all())
        self.vertices, self.surface = arange(len(whole.body)), whole
        if self.is_whole:
            return
        facets, count = whole.facets[is_kept], len(whole.body)
        self.vertices, first_corners = np.unique(facets, return_index=True)
        known, wanted = (
            np.sort(pairs.astype(np.int64), axis=1) @ [count, 1]
            for pairs in (whole.edges, sides(facets))
        )
        order = np.argsort(known)
        places = order[np.searchsorted(known, wanted, sorter=order).clip(max=len(known) - 1)]
        real = np.flatnonzero(known[places] == wanted)  # A rod's facet has sides of no length.
        edges, first_sides = np.unique(places[real], return_index=True)
        own_vertices, own_edges = np.full((2, len(facets), 3), -1, np.int64)
        own_vertices.flat[first_corners] = arange(len(self.vertices))
        own_edges.flat[real[first_sides]] = arange(len(edges))
        self.surface = whole._replace(
            **{name: getattr(whole, name)[self.vertices] for name in _BY_VERTEX},
            edges=np.searchsorted(self.vertices, whole.edges[edges]),
            facets=np.searchsorted(self.vertices, facets),
            own_vertices=own_vertices,
            own_edges=own_edges,
        )
        # By the kind of a pair, what its two parts count in.
        self._firsts = self.vertices, edges, self.vertices
        self._seconds = np.flatnonzero(is_kept), edges, self.vertices

    def in_whole(self, keys: Array) -> Array:
        if self.is_whole:
            return keys
        kinds, *parts = split_keys(keys)
        for part, tables in zip(parts, (self._firsts, self._seconds), strict=True):
            for kind, table in enumerate(tables):
                part[kinds == kind] = table[part[kinds == kind]]
        return joined_keys(kinds, *parts)

    def from_whole(self, keys: Array) -> tuple[Array, Array]:
        """The keys of those pairs that it has, and which they are."""
        has = np.ones(len(keys), np.bool_)
        if self.is_whole:
            return keys, has
        kinds, *parts = split_keys(keys)
        for part, tables in zip(parts, (self._firsts, self._seconds), strict=True):
            for kind, table in enumerate(tables):
                own = kinds == kind
                places = np.searchsorted(table, part[own]).clip(max=len(table) - 1)
                has[own] &= table[places] == part[own]
                part[own] = places
        return joined_keys(kinds, *parts)[has], has


class PartExceptions(Exceptions):
    """Those of the whole, for the part."""

    def __init__(self, part: SurfacePart, whole: Exceptions) -> None:
        self._part, self._whole = part, whole

    def without_exempt(self, keys: Array) -> Array:
        return self._part.from_whole(self._whole.without_exempt(self._part.in_whole(keys)))[0]

    def rooms(self, keys: Array) -> Array:
        return self._whole.rooms(self._part.in_whole(keys))
