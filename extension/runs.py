"""One pass of Live from the start frame: a simulation, and the frames that it has played."""

from __future__ import annotations

import numpy as np

import pliant
from pliant.arrays import Array


class Run:
    """It holds no Blender data. Bodies are known by the keys of their rigs."""

    def __init__(self, scene: pliant.Scene, keys: list[int], metres: float) -> None:
        self.simulation = pliant.Simulation(scene, warn=False)
        self.bodies = dict(zip(keys, self.simulation.model.bodies, strict=True))
        self.metres = metres
        self.inputs: dict[int, pliant.Inputs] = {}  # What each frame was stepped with.
        self.failure: str | None = None
        self._frames: dict[int, Array] = {}
        self._keep()

    @property
    def cached(self) -> range:
        return range(self.simulation.frame + 1 - len(self._frames), self.simulation.frame + 1)

    @property
    def is_complete(self) -> bool:
        """Whether it still holds every frame from the start."""
        return self.simulation.scene.frame_start in self._frames

    @property
    def size(self) -> int:
        """Of the cached frames, in bytes."""
        return len(self._frames) * self._frames[self.simulation.frame].nbytes

    def _keep(self) -> None:
        positions = self.simulation.solver.positions()
        self._frames[self.simulation.frame] = (positions / self.metres).astype(np.float32)

    def step(self, inputs: pliant.Inputs, limit: int) -> None:
        """Plays the next frame, and drops the earliest ones to stay within `limit` bytes."""
        try:
            self.simulation.step(inputs)
        except pliant.PliantError as error:
            self.failure = str(error)
            return
        self.inputs[self.simulation.frame] = inputs
        self._keep()
        while self.size > limit and len(self._frames) > 1:
            self.inputs.pop(self.cached[0], None)
            del self._frames[self.cached[0]]

    def nearest(self, time: float) -> float:
        return min(max(time, self.cached[0]), self.cached[-1])

    def nodes(self, key: int, time: float) -> Array:
        """A body's nodes in Blender units at a cached time, which may lie between two frames."""
        frame, share = divmod(time, 1)
        part = self.bodies[key].nodes
        nodes = self._frames[int(frame)][part]
        if not share:
            return nodes
        return nodes + np.float32(share) * (self._frames[int(frame) + 1][part] - nodes)
