"""From keys on joints to keys on links.

A link swings along an arc, so it gets a key on every frame on which anything moves. The keys span
those of the joints, whatever the scene's frames: a longer bake is then still the same scene.
"""

import math
from collections.abc import Callable, Iterable, Mapping
from itertools import pairwise
from typing import Any

import numpy as np

from pliant.arrays import Array
from pliant.errors import InputError
from pliant.geometry.rotations import euler_degrees
from pliant.scene.joints import SLACK, Joint
from pliant.scene.keys import Keys
from pliant.scene.settings import Effect, Setting
from pliant.scene.values import Number

_MOST_FRAMES = 100_000


def checked_joints(values: Any, find: Callable[[str], Joint]) -> dict[str, float | Keys]:
    if not isinstance(values, Mapping | None):
        raise InputError('joints must be given by name: joints = { "elbow" = 0.5 }.')
    return {name: _checked(find(name), value) for name, value in (values or {}).items()}


def _checked(joint: Joint, value: Any) -> float | Keys:
    label = f'joint "{joint.name}"'
    checked = Setting(0.0, Number(-1e6, 1e6), joint.unit, Effect.NEXT_FRAME, "").check(label, value)
    for frame, number in checked.keys if isinstance(checked, Keys) else [(None, checked)]:
        if not joint.lower - SLACK <= number <= joint.upper + SLACK:
            when = "" if frame is None else f" at frame {frame:g}"
            fits = joint.unit == "rad" and joint.lower <= math.radians(number) <= joint.upper
            hint = f" If you meant degrees, write {math.radians(number):.4g}." * (
                fits and abs(number) > math.tau
            )
            raise InputError(
                f"{label} is {number:.8g}{when}, outside its limits. Give a value from "
                f"{joint.lower:.8g} to {joint.upper:.8g} ({joint.unit}).{hint}"
            )
    return checked


def sampled(value: Any, frames: Array) -> Array:
    """A number, a vector or their `Keys`, with a row for each frame."""
    keys = value.keys if isinstance(value, Keys) else [(0.0, value)]
    times, values = (np.array(column, float) for column in zip(*keys, strict=True))
    columns = [np.interp(frames, times, column) for column in values.reshape(len(times), -1).T]
    return np.column_stack(columns).reshape(len(frames), *values.shape[1:])


def moving_frames(values: Iterable[Any]) -> Array:
    """The whole frames that bound and fill each stretch over which any of `values` changes."""
    stretches = sorted(
        (math.floor(start), math.ceil(end))
        for value in values
        if isinstance(value, Keys)
        for (start, first), (end, last) in pairwise(value.keys)
        if first != last
    )
    runs: list[range] = []
    for start, end in stretches:
        if runs and start < runs[-1].stop:
            runs[-1] = range(runs[-1].start, max(runs[-1].stop, end + 1))
        else:
            runs.append(range(start, end + 1))
    if (count := sum(map(len, runs))) > _MOST_FRAMES:
        raise InputError(
            f"its keys move it on {count:,} frames, but the most is {_MOST_FRAMES:,}. "
            "Bring the far keys nearer."
        )
    return np.array([frame for run in runs for frame in run] or [0], float)


def rounded(values: Array) -> Array:
    """Without the last digits, which differ between machines and would reach the fingerprint."""
    return np.round(values, 10) + 0.0


def placement(frames: Array, poses: Array) -> dict[str, Any]:
    """A body's `location` and `rotation`, from its pose (4, 4) on each frame."""
    turns = np.round(poses[:, :3, :3], 13) + 0.0  # Noise would decide between 180 and -180.
    angles = np.unwrap([euler_degrees(turn) for turn in turns], period=360, axis=0)
    return {
        "location": _keyed(frames, rounded(poses[:, :3, 3])),
        "rotation": _keyed(frames, rounded(angles)),
    }


def _keyed(frames: Array, rows: Array) -> Any:
    """With no key where nothing changes."""
    changes = np.diff(rows, axis=0).any(axis=1)
    if not changes.any():
        return tuple(rows[0].tolist())
    kept = np.append(changes, False) | np.append(False, changes)
    return Keys(zip(frames[kept].tolist(), rows[kept].tolist(), strict=True))
