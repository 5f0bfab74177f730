"""Gravity, force fields and wind, as each body feels them during one frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.materials.force_field import WIDTH, Terms
from pliant.model import force_fields
from pliant.model.air import drags_of
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.scene.body import Body, Kind
from pliant.scene.field import FieldKind

_WATER = 1000.0  # kg/m³: a litre of it weighs as much as one of Blender's particles.
_VEER, _VEERING = 0.01, np.array([7.1, 11.3, 17.9])  # Radians, and radians a second.
_FLOW = Terms._fields.index("flow")


def gravity_scale(body: Body, values: Mapping[str, Any]) -> float:
    """A drive bears its body's weight."""
    return 0.0 if body.is_link and values["drive_strength"] else values["gravity_scale"]


class Loads(NamedTuple):
    gravity: Array  # By body.
    gains: Array  # By body and field: its acceleration over a particle's.
    # Likewise, the speed of the air for a unit of a particle's acceleration. A wind moves cloth and
    # rods only by that.
    breezes: Array
    drags: Array  # By body; see `materials.air.Drag`.
    rows: Array  # By field; see `materials.force_field.Terms`.
    veer: Array  # A small turn of every wind. No real air is steady, so no flag stays in its plane.

    @staticmethod
    def of(model: Model, inputs: Inputs) -> Loads:
        scene, values = model.scene, inputs.bodies
        scales = [gravity_scale(*pair) for pair in zip(scene.bodies, values, strict=True)]
        gravity = np.outer(scales, inputs.scene["gravity"])
        felt = np.array([[own["field_scale"]] for own in values])
        given = zip(scene.fields, inputs.fields, strict=True)
        rows = np.array([force_fields.row_of(*pair, inputs.seconds) for pair in given])
        rows = rows.reshape(-1, WIDTH)
        is_thin = [body.kind in (Kind.CLOTH, Kind.ROD) for body in scene.bodies]
        is_blown = np.outer(is_thin, [each.kind is FieldKind.WIND for each in scene.fields]) > 0
        gains = ~is_blown * felt * _WATER / np.array([[body.density] for body in model.bodies])
        breezes = is_blown * felt / np.maximum(rows[:, _FLOW], 1)
        veer = _VEER * np.sin(_VEERING * inputs.seconds)
        return Loads(gravity, gains, breezes, drags_of(model), rows, veer)

    def taken(self, bodies: Sequence[int] | Array) -> Loads:
        return Loads._make([*(by_body[bodies] for by_body in self[:-2]), *self[-2:]])

    def at(self, points: Array) -> tuple[Array, Array]:
        """With a point for each body: its acceleration if at rest, and its rate of drag."""
        acceleration, drag = self.gravity, np.zeros(len(points))
        for row, gains in zip(self.rows, self.gains.T, strict=True):
            if gains.any():
                pushes, rate = force_fields.push_at(points, row)
                acceleration = acceleration + gains[:, None] * pushes
                drag += gains * rate
        return acceleration, drag

    def winds(self, points: Array) -> Array:
        """With a point for each body, or any number for one: the velocity of the air."""
        winds = np.zeros_like(points)
        for row, breezes in zip(self.rows, self.breezes.T, strict=True):
            if breezes.any():
                winds += breezes[:, None] * force_fields.push_at(points, row)[0]
        return winds + np.cross(self.veer, winds) if self.breezes.any() else winds

    def most_pushes(self, model: Model, positions: Array) -> Array:
        """By body, about the most acceleration that the fields give it where it is."""
        most = np.zeros(len(self.gains))
        if len(self.rows):
            samples = [
                positions[b.nodes][:: 1 + len(b.discrete.positions) // 128] for b in model.bodies
            ]
            low, high = (np.array([end(x, axis=0) for x in samples]) for end in (np.min, np.max))
            centres, radii = (low + high) / 2, np.linalg.norm(high - low, axis=1) / 2
            pushes = np.column_stack([force_fields.most_push(r, centres, radii) for r in self.rows])
            speeds, exposures = (self.breezes * pushes).sum(axis=1), self.drags[:, :2].max(axis=1)
            most = (self.gains * pushes).sum(axis=1)
            most += speeds * np.minimum(exposures * speeds, model.scene.fps)
        return most
