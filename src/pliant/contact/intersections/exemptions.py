"""Exempts what starts tangled from contact, until it has come apart.

Two features are exempt only if all the facets around them lie in the two patches of one tangle. So
the rim of a patch still collides, and no facet outside it can ever be crossed. Patches only shrink.

Features beside a tangle, and those that it lets go, are often nearer than their thickness. Each
such pair has a *room*: the distance that its clearance must fit into.
"""

from __future__ import annotations

import copy
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property

import numpy as np

from pliant.arrays import Array, arange, matches
from pliant.compute.jit import kernel
from pliant.compute.team import Team
from pliant.contact.broad_phase.bvh import build_tree, refit
from pliant.contact.candidates import (
    EDGE_EDGE,
    VERTEX_FACET,
    Rules,
    corners_of,
    joined_keys,
    pair_corners,
    pair_kind,
    points_of,
    split_keys,
)
from pliant.contact.collision_mesh import Surface
from pliant.contact.intersections.containment import hulls_of
from pliant.contact.intersections.regions import find_patches, shrunk
from pliant.contact.intersections.static_query import meetings, real_facets
from pliant.contact.narrow_phase.ccd import separation
from pliant.contact.narrow_phase.detector import Exceptions, over_pairs
from pliant.geometry.topology import distinct, sides

# Facets that are nearer than the lesser of these still count as tangled: shares of the contact
# distance and of an edge. Contact across a narrower gap would be very hard to solve.
_NEAR_GAP, _NEAR_EDGE = 0.1, 0.02
# Times that distance: two bodies that are nearer cannot be held apart; a gap within one is narrow.
_COINCIDENT, _NARROW = 0.01, 5
_CLOSED = 0.92  # Of their modelled distance. Two layers of one body may come to 0.9 of it.
_STORED = ("patches", "keys", "rooms")


