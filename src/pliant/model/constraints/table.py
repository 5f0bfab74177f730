"""The one table of constraints. Glue and a sticky collider's bonds are rows of it.

A row asks that a weighted sum of nodes, which runs from a point of its second body to a point of
its first, be no further than `max_length` from an offset. A row with a normal has that slack only
across it, and so slides.
"""

from __future__ import annotations

from collections.abc import Sequence
from typing import Any, NamedTuple, Protocol

import numpy as np

from pliant.arrays import Array, units
from pliant.model.inputs import Inputs

WIDTH = 16  # Nodes in a row: four sets of four, each of which lies within one element.
_LAWS = {
    "stiffness": np.inf,
    "damping": 0.0,
    "force_limit": np.inf,
    "max_length": 0.0,
    "break_force": np.inf,
    "one_way": False,
}


class Constraints(NamedTuple):
    nodes: Array  # Of the model.
    weights: Array  # The first side's sum to 1, and the second's to -1.
    is_second: Array  # By node of a row.
    bodies: Array  # The first and the second.
    frames: Array  # Three nodes, whose triangle the offset turns with,
    offsets: Array  # and the offset in that triangle's axes.
    normals: Array  # Likewise, or zero.
    # N/m. An infinite one is hard: as firm as the solver can make it, and firmer than the ground,
    # but never so strong as to hold an animated body back.
    stiffness: Array
    damping: Array  # N s/m
    force_limit: Array  # N: it yields rather than pull harder.
    max_length: Array  # m: it is slack within this. If there is one, damping is only lengthwise.
    break_force: Array  # N: it is gone for good after a frame that ends with it pulling harder.
    one_way: Array  # Whether the second body feels nothing of it.

    @staticmethod
    def of(
        nodes: Array,
        weights: Array,
        is_second: Array,
        bodies: Any,
        frames: Array | None = None,
        offsets: Any = 0.0,
        **laws: Any,
    ) -> Constraints:
        """Narrower rows are padded. Each law is one value, or one for each row."""
        count, spare = len(nodes), ((0, 0), (0, WIDTH - nodes.shape[1]))

        def column(values: Any, dtype: type, *width: int) -> Array:
            return np.broadcast_to(values, (count, *width)).astype(dtype, "C")

        return Constraints(
            column(np.pad(nodes, spare, "edge"), np.int32, WIDTH),
            column(np.pad(weights, spare), np.float64, WIDTH),
            np.pad(column(is_second, np.bool_, nodes.shape[1]), spare),
            column(bodies, np.int64, 2),
            column(nodes[:, :3] if frames is None else frames, np.int32, 3),
            column(offsets, np.float64, 3),
            np.zeros((count, 3)),
            **{name: column(value, type(_LAWS[name])) for name, value in (_LAWS | laws).items()},
        )

    @staticmethod
    def joined(tables: Sequence[Constraints]) -> Constraints:
        return Constraints(*map(np.concatenate, zip(NO_ROWS, *tables, strict=True)))

    def taken(self, rows: Array | slice) -> Constraints:
        return Constraints(*(column[rows] for column in self))

    @property
    def is_hard(self) -> Array:
        return self.stiffness == np.inf

    def runs(self) -> tuple[Array, Array]:
        """The first and the end row of each run that joins the same bodies in the same way."""
        kinds = np.column_stack([self.bodies, self.one_way, self.is_hard])
        firsts = np.flatnonzero(np.diff(kinds, axis=0, prepend=-1).any(axis=1))
        return firsts, np.append(firsts, len(kinds))[1:]

    def stepped(self, h: float, *, is_euler: bool = True) -> tuple[Array, Array]:
        """The stiffness in an implicit step, and the share of its first lag that damping keeps.

        A backward Euler step damps by itself, and that counts toward the damping.
        """
        viscous = np.maximum(self.damping / h - (self.stiffness if is_euler else 0), 0)
        return self.stiffness + viscous, viscous / (self.stiffness + viscous + 1e-300)

    def world_offsets(self, positions: Array) -> Array:
        return self.in_world(self.offsets, positions)

    def in_world(self, local: Array, positions: Array) -> Array:
        vectors, turning = np.zeros_like(local), local.any(axis=1)
        axes = triangle_axes(positions[self.frames[turning]])
        vectors[turning] = np.einsum("ra,rax->rx", local[turning], axes)
        return vectors


NO_ROWS = Constraints.of(np.zeros((0, WIDTH)), np.zeros((0, WIDTH)), np.array(False), 0)


class Source(Protocol):
    """What gives the table rows that join the same nodes on every frame."""

    def rows(self, inputs: Inputs, positions: Array, /) -> Constraints:
        """For a frame that starts with the nodes there."""


def triangle_axes(corners: Array) -> Array:
    """Along the first edge, across it, and along the normal."""
    along = units(corners[:, 1] - corners[:, 0])
    normal = units(np.cross(along, corners[:, 2] - corners[:, 0]))
    return np.stack([along, np.cross(normal, along), normal], axis=1)


def weighted(nodes: Array, weights: Array, positions: Array) -> Array:
    return np.einsum("rn,rnx->rx", weights, positions.take(nodes, axis=0))
