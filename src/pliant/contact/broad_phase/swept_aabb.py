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
# The lows or the highs are read as four and two. LLVM would compare a vector of six lane by lane.
_PIECES = (0, 4), (4, 2)


def _addresses(context: Any, builder: Any, kind: Any, boxes: Any, index: Any) -> list[list[Any]]:
    """Of the pieces of a box's lows, and of its highs."""
    data = context.make_array(kind)(context, builder, boxes).data
    first = builder.gep(data, [builder.mul(index, index.type(WIDTH))])

    def piece(offset: int, lanes: int) -> Any:
        pointer = ir.VectorType(ir.DoubleType(), lanes).as_pointer()
        return builder.bitcast(builder.gep(first, [index.type(offset)]), pointer)

    return [[piece(half + at, lanes) for at, lanes in _PIECES] for half in (0, WIDTH // 2)]


def _load(context: Any, builder: Any, kind: Any, boxes: Any, index: Any) -> list[list[Any]]:
    halves = _addresses(context, builder, kind, boxes, index)
    return [[builder.load(at, align=8) for at in half] for half in halves]


@intrinsic
def may_meet(_typing: Any, first: Any, a: Any, second: Any, b: Any) -> Any:
    def generate(context: Any, builder: Any, _signature: Any, args: Any) -> Any:
        one, other = (
            _load(context, builder, first, *args[:2]),
            _load(context, builder, second, *args[2:]),
        )
        bits, parted = ir.IntType(32), []
        for lows, highs in ((one[0], other[1]), (other[0], one[1])):
            beyond = bits(0)
            for (at, lanes), low, high in zip(_PIECES, lows, highs, strict=True):
                own = builder.bitcast(builder.fcmp_unordered(">", low, high), ir.IntType(lanes))
                beyond = builder.or_(beyond, builder.shl(builder.zext(own, bits), bits(at)))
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
        places = _addresses(context, builder, boxes, *args[:2])
        for test, *halves in zip("<>", one, other, places, strict=True):
            for x, y, place in zip(*halves, strict=True):
                builder.store(builder.select(builder.fcmp_ordered(test, x, y), x, y), place, 8)

    return numba.void(boxes, numba.int64, first, numba.int64, second, numba.int64), generate


@inlined
def enclose(boxes: Array, into: int, others: Array, which: Array) -> None:
    """Sets a box to that around one or more others."""
    join(boxes, into, others, which[0], others, which[-1])
    for k in range(1, len(which) - 1):
        join(boxes, into, boxes, into, others, which[k])
