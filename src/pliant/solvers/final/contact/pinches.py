"""Finds where a deforming collider pinches cloth or a rod against something that cannot give."""

import numpy as np

from pliant.arrays import Array
from pliant.scene.body import Kind
from pliant.solvers.final.contact.linearisation import Planes
from pliant.solvers.final.contact.pinch_kernels import find_pinches
from pliant.solvers.final.island import Island

_LAYERS = 3  # Of cloth, through which the load of a solid or a rigid body is followed.


class Pinches:
    def __init__(self, island: Island) -> None:
        bodies, self._nodes = island.surface.body, island.embedding.nodes[:, 0]
        kinds = island.kinds[self._nodes]
        deforms = np.array([body.body.deform is not None for body in island.bodies])[bodies]
        self._is_skin = (kinds == Kind.COLLIDER) & deforms
        self._is_thin = island.is_thin[self._nodes]
        self._is_pinned = self._is_thin & ~island.free[self._nodes]
        self._is_bulky = island.is_movable[bodies] & ~self._is_thin
        self.are_possible = bool(self._is_skin.any() and self._is_thin.any())
        # By node. A vertex among slivers would be too flimsy.
        areas = island.surface.area
        least = np.median(areas[self._is_skin]) if self.are_possible else 0.0
        self.areas = np.bincount(self._nodes, np.maximum(areas, least), len(island.free))

    def nodes(self, planes: Planes, push: Array) -> tuple[Array, Array]:
        """The colliders' nodes that pinch, and those that bear a solid or a rigid body."""
        pinching, loaded = np.zeros(len(self._nodes), np.bool_), self._is_bulky.copy()
        layers, sums = (_LAYERS + 1) * bool(loaded.any()), np.zeros((len(loaded), 4))
        kinds = self._is_thin, self._is_pinned, self._is_bulky
        find_pinches(planes, push, np.flatnonzero(push), *kinds, layers, sums, pinching, loaded)
        return self._nodes[pinching & self._is_skin], self._nodes[loaded & self._is_skin]
