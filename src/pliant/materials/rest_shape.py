"""The shape in which a body's material is free of stress. It need not be the one it starts in."""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from pliant.arrays import Array


@dataclass(frozen=True, eq=False)
class Frames:
    """Of a rod that twists."""

    edges: Array  # Rows of a start, an end and a ghost, in order along each strand.
    joints: Array  # Rows of two of those.
    turns: Array  # By joint: the quaternion of the second frame in the first, at rest,
    shares: Array  # and its share of the body's stiffness.
    stretches: Array  # By node, the strain that the edge which starts there has as it is modelled.


@dataclass(frozen=True, eq=False)
class RestShape:
    positions: Array  # By node, in the body's own space.
    edges: Array  # A rod's.
    faces: Array  # A cloth's.
    tets: Array
    tet_volumes: Array  # The material in each, which in a cage may be less than the whole tet.
    warp: Array | None = None  # The material axis along which the threads run.
    # By face, its corners, where cloth is made of panels that do not join at rest.
    pattern: Array | None = None
    shrinks: Array | None = None  # By node, its painted share of `shrink`.
    radii: Array | None = None  # By node of a rod, its share of `radius`.
    frames: Frames | None = None

    def sections(self, elements: Array, power: int) -> Array:
        """The mean over each of a power of those shares."""
        if self.radii is None:
            return np.ones(len(elements))
        return np.asarray((self.radii[elements] ** power).mean(axis=1))

    @property
    def triangles(self) -> Array:
        """The corners of each face."""
        return self.positions[self.faces] if self.pattern is None else self.pattern

    @property
    def face_shrinks(self) -> Array:
        shrinks = np.ones(len(self.positions)) if self.shrinks is None else self.shrinks
        return np.asarray(shrinks[self.faces].mean(axis=1))

    def in_units_of(self, length: float) -> RestShape:
        return replace(
            self,
            positions=self.positions / length,
            tet_volumes=self.tet_volumes / length**3,
            pattern=None if self.pattern is None else self.pattern / length,
        )
