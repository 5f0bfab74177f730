"""Animated values."""

from __future__ import annotations

import math
from bisect import bisect_right
from collections.abc import Iterable
from dataclasses import dataclass
from operator import itemgetter
from typing import Any

import numpy as np


@dataclass(frozen=True, init=False)
class Keys:
    """A setting's value at some frames: linear between them, and constant beyond the ends."""

    keys: tuple[Any, ...]

    def __init__(self, keys: Iterable[Any]) -> None:
        """From (frame, value) pairs. The setting that receives them checks them."""
        object.__setattr__(self, "keys", tuple(keys))

    def at(self, frame: float) -> Any:
        after = bisect_right(self.keys, frame, key=itemgetter(0))
        near = self.keys[max(after - 1, 0) : after + 1]
        frames, values = (np.array(column, float) for column in zip(*near, strict=True))
        if values.ndim == 1:
            return float(np.interp(frame, frames, values))
        return tuple(float(np.interp(frame, frames, axis)) for axis in values.T)


def blend_at(keys: Keys, frame: float) -> Any:
    """`Keys.at` for values that are whole arrays."""
    place = float(np.interp(frame, [key[0] for key in keys.keys], range(len(keys.keys))))
    before, after = keys.keys[int(place)][1], keys.keys[math.ceil(place)][1]
    return before + (place - int(place)) * (after - before)


def value_at(value: Any, frame: float) -> Any:
    return value.at(frame) if isinstance(value, Keys) else value
