"""Which bodies may touch within the next frame."""

import numpy as np

from pliant.arrays import Array
from pliant.geometry.boxes import highest_near, overlapping
from pliant.model.model import BodyModel, Model, skin
from pliant.model.pose import keeps_shape
from pliant.scene.body import Kind
from pliant.solvers.islands import OUTWARD, hull_weights
from pliant.solvers.live.kinematics import Kinematics

_SWELLING = (
    0.05  # Of a body's size: how far it may bulge in a frame, beyond what its speed foretells.
)


def _hull(body: BodyModel) -> Array | None:
    return hull_weights(body) if keeps_shape(body.body) or body.body.kind is Kind.RIGID else None


class BodyBroadPhase:
    def __init__(self, model: Model, free: Array, rigid: list[int], enabled: Array) -> None:
        """`free` marks the bodies that forces move."""
        self._model, self._free, self._rigid, self._enabled = model, free, rigid, enabled
        self._hulls = [_hull(body) for body in model.bodies]
        self._starts = np.array(
            [self._box(i, model.positions[body.nodes]) for i, body in enumerate(model.bodies)]
        )
        skins = np.array([skin(body.body) for body in model.bodies])
        self._skins = (skins + 2 * model.gaps)[:, None, None] * OUTWARD

    def _box(self, index: int, nodes: Array) -> Array:
        points = nodes if (hull := self._hulls[index]) is None else hull @ nodes
        points = np.ascontiguousarray(points.T)  # NumPy is slow along the first axis.
        return np.array([points.min(axis=1), points.max(axis=1)])

    def find(
        self,
        positions: Array,
        sweeps: Array,
        kinematics: Kinematics,
        speeds: Array,
        pulls: Array,
        seconds: float,
    ) -> Array:
        """For each two bodies. For `sweeps`, see `DynamicBodies.read`.

        `speeds` and `pulls` are each body's greatest speed and accelerations along the axes.
        """
        boxes = np.where(self._free[:, None, None], sweeps[:, :2], self._starts)
        for index in self._rigid:
            boxes[index] = self._box(index, positions[self._model.bodies[index].nodes])
        for index in kinematics.bodies:
            if not self._free[index]:
                knots = kinematics.knots([index])
                places = [kinematics.place(index, knot / knots) for knot in range(knots + 1)]
                along = np.array([self._box(index, nodes) for nodes in places])
                boxes[index] = along[:, 0].min(axis=0), along[:, 1].max(axis=0)
        sizes = (boxes[:, 1] - boxes[:, 0]).max(axis=1, keepdims=True)
        near = np.eye(len(boxes), dtype=np.bool_)
        for _ in range(2):  # The second time, each may have been struck by what it is near.
            fastest = highest_near(near, speeds)[:, None]
            reach = (2 * fastest + pulls * seconds) * seconds + _SWELLING * sizes
            grown = boxes + self._skins + (reach * self._free[:, None])[:, None] * OUTWARD
            near = overlapping(grown) & self._enabled | np.eye(len(boxes), dtype=np.bool_)
        return near
