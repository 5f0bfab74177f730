"""Four float64 in one vector register, for sparse kernels that cannot put an element in each lane.

Offsets count entries of a contiguous array.
"""

from collections.abc import Callable
from typing import Any, TypeAlias

import numba
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, models, register_model

Quad: TypeAlias = Any
_I32 = ir.IntType(32)
_VECTOR = ir.VectorType(ir.DoubleType(), 4)


class _QuadType(numba.types.Type):
    def __init__(self) -> None:
        super().__init__(name="Quad")


@register_model(_QuadType)
class _QuadModel(models.PrimitiveModel):
    def __init__(self, manager: Any, kind: Any) -> None:
        super().__init__(manager, kind, _VECTOR)


_QUAD = _QuadType()


def _address(context: Any, builder: Any, array: Any, args: Any) -> Any:
    view = context.make_array(array)(context, builder, args[0])
    if context.enable_boundscheck:
        cgutils.do_boundscheck(context, builder, builder.add(args[1], args[1].type(3)), view.nitems)
    vector = ir.VectorType(view.data.type.pointee, 4)
    return builder.bitcast(builder.gep(view.data, [args[1]]), vector.as_pointer())


def _picked(builder: Any, a: Any, b: Any, *lanes: int) -> Any:
    return builder.shuffle_vector(a, b, ir.VectorType(_I32, 4)(list(lanes)))


@intrinsic
def load(_typing: Any, array: Any, offset: Any) -> Any:
    """From float64 or float32."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        quad = builder.load(_address(context, builder, array, args), align=4)
        return quad if quad.type == _VECTOR else builder.fpext(quad, _VECTOR)

    return (_QUAD(array, numba.int64), generate) if array.layout == "C" else None


@intrinsic
def store(_typing: Any, array: Any, offset: Any, quad: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        address = _address(context, builder, array, args)
        kind = address.type.pointee
        builder.store(args[2] if kind == _VECTOR else builder.fptrunc(args[2], kind), address, 4)

    return (numba.void(array, numba.int64, _QUAD), generate) if array.layout == "C" else None


@intrinsic
def spread(_typing: Any, value: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        one = builder.insert_element(_VECTOR(None), args[0], _I32(0))
        return _picked(builder, one, one, 0, 0, 0, 0)

    return _QUAD(numba.float64), generate


@intrinsic
def first_three(_typing: Any, quad: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        lanes = [builder.extract_element(args[0], _I32(lane)) for lane in range(3)]
        return context.make_tuple(builder, signature.return_type, lanes)

    return numba.types.UniTuple(numba.float64, 3)(_QUAD), generate


@intrinsic
def last_three(_typing: Any, quad: Any) -> Any:
    """Moved to the front, so that a load can end where an array does."""

    def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        return _picked(builder, args[0], args[0], 1, 2, 3, 3)

    return _QUAD(_QUAD), generate


@intrinsic
def transposed(_typing: Any, rows: Any) -> Any:
    """The columns of a 3x3 matrix, each with a last lane of zero."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        a, b, c = (builder.extract_value(args[0], k) for k in range(3))
        even, odd = (_picked(builder, a, b, k, k + 4, k + 2, k + 6) for k in (0, 1))
        low, high = (_picked(builder, c, _VECTOR(None), k, k + 4, k + 2, k + 6) for k in (0, 1))
        columns = (even, low, 0, 1, 4, 5), (odd, high, 0, 1, 4, 5), (even, low, 2, 3, 6, 7)
        return context.make_tuple(builder, rows, [_picked(builder, *each) for each in columns])

    return rows(rows), generate


def _operation(name: str) -> Callable[[Quad, Quad], Quad]:
    def declare(_typing: Any, a: Any, b: Any) -> Any:
        def generate(_context: Any, builder: Any, _signature: Any, args: Any) -> Any:
            return getattr(builder, name)(*args, flags=["contract"])

        return _QUAD(_QUAD, _QUAD), generate

    declare.__name__ = f"quad_{name}"
    operation: Callable[[Quad, Quad], Quad] = intrinsic(declare)
    return operation


plus, minus, times = map(_operation, ("fadd", "fsub", "fmul"))
