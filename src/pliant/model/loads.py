"""Gravity and force fields, as each body feels them during one frame."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import Any, NamedTuple

import numpy as np

from pliant.arrays import Array
from pliant.materials.force_field import WIDTH
from pliant.model import force_fields
from pliant.model.inputs import Inputs
from pliant.model.model import Model
from pliant.scene.body import Body

_WATER = 1000.0  # kg/m³: a litre of it weighs as much as one of Blender's particles.


def gravity_scale(body: Body, values: Mapping[str, Any]) -> float:
    """A drive bears its body's weight."""
    return 0.0 if body.is_link and values["drive_strength"] else values["gravity_scale"]


class Loads(NamedTuple):
    gravity: Array  # By body.
    gains: Array  # By body: its acceleration over a particle's.
    rows: Array  # By field; see `materials.force_field.Terms`.

    @staticmethod
    def of(model: Model, inputs: Inputs) -> Loads:
        scene, values = model.scene, inputs.bodies
        scales = [gravity_scale(*pair) for pair in zip(scene.bodies, values, strict=True)]
        gravity = np.outer(scales, inputs.scene["gravity"])
        gains = [
            own["field_scale"] * _WATER / body.density
            for own, body in zip(values, model.bodies, strict=True)
        ]
        rows = [
            force_fields.row_of(*pair) for pair in zip(scene.fields, inputs.fields, strict=True)
        ]
        return Loads(gravity, np.array(gains), np.array(rows).reshape(-1, WIDTH))

    def taken(self, bodies: Sequence[int] | Array) -> Loads:
        return Loads(self.gravity[bodies], self.gains[bodies], self.rows)

    def at(self, points: Array) -> tuple[Array, Array]:
        """With a point for each body: its acceleration if at rest, and its rate of drag."""
        acceleration, drag = self.gravity, np.zeros(len(points))
        for row in self.rows:
            pushes, rate = force_fields.push_at(points, row)
            acceleration = acceleration + self.gains[:, None] * pushes
            drag += self.gains * rate
        return acceleration, drag

    def most_pushes(self, model: Model, positions: Array) -> Array:
        """By body, about the most acceleration that the fields give it where it is."""
        most = np.zeros(len(self.gains))
        if len(self.rows):
            samples = [
                positions[b.nodes][:: 1 + len(b.discrete.positions) // 128] for b in model.bodies
            ]
            low, high = (np.array([end(x, axis=0) for x in samples]) for end in (np.min, np.max))
            centres, radii = (low + high) / 2, np.linalg.norm(high - low, axis=1) / 2
            for row in self.rows:
                most += self.gains * force_fields.most_push(row, centres, radii)
        return most
