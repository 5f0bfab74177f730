"""What a name can stand for while Python is being translated.

Whatever is known beforehand stays an ordinary Python object, and tuples stay tuples. Only numbers
that a shader works out become code.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

# A shader need not support infinities, or numbers too small for float32.
HUGE, TINY = 3e38, 1e-30
TABLE = 320  # The most arrays and numbers that a shader is given.


class Kind(IntEnum):
    """Two kinds meet in the later one."""

    BOOL = 0
    INT = 1
    WIDE = 2  # A 64-bit integer. All but storing it and testing for equality use its low word.
    REAL = 3

    @property
    def wgsl(self) -> str:
        return ("bool", "i32", "vec2<i32>", "f32")[self]


@dataclass(frozen=True)
class Value:
    code: str
    kind: Kind
    is_global: bool = False  # Whether the code means the same in every function.


@dataclass(frozen=True)
class View:
    """A contiguous array. Its offset is in words."""

    offset: Any
    shape: tuple[Any, ...]
    kind: Kind
    is_atomic: bool = False

    @property
    def words(self) -> int:
        return 2 if self.kind is Kind.WIDE else 1


class Span(NamedTuple):
    """A `range`. A step that is not known beforehand must be positive."""

    start: Any
    stop: Any
    step: Any


class Bundle:
    """A named tuple of arrays, which every function can reach and so is never passed."""

    def __init__(self, fields: dict[str, Any]) -> None:
        vars(self).update(fields)

    def __getitem__(self, place: int) -> Any:
        return [*vars(self).values()][place]


class MismatchError(TypeError):
    """Two paths give one name things of different build."""


def is_number(value: Any) -> bool:
    return isinstance(value, Value | bool | int | float)


def plain(value: Any) -> Any:
    return value.item() if isinstance(value, np.generic) else value


def kind_of(value: Any) -> Kind:
    if isinstance(value, Value):
        return value.kind
    if not is_number(value):
        raise TypeError(f"{value!r} is not a number")
    return (
        Kind.BOOL if isinstance(value, bool) else Kind.INT if isinstance(value, int) else Kind.REAL
    )


def _literal(value: float, kind: Kind) -> str:
    if kind is Kind.BOOL:
        return "true" if value else "false"
    if kind is Kind.REAL:
        size = min(abs(value), HUGE)
        size = TINY if 0 < size < 1e-37 else size
        return f"({-float(size)!r}f)" if value < 0 else f"{float(size)!r}f"
    if kind is Kind.WIDE:
        return f"vec2<i32>({_literal(value, Kind.INT)}, 0)"
    return f"i32({(int(value) + 2**31) % 2**32 - 2**31})"


def spelt(value: Any, kind: Kind) -> str:
    """The code of a number, as one of this kind."""
    if not isinstance(value, Value):
        kind_of(value)
        return _literal(value, kind)
    if value.kind is kind:
        return value.code
    if kind is Kind.WIDE:
        return f"vec2<i32>({spelt(value, Kind.INT)}, 0)"
    return f"{kind.wgsl}({value.code}{'.x' * (value.kind is Kind.WIDE)})"


def mapped(function: Callable[..., Any], first: Any, *others: Any) -> Any:
    """Applies a function to the numbers that stand in the same place in things of one build."""
    every = (first, *others)
    if all(map(is_number, every)):
        return function(*every)
    if all(isinstance(each, tuple) and len(each) == len(first) for each in every):
        parts = [mapped(function, *column) for column in zip(*every, strict=True)]
        return type(first)(*parts) if hasattr(first, "_fields") else tuple(parts)
    if all(
        isinstance(each, View) and (each.kind, each.is_atomic) == (first.kind, first.is_atomic)
        for each in every
    ):
        offset, shape = mapped(function, *((view.offset, view.shape) for view in every))
        return View(offset, shape, first.kind, first.is_atomic)
    if any(other is not first for other in others):
        raise MismatchError("a name holds different things on different paths")
    return first


def numbers_in(thing: Any) -> list[Any]:
    found: list[Any] = []
    mapped(found.append, thing)
    return found
