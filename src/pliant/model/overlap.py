"""A place where the start frame is tangled."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from pliant.arrays import Array


def place_name(point: Array) -> str:
    return "({:.4g}, {:.4g}, {:.4g})".format(*point)


@dataclass(frozen=True, eq=False)
class Overlap:
    """Where two bodies start tangled, or one with itself."""

    bodies: tuple[str, str]
    crossed: bool  # If not, they only touch.
    points: Array  # Some of the places, in world space.
    vertices: tuple[Array, Array]  # Of each body's mesh, around all the places.

    @property
    def place(self) -> str:
        offsets = self.points - self.points.mean(axis=0)
        return place_name(self.points[np.linalg.norm(offsets, axis=1).argmin()].round(12) + 0.0)

    def __str__(self) -> str:
        first, second = self.bodies
        verb = "crossing" if self.crossed else "touching"
        return f"{first} starts {verb} {'itself' if first == second else second} near {self.place}"

    def of_sources(self, sources: Mapping[str, Array]) -> Overlap:
        """For bodies, by name, whose vertices stand for those of another mesh."""
        sides = zip(self.bodies, self.vertices, strict=True)
        first, second = (np.unique(sources[n][v]) if n in sources else v for n, v in sides)
        return replace(self, vertices=(first, second))

    def plain(self, names: Sequence[str]) -> dict[str, Any]:
        """For JSON, with each body as its place among these names."""
        return {
            "bodies": [names.index(name) for name in self.bodies],
            "crossed": self.crossed,
            "points": self.points.tolist(),
            "vertices": [each.tolist() for each in self.vertices],
        }

    @staticmethod
    def from_plain(plain: Mapping[str, Any], names: Sequence[str]) -> Overlap:
        (a, b), (first, second) = plain["bodies"], plain["vertices"]
        return Overlap(
            (names[a], names[b]),
            bool(plain["crossed"]),
            np.array(plain["points"], np.float64).reshape(-1, 3),
            (np.array(first, np.int64), np.array(second, np.int64)),
        )
