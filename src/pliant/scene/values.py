"""The types of value that a setting can hold. Each checks a value and gives its standard form.

A refusal is a `ValueError` whose text completes "<setting> is <value>, but it must be ...".
"""

from __future__ import annotations

from dataclasses import dataclass
from enum import StrEnum
from numbers import Real
from typing import Any, Protocol

import numpy as np

from pliant.arrays import Array


class ValueType(Protocol):
    def check(self, value: Any) -> Any: ...

    def __str__(self) -> str:
        """What is allowed, such as "a number from 0 to 1"."""


def _is_sequence(value: Any) -> bool:
    return isinstance(value, list | tuple | range) or (
        isinstance(value, np.ndarray) and value.ndim > 0
    )


@dataclass(frozen=True)
class Number:
    low: float
    high: float

    def check(self, value: Any) -> float:
        # The slack lets a bound pass after rounding to float32, as Blender stores it.
        low, high = self.low - 1e-7 * abs(self.low), self.high + 1e-7 * abs(self.high)
        if isinstance(value, bool) or not isinstance(value, Real) or not low <= value <= high:  # type: ignore[operator]
            raise ValueError(self)
        return float(value)

    def __str__(self) -> str:
        return f"a number from {self.low:g} to {self.high:g}"


@dataclass(frozen=True)
class Integer(Number):
    def check(self, value: Any) -> int:
        if super().check(value) != int(value) or not self.low <= value <= self.high:
            raise ValueError(self)
        return int(value)

    def __str__(self) -> str:
        return f"a whole number from {self.low:,.0f} to {self.high:,.0f}"


FRAME = Integer(-10_000_000, 10_000_000)


@dataclass(frozen=True)
class Vector:
    limit: float

    def check(self, value: Any) -> tuple[float, ...]:
        if not _is_sequence(value) or len(value) != 3:
            raise ValueError(self)
        try:
            return tuple(Number(-self.limit, self.limit).check(entry) for entry in value)
        except ValueError:
            raise ValueError(self) from None

    def __str__(self) -> str:
        return f"three numbers from {-self.limit:g} to {self.limit:g}"


@dataclass(frozen=True)
class Scale(Vector):
    def check(self, value: Any) -> tuple[float, ...]:
        factors = super().check(value if _is_sequence(value) else (value,) * 3)
        if 0 in factors:
            raise ValueError(self)
        return factors

    def __str__(self) -> str:
        return f"one number or three from {-self.limit:g} to {self.limit:g}, and not 0"


@dataclass(frozen=True)
class Inertia:
    """Its standard form is xx, yy, zz, xy, xz and yz."""

    def check(self, value: Any) -> tuple[float, ...]:
        if not _is_sequence(value) or len(value) not in (3, 6):
            raise ValueError(self)
        xx, yy, zz, xy, xz, yz = (*map(Number(-1e18, 1e18).check, value), 0.0, 0.0, 0.0)[:6]
        if not np.linalg.eigvalsh([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])[0] > 0:
            raise ValueError(self)
        return xx, yy, zz, xy, xz, yz

    def __str__(self) -> str:
        return "the moments [xx, yy, zz] or [xx, yy, zz, xy, xz, yz], positive about every axis"


@dataclass(frozen=True)
class Switch:
    def check(self, value: Any) -> bool:
        if not isinstance(value, bool | np.bool_):
            raise ValueError(self)
        return bool(value)

    def __str__(self) -> str:
        return "true or false"


@dataclass(frozen=True)
class Choice:
    options: type[StrEnum]

    def check(self, value: Any) -> StrEnum:
        if not isinstance(value, str) or value.strip().lower() not in list(self.options):
            raise ValueError(self)
        return self.options(value.strip().lower())

    def __str__(self) -> str:
        *others, last = (f'"{option}"' for option in self.options)
        return f"{', '.join(others)} or {last}"


@dataclass(frozen=True)
class Text:
    def check(self, value: Any) -> str:
        if not isinstance(value, str):
            raise ValueError(self)
        return value.strip()

    def __str__(self) -> str:
        return "text in quotes"


@dataclass(frozen=True)
class Name(Text):
    """Of another body, whose spaces count."""

    def check(self, value: Any) -> str:
        return str(value) if super().check(value) else ""

    def __str__(self) -> str:
        return "a body's name in quotes"


def _table(value: Any, row: tuple[int, ...], refusal: object) -> Array:
    """A read-only array of non-negative numbers whose first column holds vertex indices."""
    if not _is_sequence(value):
        raise ValueError(refusal)
    try:
        table = np.array(value) if len(value) else np.zeros((0, *row))
    except (TypeError, ValueError):
        raise ValueError(refusal) from None
    if table.dtype.kind not in "iuf" or table.shape[1:] != row or not table.ndim:
        raise ValueError(refusal)
    indices = table[:, 0] if row else table
    if not ((table >= 0) & (table < 2**31)).all() or (indices % 1).any():
        raise ValueError(refusal)
    table = table.astype(np.float64 if row else np.int64)
    table.flags.writeable = False
    return table


@dataclass(frozen=True)
class Indices:
    def check(self, value: Any) -> Array:
        return _table(value, (), self)

    def __str__(self) -> str:
        return "a list of vertex indices, counted from 0"


@dataclass(frozen=True)
class Weights:
    def check(self, value: Any) -> Array:
        table = _table(value, (2,), self)
        if (table[:, 1] > 1).any():
            raise ValueError(self)
        return table

    def __str__(self) -> str:
        return "a list of [vertex index, weight from 0 to 1] pairs"


@dataclass(frozen=True)
class Edges:
    def check(self, value: Any) -> Array:
        table = _table(value, (2,), self)
        if (table % 1).any():
            raise ValueError(self)
        return table

    def __str__(self) -> str:
        return "a list of [a, b] pairs of vertex indices"


@dataclass(frozen=True)
class Stitches:
    """Their standard form is rows of a, b, c and t."""

    def check(self, value: Any) -> Array:
        if _is_sequence(value) and all(map(_is_sequence, value)):
            value = [[*row, row[1], 0] if len(row) == 2 else row for row in value]
        table = _table(value, (4,), self)
        if (table[:, :3] % 1).any() or (table[:, 3] > 1).any():
            raise ValueError(self)
        return table

    def __str__(self) -> str:
        return "a list of [a, b] or [a, b, c, t], with vertex indices and a share t from 0 to 1"


@dataclass(frozen=True)
class Rows:
    width: int = 3

    def check(self, value: Any) -> Array:
        if not _is_sequence(value):
            raise ValueError(self)
        try:
            rows = np.array(value) if len(value) else np.zeros((0, self.width))
        except (TypeError, ValueError):
            raise ValueError(self) from None
        if rows.dtype.kind not in "iuf" or rows.shape[1:] != (self.width,):
            raise ValueError(self)
        rows = rows.astype(np.float64)
        if not (abs(rows) <= 1e12).all():
            raise ValueError(self)
        rows.flags.writeable = False
        return rows

    def __str__(self) -> str:
        return f"a list of rows of {self.width} numbers"


@dataclass(frozen=True)
class Points(Rows):
    def check(self, value: Any) -> Array:
        points = super().check(value)
        if len(points) and not np.ptp(points, axis=0).any():
            raise ValueError(self)
        return points

    def __str__(self) -> str:
        return "a list of two or more different [x, y, z] points"
