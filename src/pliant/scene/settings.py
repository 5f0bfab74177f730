"""The one declaration of a setting.

Validation, scene files, the fingerprint, Blender's properties and the reference page all read it.
"""

from __future__ import annotations

import dataclasses
import reprlib
from collections.abc import Iterable, Mapping
from difflib import get_close_matches
from enum import StrEnum
from itertools import pairwise
from typing import Any

from pliant.errors import InputError
from pliant.scene.keys import Keys
from pliant.scene.values import Number, ValueType, Weights

_FRAME = Number(-1e9, 1e9)


class Effect(StrEnum):
    """What a change to a setting invalidates."""

    NONE = "nothing"
    NEXT_FRAME = "next frame"  # Such a setting can be animated.
    RESTART = "restart"
    REMESH = "remesh"


@dataclasses.dataclass(frozen=True)
class Setting:
    default: Any  # None leaves the choice to Pliant, as the description says.
    type: ValueType
    unit: str
    effect: Effect
    description: str
    kinds: tuple[str, ...] = ()  # The kinds of body that it applies to; none means all.
    moves: bool = False  # Whether keys on it move a collider or a hook.
    released: Any = None  # The default of 0.1.0, if it was another. Its bakes were made with that.

    @property
    def animatable(self) -> bool:
        return self.effect is Effect.NEXT_FRAME

    def check(self, name: str, value: Any) -> Any:
        """The value in its standard form, or an `InputError` that says what is allowed."""
        if value is None and self.default is None:
            return None
        if isinstance(value, Keys | Mapping):
            return self._check_keys(name, value)
        return self._check_one(name, value)

    def _check_one(self, name: str, value: Any) -> Any:
        try:
            return self.type.check(value)
        except (ValueError, OverflowError):
            unit = f" ({self.unit})" if self.unit else ""
            raise InputError(
                f"{name} is {reprlib.repr(value)}, but must be {self.type}{unit}."
            ) from None

    def _check_keys(self, name: str, value: Keys | Mapping[str, Any]) -> Keys:
        if not (self.animatable or self.moves or isinstance(self.type, Weights)):
            if isinstance(value, Mapping) and "keys" not in value:
                raise InputError(f"{name} is a table, but must be {self.type}.")
            raise InputError(f"{name} cannot be animated; give it {self.type}.")
        try:
            (pairs,) = (
                (value.keys,)
                if isinstance(value, Keys)
                else (value[key] for key in {"keys", *value})
            )
            timed = [(_FRAME.check(frame), entry) for frame, entry in pairs]
        except (ValueError, TypeError, KeyError, OverflowError):
            timed = []
        if not timed or any(a[0] >= b[0] for a, b in pairwise(timed)):
            raise InputError(
                f"{name} must be keyed as {{ keys = [[frame, value], ...] }}, with rising frames."
            )
        return Keys(
            (frame, self._check_one(f"{name} at frame {frame:g}", entry)) for frame, entry in timed
        )


def setting(
    default: Any,
    value_type: ValueType,
    unit: str,
    effect: Effect,
    description: str,
    kinds: tuple[str, ...] = (),
    *,
    moves: bool = False,
    released: Any = None,
) -> Any:
    """A dataclass field that is a setting."""
    declaration = Setting(default, value_type, unit, effect, description, kinds, moves, released)
    return dataclasses.field(default=default, metadata={"setting": declaration})


def settings_of(owner: type) -> dict[str, Setting]:
    return {f.name: f.metadata["setting"] for f in dataclasses.fields(owner) if f.metadata}


def check_settings(instance: Any) -> None:
    """Puts each setting of a frozen dataclass in its standard form."""
    for name, declaration in settings_of(type(instance)).items():
        object.__setattr__(instance, name, declaration.check(name, getattr(instance, name)))


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or else lists them."""
    known = list(known)
    if nearest := get_close_matches(word.lower(), known, n=1):
        return f'Did you mean "{nearest[0]}"?'
    return f"Choose from: {', '.join(known)}."
