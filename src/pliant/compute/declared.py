"""The arrays that stages are given declare their type and their role once, as annotations:

    class Layout(NamedTuple):
        places: Output[State[Float32]]

Checkpoints, a GPU's transfers and a program's check of types all follow from them. A nested tuple's
arrays that name no role have that of the field which holds the tuple.
"""

from __future__ import annotations

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from enum import Flag, auto
from functools import cache
from typing import Annotated, Any, NamedTuple, TypeAlias, TypeVar, get_type_hints

import numpy as np

from pliant.arrays import Array, Float64

T = TypeVar("T")


class Role(Flag):
    CONSTANT = auto()  # It is set before the first frame.
    INPUT = auto()  # The host writes it for each frame, and may change its size.
    STRETCHED = auto()  # An input that is written again for each stretch of a frame.
    STATE = auto()  # Stages carry it from frame to frame, so a checkpoint holds it.
    LASTING = auto()  # State that belongs to the material, and so outlives a change of pose.
    SCRATCH = auto()  # Stages write it before they read it.
    ATOMIC = auto()  # Scratch that a GPU's threads count in.
    OUTPUT = auto()  # The host reads it after each frame.


Constant: TypeAlias = Annotated[T, Role.CONSTANT]
Input: TypeAlias = Annotated[T, Role.INPUT]
Stretched: TypeAlias = Annotated[T, Role.STRETCHED]
State: TypeAlias = Annotated[T, Role.STATE]
Lasting: TypeAlias = Annotated[T, Role.STATE | Role.LASTING | Role.OUTPUT]
Scratch: TypeAlias = Annotated[T, Role.SCRATCH]
Atomic: TypeAlias = Annotated[T, Role.ATOMIC]
Output: TypeAlias = Annotated[T, Role.OUTPUT]


@dataclass(frozen=True)
class InWorld:
    """Marks world coordinates, which a GPU measures from a centre so that float32 suffices."""

    origin: Callable[[Array], Any]  # From that centre, what to take off the array.


_WIDE = "wide"
Keys64: TypeAlias = Annotated[Array, np.int64, _WIDE]  # They need all 64 bits on a GPU too.
WorldPoints: TypeAlias = Annotated[Float64, InWorld(lambda centre: centre)]


class Declared(NamedTuple):
    path: str  # Dotted, from the outermost tuple.
    array: Array
    dtype: type
    role: Role
    is_wide: bool
    in_world: InWorld | None


@cache
def _marks(owner: type) -> dict[str, tuple[Any, ...]]:
    hints = get_type_hints(owner, include_extras=True)
    return {name: getattr(hint, "__metadata__", ()) for name, hint in hints.items()}


def declared_arrays(owner: Any, prefix: str = "", outer: Role | None = None) -> Iterator[Declared]:
    """Raises `TypeError` for an array that has no declared type or role."""
    kind: type = type(owner)
    for name, marks in _marks(kind).items():
        value, path, role = getattr(owner, name), prefix + name, Role(0)
        for mark in marks:
            role |= mark if isinstance(mark, Role) else Role(0)
        if hasattr(value, "_fields"):
            yield from declared_arrays(value, f"{path}.", role or outer)
        elif isinstance(value, np.ndarray):
            dtype = next((mark for mark in marks if isinstance(mark, type)), None)
            if not (dtype and (own := role or outer)):
                raise TypeError(f"{kind.__name__}.{name} must declare its type and its role")
            in_world = next((mark for mark in marks if isinstance(mark, InWorld)), None)
            yield Declared(path, value, dtype, own, _WIDE in marks, in_world)


def check_types(owner: Any) -> None:
    for each in declared_arrays(owner):
        if each.array.dtype != each.dtype:
            wanted = each.dtype.__name__
            raise TypeError(f"{each.path} holds {each.array.dtype}, but is declared {wanted}")


def arrays_with(role: Role, owner: Any) -> dict[str, Array]:
    """By path."""
    return {each.path: each.array for each in declared_arrays(owner) if role in each.role}
