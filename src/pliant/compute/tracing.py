"""Scalars that record arithmetic instead of doing it, which turns a formula into a compiler."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any, Protocol

from numpy.lib.mixins import NDArrayOperatorsMixin

from pliant.compute.algebra import Scalar


class Emitter(Protocol):
    """A code generator for one target."""

    def emit(self, operation: str, *operands: Any) -> Any:
        """Appends the NumPy function of that name. Operands are earlier results or floats."""


@dataclass(frozen=True, eq=False)
class Traced(NDArrayOperatorsMixin):
    emitter: Emitter
    value: Any

    def __array_ufunc__(self, ufunc: Any, method: str, *args: Any, **options: Any) -> Scalar:
        if method != "__call__" or options:  # Refuses `+=`, which would mutate an array input.
            return NotImplemented
        folded = _fold(ufunc.__name__, args)
        if folded is not None:
            return folded
        operands = (arg.value if isinstance(arg, Traced) else float(arg) for arg in args)
        return Traced(self.emitter, self.emitter.emit(ufunc.__name__, *operands))

    def __array_function__(self, function: Any, _types: Any, args: Any, options: Any) -> Scalar:
        return self.__array_ufunc__(function, "__call__", *args, **options)

    def __bool__(self) -> bool:
        raise TypeError("element maths cannot branch: use select")


def _fold(operation: str, args: tuple[Any, ...]) -> Scalar | None:
    """Drops arithmetic on constant zeros and ones, which IEEE rules forbid a compiler to do.

    A dense formula over sparse constants, such as a lattice's shape gradients, then costs only
    its non-zero terms.
    """
    if len(args) != 2 or all(isinstance(arg, Traced) for arg in args):
        return None
    traced_first = isinstance(args[0], Traced)
    traced, constant = args if traced_first else args[::-1]
    match operation, float(constant):
        case "multiply", 0.0:
            return 0.0
        case ("multiply", 1.0) | ("add", 0.0):
            return traced
        case "divide", 1.0 if traced_first:
            return traced
        case "multiply", -1.0:
            return -traced
        case "subtract", 0.0:
            return traced if traced_first else -traced
    return None
