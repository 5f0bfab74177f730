"""Three-vectors as tuples, for kernels that branch. Tuples stay in registers."""

import math
from typing import Any, TypeAlias

import numba
from numba.core import cgutils
from numba.extending import intrinsic

from pliant.compute.jit import helper

Vector: TypeAlias = tuple[float, float, float]
NULL: Vector = (0.0, 0.0, 0.0)
_VECTOR = numba.types.UniTuple(numba.float64, 3)


def _addresses(context: Any, builder: Any, signature: Any, args: Any) -> list[Any]:
    array = context.make_array(signature.args[0])(context, builder, args[0])
    offset = builder.mul(args[1], args[1].type(3))
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, offset, array.nitems)
    first = builder.gep(array.data, [offset])
    return [builder.gep(first, [args[1].type(axis)]) for axis in range(3)]


def _holds_vectors(array: Any) -> bool:
    return bool(array.layout == "C" and array.dtype == numba.float64)


@intrinsic
def row(_typing: Any, array: Any, index: Any) -> Any:
    """Vector `index` of a contiguous float64 array whose last axis has three entries.

    Numba's own indexing multiplies by a stride and checks for a negative index at every access.
    Here an index must not be negative.
    """

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        values = [
            builder.load(address) for address in _addresses(context, builder, signature, args)
        ]
        return context.make_tuple(builder, _VECTOR, values)

    return (_VECTOR(array, numba.int64), generate) if _holds_vectors(array) else None


@intrinsic
def put(_typing: Any, array: Any, index: Any, vector: Any) -> Any:
    """Writes what `row` reads."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> None:
        for axis, address in enumerate(_addresses(context, builder, signature, args)):
            builder.store(builder.extract_value(args[2], axis), address)

    return (numba.void(array, numba.int64, _VECTOR), generate) if _holds_vectors(array) else None


@helper
def add(a: Vector, b: Vector) -> Vector:
    return a[0] + b[0], a[1] + b[1], a[2] + b[2]


@helper
def subtract(a: Vector, b: Vector) -> Vector:
    return a[0] - b[0], a[1] - b[1], a[2] - b[2]


@helper
def scale(factor: float, a: Vector) -> Vector:
    return factor * a[0], factor * a[1], factor * a[2]


@helper
def dot(a: Vector, b: Vector) -> float:
    return a[0] * b[0] + a[1] * b[1] + a[2] * b[2]


@helper
def cross(a: Vector, b: Vector) -> Vector:
    return a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]


@helper
def norm(a: Vector) -> float:
    return math.sqrt(dot(a, a))


@helper
def across(a: Vector, unit: Vector) -> Vector:
    """Its part at right angles to that."""
    return subtract(a, scale(dot(a, unit), unit))
