"""A body's start state: where its vertices are on the start frame, and how fast they move.

A body holds it in its mesh's own space, so it moves, turns and scales with the body.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.geometry.rotations import rotation_matrix
from pliant.scene.keys import value_at

if TYPE_CHECKING:
    from pliant.scene.body import Body

SETTINGS = ("start_vertices", "start_velocities", "start_nodes")


@dataclass(frozen=True, eq=False)
class StartState:
    vertices: Array
    velocities: Array
    nodes: Array  # Rows of a place and a velocity. Only a solid has any, and it needs none.

    @staticmethod
    def of(body: Body, frame: int) -> StartState:
        """In the world, for a scene that starts on this frame."""
        vertices, given = body.start_vertices, body.start_velocities
        own = StartState(vertices, given if len(given) else 0 * vertices, body.start_nodes)
        return own.mapped(*_placement(body, frame))

    def mapped(self, linear: Array, offset: Array | float = 0.0) -> StartState:
        nodes = (self.nodes.reshape(-1, 3) @ linear.T).reshape(-1, 6)
        nodes[:, :3] += offset
        return StartState(self.vertices @ linear.T + offset, self.velocities @ linear.T, nodes)

    def unmapped(self, linear: Array, offset: Array) -> StartState:
        inverse = np.linalg.inv(linear)
        return self.mapped(inverse, -inverse @ offset)

    def settings(self) -> dict[str, Any]:
        return dict(zip(SETTINGS, (self.vertices, self.velocities, self.nodes), strict=True))

    def given_to(self, body: Body, frame: int) -> Body:
        """From the world, with the body where it is keyed on this frame."""
        return replace(body, **self.unmapped(*_placement(body, frame)).settings())


def _placement(body: Body, frame: int) -> tuple[Array, Array]:
    location, rotation = value_at(body.location, frame), value_at(body.rotation, frame)
    return rotation_matrix(rotation) * body.scale, np.array(location, np.float64)


def check_start_state(body: Body) -> None:
    count = len(body.mesh.vertices)
    for name in SETTINGS[:2]:
        if len(rows := getattr(body, name)) not in (0, count):
            raise InputError(
                f"{name} has {len(rows):,} rows, but the mesh has {count:,} vertices. Give one "
                "for each, or take the start state again."
            )
    for name in () if len(body.start_vertices) else SETTINGS[1:]:
        if len(getattr(body, name)):
            raise InputError(f"it has {name}, but no start_vertices. Give those too.")
