"""Leaves out of a solve the parts of a deforming collider that nothing comes near.

A garment touches a small share of its wearer. The surface is cut into patches, and a skin's patch
joins once its box is near that of a patch of a body that forces move. Each change builds the island
anew, so a patch stays until most of those that have joined are out of reach.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from pliant.arrays import Array, arange
from pliant.contact.adhesion.bonds import is_sticky
from pliant.contact.collision_mesh import Surface
from pliant.contact.collision_mesh_setup import build_surface
from pliant.contact.surface_part import SurfacePart
from pliant.geometry.bvh import build_hierarchy
from pliant.model.constraints.table import Constraints
from pliant.model.model import BodyModel, Model
from pliant.scene.body import Kind
from pliant.solvers.final.patch_boxes import enclose, mark_met

_DENSE = 2000  # Triangles. A collider with fewer costs too little.
_PATCH = 48  # Facets at most.
_UNFORESEEN = 0.3  # Of a frame's travel: by how much a body may miss where it is heading.
_SPARE = 0.06  # Of a body's size: the room that is added when patches must join.
_MOST_IDLE = 2.5  # The patches that are kept, in those that would be chosen afresh.


class Cull(NamedTuple):
    """What an island holds of its bodies."""

    patches: Array  # Whether each is kept.
    nodes: Array  # Counted through the whole bodies.
    part: SurfacePart


def _is_cullable(model: Model, body: BodyModel) -> bool:
    """Not if constraints may take hold of any part of it."""
    own, scene = body.body, model.scene
    is_slid_on = any(each.glue_slide and each.glue_to == own.name for each in scene.bodies)
    is_free = not (is_sticky(own) or is_slid_on or scene.quasistatic)
    return own.is_skin and len(body.triangles) > _DENSE and is_free


class CulledSkins:
    """For one group of bodies. Its methods take arrays by the model's nodes."""

    def __init__(
        self, model: Model, members: Sequence[int], lasting: Constraints, bare: bool
    ) -> None:
        """A `bare` group has nothing to touch, so one triangle stands for each body's surface."""
        bodies, self.bare = [model.bodies[index] for index in members], bare
        faces = [body.triangles[:1] for body in bodies] if bare else None
        self.surface, self.embedding = build_surface(model, bodies, faces)
        self.nodes = np.concatenate([arange(b.nodes.start, b.nodes.stop) for b in bodies])
        is_skin = np.array([_is_cullable(model, body) for body in bodies])
        self.is_needed, self._gap = bool(is_skin.any()), float(model.gaps[list(members)].max())
        self._patches = _patches_of(self.surface) if self.is_needed else _one_patch(self.surface)
        self._count = int(self._patches.max()) + 1
        owners = np.zeros(self._count, np.int64)
        owners[self._patches] = self.surface.body[self.surface.facets[:, 0]]
        self._is_skin = is_skin[owners]
        self._moves = np.array([body.body.kind is not Kind.COLLIDER for body in bodies])[owners]
        starts = np.searchsorted(self.surface.body, arange(len(bodies)))
        high, low = (end.reduceat(self.surface.start, starts) for end in (np.maximum, np.minimum))
        self._sizes = (high - low).max(axis=1)[owners]
        self._staying = ~self._is_skin
        self._staying[np.unique(owners, return_index=True)[1]] = True  # No body may vanish.
        counts = [len(body.discrete.positions) for body in bodies]
        is_tied = np.isin(self.nodes, lasting.nodes) | np.isin(self.nodes, lasting.frames)
        self._lasting_nodes = is_tied | ~np.repeat(is_skin, counts)

    def foreseen(self, kept: Array | None, before: Array, after: Array) -> Array:
        """The patches for a frame that is expected to end at `after`, given the last frame's."""
        if not self.is_needed:
            return self._staying
        boxes, travel = self._boxes(before, after)
        needed = self._near(boxes, _UNFORESEEN * travel + 2 * self._gap)
        ample = self._near(boxes, _UNFORESEEN * travel + 2 * self._gap + _SPARE * self._sizes)
        if kept is None or kept.shape != ample.shape or kept.sum() > _MOST_IDLE * ample.sum():
            return ample
        return kept | ample if (needed & ~kept).any() else kept

    def reached(self, before: Array, after: Array) -> Array:
        """The patches that a frame may have touched."""
        if not self.is_needed:
            return self._staying
        return self._near(self._boxes(before, after)[0], self._gap)

    def cull(self, patches: Array) -> Cull:
        part = SurfacePart(self.surface, patches[self._patches])
        is_kept = self._lasting_nodes.copy()
        is_kept[self.embedding.nodes[part.vertices]] = True
        return Cull(patches, np.flatnonzero(is_kept), part)

    def _boxes(self, before: Array, after: Array) -> tuple[Array, Array]:
        """By patch: a box around its whole way, and about how far it goes."""
        boxes = np.tile([[np.inf], [-np.inf]], (2, self._count, 1, 3))
        for x, own in zip((before, after), boxes, strict=True):
            vertices = self.embedding.apply(x.take(self.nodes, axis=0))
            enclose(self.surface, self._patches, vertices, own)
        both = np.stack([boxes[:, :, 0].min(axis=0), boxes[:, :, 1].max(axis=0)], axis=1)
        return both, abs(boxes[1] - boxes[0]).max(axis=(1, 2))

    def _near(self, boxes: Array, margins: Array | float) -> Array:
        grown = boxes + np.multiply.outer(margins, [[-1.0], [1.0]])
        near = self._staying.copy()
        mark_met(boxes, grown[self._moves], near)
        return near


def _one_patch(surface: Surface) -> Array:
    """For each body."""
    return np.asarray(surface.body[surface.facets[:, 0]])


def _patches_of(surface: Surface) -> Array:
    """By facet."""
    bodies, centres = _one_patch(surface), surface.start[surface.facets].sum(axis=1)
    tree, leaves = build_hierarchy(centres, _PATCH), np.empty(len(bodies), np.int64)
    sizes = (tree.last - tree.first)[tree.skip == arange(len(tree.skip)) + 1]
    leaves[tree.order] = np.repeat(arange(len(sizes)), sizes)
    return np.unique(bodies * len(sizes) + leaves, return_inverse=True)[1].astype(np.int64)
