"""A baked body as other programs hold one: a mesh or curves, under a pose."""

import re
import warnings
from collections.abc import Callable, Iterable

import numpy as np

from pliant.arrays import Array, arange
from pliant.bakes.interchange.poses import Poses, fitted_poses, has_moved
from pliant.bakes.reading import Bake
from pliant.errors import PliantWarning
from pliant.geometry.topology import first_twins, uncollapsed
from pliant.scene.body import Kind

# Each call gives the bake's frames, and reports progress as they are taken.
Frames = Callable[[], Iterable[int]]

_NOT_TEXT = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")  # To XML 1.0.


def label_of(name: str) -> str:
    """A name with escapes in place of the few characters that no text file can hold."""
    return _NOT_TEXT.sub(lambda found: ascii(found[0])[1:-1], name)


class Track:
    """Frames are read as they are asked for. Only the poses are held for all of them."""

    def __init__(self, bake: Bake, name: str) -> None:
        self.bake, self.name, self.label = bake, name, label_of(name)
        self.vertices = arange(len(bake.embedding(name)))  # Those of the bake that it keeps.
        self._merged = self.vertices  # For each of the bake's, its place among those.
        self.place = bake.bodies.index(name)
        entry = bake.manifest["bodies"][self.place]
        self.kind = Kind(entry["kind"])
        self.triangles, self.edges = bake.triangles(name), bake.edges(name)
        self.radius = float(entry["settings"]["radius"]) if len(self.edges) else 0.0
        if self.radius and entry["settings"].get("radius_weights", {}).get("count"):
            warnings.warn(
                f"{self.label}: a bake does not hold radius_weights, so it is shown at its full "
                "radius throughout.",
                PliantWarning,
                stacklevel=2,
            )
        poses = fitted_poses(bake, name)
        self.poses = poses or Poses.fixed_at(bake.origin(name))
        self.deforms = not poses and entry["samples"] > 1 and self._nodes_move()
        if self.kind is Kind.CLOTH and bake.can_fail(name):
            self._merge_copies()

    @property
    def moves(self) -> bool:
        return self.deforms or self.poses.are_animated

    def _nodes_move(self) -> bool:
        nodes = (self.bake.nodes(self.name, frame) for frame in self.bake.frames)
        first = next(nodes)
        return any(has_moved(first, later) for later in nodes)

    def _merge_copies(self) -> None:
        """Cloth that can tear has a vertex for each corner. Those that never part become one."""
        twins = np.zeros_like(self.vertices)
        for frame in self.bake.frames if self.deforms else self.bake.frames[:1]:
            points = self.bake.positions(self.name, frame)
            if (points != points[twins]).any():
                pairs = twins * len(twins) + first_twins(points)
                _, firsts, groups = np.unique(pairs, return_index=True, return_inverse=True)
                twins = firsts[groups].astype(np.int64)
        self.vertices, self._merged = np.unique(twins, return_inverse=True)
        self.triangles = uncollapsed(self._merged[self.triangles])

    def positions(self, frame: int) -> Array:
        """In world space."""
        points = self.bake.positions(self.name, frame)
        return points if len(points) == len(self.vertices) else points[self.vertices]

    def shape(self, frame: int) -> Array:
        """In the space of its first pose. Unless it deforms, the first frame's serves for all."""
        return np.asarray(
            (self.positions(frame) - self.poses.locations[0]) @ self.poses.rotations[0]
        )

    def stress(self, frame: int) -> Array:
        """A vertex has the mean of those that were merged into it."""
        sums = np.bincount(self._merged, self.bake.stress(self.name, frame))
        return sums / np.bincount(self._merged)
