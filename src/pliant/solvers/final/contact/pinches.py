"""Finds where a deforming collider pinches cloth or a rod against something that cannot give."""

import numpy as np

from pliant.arrays import Array
from pliant.scene.body import Kind
from pliant.solvers.final.contact.linearisation import Planes
from pliant.solvers.final.island import Island

_OPPOSED = 0.6  # A vertex is squeezed if its contact forces add up to less than this share of them.
_ON_PINS = 0.5  # So is a pair that has this share of its push on pins.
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
        own, count = np.flatnonzero(push), len(self._nodes)
        corners, shares = planes.corners[own], push[own, None] * planes.weights[own]
        total = np.bincount(corners.ravel(), abs(shares).ravel(), count)
        net = sum(
            np.bincount(corners.ravel(), (shares * axis[:, None]).ravel(), count) ** 2
            for axis in planes.normal[own].T
        )
        squeezed = self._is_thin & (net < (_OPPOSED * total) ** 2)
        loaded, is_part = self._is_bulky.copy(), shares != 0
        for _ in range(_LAYERS + 1 if loaded.any() else 0):
            carries = loaded & (self._is_bulky | squeezed)
            loaded[corners[(carries[corners] & is_part).any(axis=1)]] = True
        pinching = np.zeros(count, np.bool_)
        on_pins = (self._is_pinned[corners] * abs(planes.weights[own])).sum(axis=1) > _ON_PINS
        pinching[corners[(squeezed[corners] & is_part).any(axis=1) | on_pins]] = True
        return self._nodes[pinching & self._is_skin], self._nodes[loaded & self._is_skin]
