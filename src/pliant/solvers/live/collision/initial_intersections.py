"""Finds where Live's surfaces start crossed, and which of those tangles to leave alone.

Pushing out suits a body that has sunk into another, or a dimple in a sheet. It has no end for a
surface that crosses itself, for sheets that cut each other's borders, or for one that lies in two
closed bodies at once, and would drive them like a motor. Contact is lenient with those.
"""

from collections.abc import Mapping
from typing import Self

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.intersections.containment import hulls_of
from pliant.contact.intersections.regions import find_patches
from pliant.contact.intersections.report import overlaps_of
from pliant.contact.intersections.static_query import Meetings, meetings, real_facets
from pliant.geometry.boxes import overlapping
from pliant.geometry.embedding import Embedding
from pliant.model.model import Model
from pliant.model.overlap import Overlap
from pliant.solvers.live.collision.collision_mesh import APART, CollisionMesh

_DEPTH = 0.05  # Of the contact distance. Less is the rounding of a body modelled on another.
_RINGS, _FRAMES = 2, 4  # Leniency reaches this far around a tangle, and follows it this often.


class InitialIntersections:
    overlaps: list[Overlap]
    _enabled: Array

    def __init__(
        self, model: Model, mesh: CollisionMesh, enabled: Array, earlier: Self | None = None
    ) -> None:
        """With those of an `earlier` mesh of the same scene, the start is not looked at."""
        self._mesh, surface = mesh, mesh.surface
        self._depth = _DEPTH * float(model.gaps.min())
        if earlier:
            self.overlaps, self._enabled = earlier.overlaps, earlier._enabled
            self._first: Array = np.full(len(mesh.lenient), earlier._first.any())
            self._hulls = hulls_of(surface) if self._first.any() else []
            mesh.sided[:] &= earlier._mesh.sided
            return
        firsts = np.searchsorted(surface.body, arange(len(model.bodies)))
        boxes = [f.reduceat(surface.start, firsts) for f in (np.minimum, np.maximum)]
        self._enabled = enabled[:-1, :-1] & overlapping(np.stack(boxes, axis=1))
        met = self._crossed(surface.start)
        self.overlaps = overlaps_of(model, surface, met)
        self._enabled[:] = False
        self._enabled[tuple(met.bodies(surface).T)] = True
        self._enabled |= self._enabled.T
        self._enabled &= ~np.diag(mesh.traits[:, APART] > 0)  # A cage holds its own together.
        self._first = mesh.lenient.copy()
        if self._enabled.any():
            self._hulls = hulls_of(surface)
            self._first = self._widened(self._endless(surface.start))

    def _crossed(self, x: Array) -> Meetings:
        surface, among = self._mesh.surface, real_facets(self._mesh.surface)
        among = among[self._enabled.any(axis=1)[surface.body[surface.facets[among, 0]]]]
        return meetings(surface, x, self._enabled, among, 0.0, depth=self._depth)

    def _endless(self, x: Array) -> Array:
        """The vertices of the tangles that pushing would not undo."""
        mesh, surface = self._mesh, self._mesh.surface
        patch, facet = find_patches(surface, x, self._hulls, self._crossed(x)).T
        corners, owners = surface.facets[facet], np.zeros(patch.max(initial=0) + 1, np.int64)
        owners[patch] = surface.body[corners[:, 0]]
        own, other = owners[patch], owners[patch ^ 1]
        border = np.zeros(len(x), np.bool_)
        border[surface.edges[mesh.wings[:, 1] < 0]] = True
        unsided = ~mesh.sided[own, other] & ~mesh.sided[other, own]
        seeds = (own == other) | (unsided & border[corners].any(axis=1))
        sunk = np.flatnonzero(mesh.sided[own, other] & ~mesh.sided[other, own])
        within = np.unique(np.column_stack([facet, other])[sunk], axis=0)[:, 0]
        seeds[sunk] |= np.bincount(within, minlength=len(surface.facets))[facet[sunk]] > 1
        return corners[np.isin(patch, patch[seeds])].ravel()

    def _widened(self, vertices: Array) -> Array:
        edges, marked = self._mesh.surface.edges, np.zeros(len(self._mesh.lenient), np.bool_)
        marked[vertices] = True
        for _ in range(_RINGS):
            marked[edges[marked[edges].any(axis=1)]] = True
        return marked

    def follow(self, frame: int, nodes: Array) -> None:
        """Once a tangle has come undone, contact there is as strict as anywhere."""
        mesh = self._mesh
        if frame % _FRAMES == 0 and mesh.lenient.any():
            vertices = self._endless(Embedding(mesh.embedding, mesh.weights).apply(nodes))
            mesh.lenient[:] = self._widened(vertices[mesh.lenient[vertices]])

    def inherit(self, earlier: Self, nodes: Array) -> None:
        self._mesh.lenient[:] = earlier._mesh.lenient.any()
        self.follow(0, nodes)

    def memory(self) -> dict[str, Array]:
        return {"lenient": self._mesh.lenient.copy()} if self._first.any() else {}

    def recall(self, memory: Mapping[str, Array]) -> None:
        self._mesh.lenient[:] = memory.get("lenient", self._first)