class Exempter:
    """Follows the tangles of a whole scene. `rules` enable only the bodies that may have any."""

    def __init__(self, surface: Surface, rules: Rules, team: Team) -> None:
        self.surface, self.rules, self._team = surface, rules, team
        self._gap = float(rules.distance.max())
        self._near = min(_NEAR_GAP * self._gap, _NEAR_EDGE * surface.spacing)
        involved = rules.enabled.any(axis=1)[surface.body[surface.facets[:, 0]]]
        self._facets = np.intersect1d(real_facets(surface), np.flatnonzero(involved))
        # Features are counted through the vertices, the edges and the facets.
        self._firsts = np.cumsum([0, len(surface.start), len(surface.edges)], dtype=np.int64)
        self.feature_count = self._firsts[2] + len(surface.facets)
        self.parts = self._parts(np.flatnonzero(involved))

    def _parts(self, involved: Array) -> Array:
        """Rows of a facet and one of its features, in order. A probe is of the facets it is on."""
        surface, facets = self.surface, self._facets
        corners = surface.facets[facets]
        spans = sides(corners)
        group = distinct(np.concatenate([surface.edges, spans]))[1]
        edge_of = np.zeros(group.max() + 1, np.int64)
        edge_of[group[: len(surface.edges)]] = arange(len(surface.edges))
        edges = self._firsts[1] + edge_of[group[len(surface.edges) :]]
        rows = [
            np.column_stack([facets, self._firsts[2] + facets]),
            np.column_stack([np.repeat(facets, 3), corners.ravel()]),
            np.column_stack([np.repeat(facets, 3), edges])[spans[:, 0] != spans[:, 1]],
        ]
        probed = np.zeros(len(self.rules.enabled), np.bool_)
        probed[surface.body[surface.probe]] = True
        among = involved[probed[surface.body[surface.facets[involved, 0]]]]
        hosts = meetings(surface, surface.start, np.diag(probed), among, self._near).facets
        lone = surface.probe[surface.facets[hosts, 0]]
        hosts = hosts[lone[:, 1] & ~lone[:, 0]]
        rows.append(np.column_stack([hosts[:, 0], surface.facets[hosts[:, 1], 0]]))
        parts = np.concatenate(rows)
        return parts[np.argsort(parts[:, 0], kind="stable")]

    def found(self, x: Array) -> Exemptions:
        """Those of a pose that has no past."""
        surface, none = self.surface, np.zeros(0, np.int64)
        met = meetings(surface, x, self.rules.enabled, self._facets, self._near)
        bare = Exemptions(
            self,
            find_patches(surface, x, hulls_of(surface), met, _COINCIDENT * self._near),
            none,
            0.0 * none,
        )
        keys = self._near_pairs(x, self._facets, lambda k: np.ones(len(k), np.bool_))
        rooms = self._distances(keys, x)
        touching = keys[(rooms < self._near) & ~bare.exempt(keys) & ~self._between_bodies(keys)]
        patches = np.concatenate([bare.patches, np.add(self._around(touching), (bare.count, 0))])
        # Within a body, the usual rule already suits all but the nearest features.
        kept = self._between_bodies(keys) | (rooms < _NARROW * self._near)
        return Exemptions(self, patches, keys[kept], rooms[kept])

    def tight(self, x: Array) -> Array:
        """By two bodies, whether some of their features have too little room in this pose."""
        ends = self.surface.body[corners_of(self.surface, self._tight_pairs(x))[:, [0, 3]]]
        found = np.zeros_like(self.rules.enabled)
        found[ends[:, 0], ends[:, 1]] = found[ends[:, 1], ends[:, 0]] = True
        return found

    def given(self, x: Array, may_cross: Array) -> Exemptions:
        """Those of a pose in which only some bodies `may_cross`. The rest only lack room."""
        keys, patches = self._tight_pairs(x), np.zeros((0, 2), np.int64)
        if may_cross.any():
            rules = self.rules._replace(enabled=may_cross)
            tangles = Exempter(self.surface, rules, self._team).found(x)
            keys, patches = np.union1d(keys, tangles.keys), tangles.patches
        return Exemptions(self, patches, keys, self._distances(keys, x))

    def _tight_pairs(self, x: Array) -> Array:
        """Within a body, those that were modelled as near are thinner already."""
        keys = self._near_pairs(x, self._facets, lambda k: np.ones(len(k), np.bool_))
        now, ends = self._distances(keys, x), corners_of(self.surface, keys)[:, [0, 3]]
        is_tight = now < self.surface.radius[ends].sum(axis=1) + self._near
        has_closed = now < _CLOSED * self._distances(keys, self.surface.start)
        return keys[is_tight & (self._between_bodies(keys) | has_closed)]

    def _around(self, keys: Array) -> Array:
        """A tangle for each pair, of just the facets around its two features."""
        features = np.column_stack(self.features(keys)).ravel()
        parts = self.parts[np.argsort(self.parts[:, 1], kind="stable")]
        patches, places = matches(parts[:, 1], features)
        return np.unique(np.column_stack([patches, parts[places, 0]]), axis=0)

    def features(self, keys: Array) -> tuple[Array, Array]:
        """Each pair's two."""
        kind, first, second = split_keys(keys)
        edges = kind == EDGE_EDGE
        return first + self._firsts[1] * edges, second + self._firsts[2 - edges]

    def updated(self, old: Exemptions, x: Array) -> Exemptions:
        """After a motion that kept to the `old` exemptions."""
        keys, rooms, new = old.keys, old.rooms, old
        if len(old.patches):
            among = np.unique(old.patches[:, 1])
            met = meetings(self.surface, x, self.rules.enabled, among, self._near)
            if len(patches := shrunk(self.surface, old.patches, met)) < len(old.patches):
                new = Exemptions(self, patches, keys, rooms)
                freed = self._near_pairs(x, among, lambda k: old.exempt(k) & ~new.exempt(k))
                keys = np.union1d(keys, freed)
                rooms = old.rooms_of(keys)
        now, exempt, two = self._distances(keys, x), old.exempt(keys), self._between_bodies(keys)
        rooms = np.where(exempt, now, np.where(two, np.maximum(rooms, now), rooms))
        kept = ~two | (rooms < self._ample(keys))
        return new.with_rooms(keys[kept], rooms[kept])

    def recalled(self, memory: Mapping[str, Array], prefix: str) -> Exemptions | None:
        if prefix + _STORED[0] not in memory:
            return None
        return Exemptions(self, *(memory[prefix + name].copy() for name in _STORED))

    def _near_pairs(self, x: Array, among: Array, wanted: Callable[[Array], Array]) -> Array:
        """Those with less than ample room, of the features that these facets own and the probes."""
        whole = self.surface
        among = np.union1d(among, np.flatnonzero(whole.probe[whole.facets[:, 0]]))
        own = ("facets", "own_vertices", "own_edges")
        part = whole._replace(**{name: getattr(whole, name)[among] for name in own})

        def near(_slots: Array, keys: Array) -> Array:
            kind, first, second = split_keys(keys)
            second[kind == VERTEX_FACET] = among[second[kind == VERTEX_FACET]]
            keys = joined_keys(kind, first, second)
            keys = keys[wanted(keys)]
            return keys[self._distances(keys, x) < self._ample(keys)]

        refit(tree := build_tree(part, x), part, x, x, 2 * self._gap)
        found = over_pairs(tree, part, self.rules, self._team, near)
        return np.sort(np.concatenate([np.zeros(0, np.int64), *found]))

    def _ample(self, keys: Array) -> Array:
        """A distance at which a pair can keep its whole clearance."""
        ends = corners_of(self.surface, keys)[:, [0, 3]]
        return self.surface.radius[ends].sum(axis=1) + 2 * self._gap

    def _between_bodies(self, keys: Array) -> Array:
        first, second = self.surface.body[corners_of(self.surface, keys)[:, [0, 3]]].T
        return np.not_equal(first, second)

    def _distances(self, keys: Array, x: Array) -> Array:
        _measure(self.surface, keys, x, distances := np.empty(len(keys)))
        return distances


