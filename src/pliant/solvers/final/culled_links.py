"""Keeps the dense meshes of driven bodies out of a solve for as long as nothing is near them."""

from collections.abc import Sequence

import numpy as np

from pliant.arrays import Array
from pliant.model.model import Model, meets_ground
from pliant.solvers.islands import hull_weights

_DENSE = 2000  # Triangles. With fewer, a body costs less in company than in a solve of its own.


class CulledLinks:
    def __init__(self, model: Model) -> None:
        bodies, self._ground = model.scene.bodies, model.scene.ground_height
        self._driven = np.array([body.is_link for body in bodies])
        self._grounded = np.array([meets_ground(model.scene, body) for body in bodies])
        self.dense = self._driven & [len(body.triangles) > _DENSE for body in model.bodies]
        self.hulls = {int(i): hull_weights(model.bodies[i]) for i in np.flatnonzero(self.dense)}
        groups = np.array([body.contact_group for body in bodies], object)
        self._kin = (groups[:, None] == groups) & (groups != "") | np.eye(len(bodies), dtype=bool)
        # For each two bodies, whether coming near puts them in one solve.
        self.joining = ~(self._kin & (self.dense[:, None] | self.dense))

    def touch_nothing(self, group: Sequence[int], boxes: Array) -> bool:
        """Whether these are driven bodies of one contact group, in boxes clear of the ground."""
        own = list(group)
        low = self._grounded[own] & (boxes[own, 0, 2] <= self._ground)
        return bool(self._driven[own].all() and self._kin[own[0], own].all() and not low.any())

    def gathered(self, groups: list[tuple[int, ...]], boxes: Array) -> list[tuple[int, ...]]:
        """With one group for all the bodies of a contact group that touch nothing."""
        joined: dict[int | tuple[int, ...], tuple[int, ...]] = {}
        for group in groups:
            key = int(self._kin[group[0]].argmax()) if self.touch_nothing(group, boxes) else group
            joined[key] = tuple(sorted(joined.get(key, ()) + group))
        return list(joined.values())
