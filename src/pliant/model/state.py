"""What changes as a simulation runs."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from pliant.arrays import Array


@dataclass(frozen=True, eq=False)
class State:
    """All nodes of all bodies at one frame, in world space."""

    frame: int
    positions: Array
    velocities: Array
    # What the solver needs to go on bit for bit. Leave it out to start from a pose of your own.
    memory: Mapping[str, Array] = field(default_factory=dict)
