"""What changes as a simulation runs."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from numbers import Integral

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.scene.fingerprint import array_digest


@dataclass(frozen=True, eq=False)
class State:
    """All nodes of all bodies at one frame, in world space."""

    frame: int
    positions: Array
    velocities: Array
    # What the solver needs to go on bit for bit. It is dropped where the pose has been changed.
    memory: Mapping[str, Array] = field(default_factory=dict)

    def checked(self, shape: tuple[int, ...]) -> State:
        """With float64 arrays of this shape, or else an `InputError`."""
        if not isinstance(self.frame, Integral):
            raise InputError(f"A state's frame is {self.frame!r}, but must be a whole number.")
        try:
            x, v = (np.asarray(array, np.float64) for array in (self.positions, self.velocities))
        except (TypeError, ValueError):
            x = v = np.zeros(0)
        if not all(array.shape == shape and (abs(array) < 1e15).all() for array in (x, v)):
            raise InputError(f"A state of this scene needs finite arrays of shape {shape}.")
        return replace(self, frame=int(self.frame), positions=x, velocities=v)


def memory_digest(*arrays: Array) -> Array:
    """A digest in a form that `State.memory` can hold."""
    return np.frombuffer(bytes.fromhex(array_digest(*arrays)), np.uint8)


def under(memory: Mapping[str, Array], prefix: str) -> dict[str, Array]:
    return {key.removeprefix(prefix): a for key, a in memory.items() if key.startswith(prefix)}
