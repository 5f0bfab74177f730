"""The shape in which a body's material is free of stress. It need not be the one it starts in."""

from __future__ import annotations

from dataclasses import dataclass, replace

from pliant.arrays import Array


@dataclass(frozen=True, eq=False)
class RestShape:
    positions: Array  # By node, in the body's own space.
    edges: Array  # A rod's.
    faces: Array  # A cloth's.
    tets: Array
    tet_volumes: Array  # The material in each, which in a cage may be less than the whole tet.
    warp: Array | None = None  # By face, the material axis along which the threads run.

    def in_units_of(self, length: float) -> RestShape:
        return replace(
            self, positions=self.positions / length, tet_volumes=self.tet_volumes / length**3
        )
