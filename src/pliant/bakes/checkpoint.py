"""A simulation's state on disk, at full precision."""

from pathlib import Path

import numpy as np

from pliant.errors import InputError, about
from pliant.formats import retrying
from pliant.formats.npz import read_arrays, write_arrays
from pliant.model.state import State

_MEMORY = "memory/"


def write_checkpoint(path: Path, state: State) -> None:
    pose = {"positions": state.positions, "velocities": state.velocities}
    memory = {_MEMORY + name: array for name, array in state.memory.items()}
    write_arrays(path, {"frame": np.array(state.frame, np.int64), **pose, **memory})


def read_checkpoint(path: Path) -> State:
    with about(path.name), retrying.opened(path, "rb") as file:
        arrays = read_arrays(file)
        try:
            own = int(arrays.pop("frame")), arrays.pop("positions"), arrays.pop("velocities")
        except (KeyError, TypeError):
            raise InputError("it is not a checkpoint. Bake again.") from None
    return State(*own, memory={name.removeprefix(_MEMORY): a for name, a in arrays.items()})
