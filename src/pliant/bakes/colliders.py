"""A baked body as a collider, so that a later simulation can run against it."""

from __future__ import annotations

from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pliant.arrays import Array, arange
from pliant.errors import InputError
from pliant.geometry.shapes import lathe
from pliant.geometry.topology import first_twins
from pliant.scene.body import Body, Kind
from pliant.scene.body_options import SOFT
from pliant.scene.keys import Keys
from pliant.scene.mesh import Mesh

if TYPE_CHECKING:
    from pliant.bakes.reading import Bake

CONTACT = ("friction", "collision_offset", "contact_material", "contact_group")
_SIDES = 6  # Of the sleeve around a rod's edge. It lies inside the rod, by at most 13%.
_APART = 1e-9  # Of a body's size: what keeps two vertices from being welded.


class _Sleeves:
    """A closed, pointed prism around each edge of a rod, which has no faces of its own."""

    def __init__(self, start: Array, edges: Array, radius: float) -> None:
        self._edges, self._radius = edges, radius
        self._unit, faces = lathe(np.array([(0, -2), (1, -1), (1, 1), (0, 2)], float), _SIDES)
        firsts = len(self._unit) * arange(len(edges))
        self.triangles = (faces + firsts[:, None, None]).reshape(-1, 3)
        self._along = self._directions(start)
        across = np.cross(self._along, np.eye(3)[abs(self._along).argmin(axis=1)])
        self._across = across / np.linalg.norm(across, axis=1, keepdims=True)

    def _directions(self, points: Array) -> Array:
        spans = points[self._edges[:, 1]] - points[self._edges[:, 0]]
        return np.asarray(spans / np.maximum(np.linalg.norm(spans, axis=1, keepdims=True), 1e-300))

    def around(self, points: Array) -> Array:
        """Each prism has turned from the start by the shortest arc, so it does not spin."""
        along = self._directions(points)
        halfway = along + self._along
        squares = np.maximum((halfway**2).sum(axis=1, keepdims=True), 1e-24)
        across = self._across - 2 * halfway * (self._across * halfway).sum(1)[:, None] / squares
        axes = np.stack([across, np.cross(along, across), along], axis=1)
        end = self._unit[:, 2] > 0
        offsets = self._unit - np.outer(np.sign(self._unit[:, 2]), (0, 0, 1))
        ends = points[self._edges[:, end.astype(np.int32)]]
        return np.asarray(ends + self._radius * offsets @ axes).reshape(-1, 3)


class BakedSurface:
    """What one body of a bake offers to the touch, in world space. Frames are read on demand."""

    def __init__(self, bake: Bake, name: str) -> None:
        self.bake, self.name = bake, name
        first, last = (bake.positions(name, bake.frames[end]) for end in (0, -1))
        entry = bake.manifest["bodies"][bake.bodies.index(name)]
        settings, kind = entry["settings"], entry["kind"]
        self.is_still = entry["samples"] == 1
        self._contact = {key: settings[key] for key in CONTACT}
        self._contact["collides"] = kind in SOFT or settings.get("collides", True)
        self._half_thickness = settings["thickness"] / 2 if kind == Kind.CLOTH else 0.0
        is_rod = kind == Kind.ROD
        self._sleeves = _Sleeves(first, bake.edges(name), settings["radius"]) if is_rod else None
        self._triangles = self._sleeves.triangles if self._sleeves else bake.triangles(name)
        # Contact welds vertices that start in one place, which would close a tear.
        parting = np.flatnonzero((last != last[first_twins(first)]).any(axis=1))
        self._nudges = np.zeros_like(first)
        size = np.ptp(first, axis=0).max()
        self._nudges[parting, 0] = np.linspace(1, 2, len(parting)) * _APART * size

    def vertices(self, frame: int) -> Array:
        """Outside the bake, those of its first or last frame."""
        frames = self.bake.frames
        points = self.bake.positions(self.name, min(max(frame, frames[0]), frames[-1]))
        return self._sleeves.around(points) if self._sleeves else points + self._nudges

    def collider(self, frames: range, /, **settings: Any) -> Body:
        """With a key for each of these frames that the bake holds."""
        if not frames:
            raise InputError(f'body "{self.name}": its collider needs at least one frame.')
        own = {"name": self.name, **self._contact, **settings}
        if isinstance(own["friction"], dict):
            own["friction"] = Keys(map(tuple, own["friction"]["keys"]))
        held = self.bake.frames
        first, last = (min(max(frames[end], held[0]), held[-1]) for end in (0, -1))
        shapes = ((frame, self.vertices(frame)) for frame in range(first, last + 1))
        body = Body(kind=Kind.COLLIDER, mesh=Mesh(self.vertices(held[0]), self._triangles), **own)
        return replace(
            body,
            deform=None if self.is_still else Keys(shapes),
            collision_offset=body.collision_offset + self._half_thickness,
        )