@kernel
def _measure(surface: Surface, keys: Array, x: Array, distances: Array) -> None:
    for pair in range(len(keys)):
        points = points_of(x, pair_corners(surface, keys[pair]))
        distances[pair] = separation(pair_kind(keys[pair]) == EDGE_EDGE, points)[0]


@kernel
def _face_off(starts: Array, patches: Array, first: Array, second: Array, found: Array) -> None:
    """Whether the two features of each pair lie in the two patches of one tangle."""
    for pair in range(len(found)):
        found[pair], j, end = False, starts[second[pair]], starts[second[pair] + 1]
        for i in range(starts[first[pair]], starts[first[pair] + 1] if j < end else 0):
            mate = patches[i] ^ 1
            while j < end and patches[j] < mate - 1:
                j += 1
            for k in range(j, min(j + 3, end)):
                found[pair] |= patches[k] == mate
            if found[pair]:
                break


class Exemptions:
    """The exemptions of one frame. `keys` are the pairs that have `rooms`, in rising order."""

    def __init__(self, owner: Exempter, patches: Array, keys: Array, rooms: Array) -> None:
        self._owner, self.patches, self.keys, self.rooms = owner, patches, keys, rooms
        self.count = int(patches[:, 0].max(initial=0) | 1) + 1  # Of patches, with any gone.

    def with_rooms(self, keys: Array, rooms: Array) -> Exemptions:
        other = copy.copy(self)
        other.keys, other.rooms = keys, rooms
        return other

    def after(self, x: Array) -> Exemptions:
        return self._owner.updated(self, x)

    def remembered(self, prefix: str) -> dict[str, Array]:
        return {prefix + name: getattr(self, name) for name in _STORED}

    @cached_property
    def _inner(self) -> tuple[Array, Array]:
        """Where each feature's run starts, in a list of the patches that it lies wholly within."""
        parts = self._owner.parts
        rows, places = matches(parts[:, 0], self.patches[:, 1])
        codes = parts[places, 1] * self.count + self.patches[rows, 0]
        codes, uses = np.unique(codes, return_counts=True)
        codes = codes[uses == np.bincount(parts[:, 1])[codes // self.count]]
        features, patches = np.divmod(codes, self.count)
        return np.searchsorted(features, arange(self._owner.feature_count + 1)), patches

    def exempt(self, keys: Array) -> Array:
        _face_off(*self._inner, *self._owner.features(keys), found := np.empty(len(keys), np.bool_))
        return found

    def rooms_of(self, keys: Array) -> Array:
        rooms, (rows, places) = np.full(len(keys), -1.0), matches(self.keys, keys)
        rooms[rows] = self.rooms[places]
        return rooms

    def among(self, bodies: Sequence[int]) -> Exceptions:
        """For a surface of only these bodies."""
        return _Among(self, self._owner.surface, bodies)


class _Among(Exceptions):
    def __init__(self, tangles: Exemptions, whole: Surface, bodies: Sequence[int]) -> None:
        own, self._tangles = np.isin(whole.body, bodies), tangles
        self._vertices, self._edges, self._facets = map(
            np.flatnonzero, (own, own[whole.edges[:, 0]], own[whole.facets[:, 0]])
        )

    def _in_whole(self, keys: Array) -> Array:
        kind, first, second = split_keys(keys)
        edges, facets = kind == EDGE_EDGE, kind == VERTEX_FACET
        first[edges], second[edges] = self._edges[first[edges]], self._edges[second[edges]]
        first[facets], second[facets] = self._vertices[first[facets]], self._facets[second[facets]]
        return joined_keys(kind, first, second)

    def without_exempt(self, keys: Array) -> Array:
        return keys[~self._tangles.exempt(self._in_whole(keys))]

    def rooms(self, keys: Array) -> Array:
        return self._tangles.rooms_of(self._in_whole(keys))
