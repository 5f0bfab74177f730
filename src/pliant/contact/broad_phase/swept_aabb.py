"""Boxes at the start and at the end of a motion: the lows at both times, then the highs.

Two things are apart if the same side parts them at both times, so things that move together cost
no more than things that stand still. Each operation is a few vector instructions.
"""

from typing import Any

import numba
from llvmlite import ir
from numba.extending import intrinsic

from pliant.arrays import Array
from pliant.compute.jit import inlined

WIDTH = 12
_HALF = ir.VectorType(ir.DoubleType(), WIDTH // 2)


def _halves(context: Any, builder: Any, kind: Any, boxes: Any, index: Any) -> list[Any]:
    """The addresses of a box's lows and of its highs."""
    data = context.make_array(kind)(context, builder, boxes).data
    first = builder.gep(data, [builder.mul(index, index.type(WIDTH))])
    halves = first, builder.gep(first, [index.type(WIDTH // 2)])
    return [builder.bitcast(address, _HALF.as_pointer()) for address in halves]


def _load(context: Any, builder: Any, kind: Any, boxes: Any, index: Any) -> list[Any]:
    return [builder.load(at, align=8) for at in _halves(context, builder, kind, boxes, index)]


@intrinsic
def may_meet(_typing: Any, first: Any, a: Any, second: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        one, other = (
            _load(context, builder, first, *args[:2]),
            _load(context, builder, second, *args[2:]),
        )
        bits, parted = ir.IntType(_HALF.count), []
        for low, high in ((one[0], other[1]), (other[0], one[1])):
            beyond = builder.bitcast(builder.fcmp_unordered(">", low, high), bits)
            parted.append(builder.and_(beyond, builder.lshr(beyond, bits(3))))
        return builder.icmp_unsigned("==", builder.or_(*parted), bits(0))

    return numba.boolean(first, numba.int64, second, numba.int64), generate


@intrinsic
def join(_typing: Any, boxes: Any, into: Any, first: Any, a: Any, second: Any, b: Any) -> Any:
    """Sets a box to that around two others."""

    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
        one, other = (
            _load(context, builder, first, *args[2:4]),
            _load(context, builder, second, *args[4:]),
        )
        places = _halves(context, builder, boxes, *args[:2])
        for test, x, y, place in zip("<>", one, other, places, strict=True):
            builder.store(builder.select(builder.fcmp_ordered(test, x, y), x, y), place, align=8)

    return numba.void(boxes, numba.int64, first, numba.int64, second, numba.int64), generate


@inlined
def enclose(boxes: Array, into: int, others: Array, which: Array) -> None:
    """Sets a box to that around one or more others."""
    join(boxes, into, others, which[0], others, which[-1])
    for k in range(1, len(which) - 1):
        join(boxes, into, boxes, into, others, which[k])
