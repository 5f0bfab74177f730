"""Turns a branch-free function of ports into a sweep that NumPy and compiled kernels can call."""

from __future__ import annotations

from collections.abc import Callable
from typing import Any, NamedTuple, Protocol, get_type_hints

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.extending import intrinsic, overload

from pliant.arrays import Array
from pliant.compute import lanes, reference
from pliant.compute.compiler import HelperCompiler


class Element(NamedTuple):
    """What a sweep was made from, which it keeps as its attribute `element`."""

    function: Callable[..., None]
    ports: list[type]
    width: int


class Sweep(Protocol):
    def __call__(self, start: int, stop: int, arrays: tuple[Array, ...]) -> None:
        """Runs the blocks from `start` up to `stop`, with one array for each port."""


def element(width: int) -> Callable[[Callable[..., None]], Sweep]:
    """Declares an element function, whose parameters are annotated with ports.

    Called from a kernel, the result is vector code of `width` lanes that checks no index. Called
    from Python, it runs on NumPy, all blocks at once. A width of one suits elements that share
    rows and so must run in turn. Functions that a factory makes must differ in `__qualname__`.
    """

    def declare(function: Callable[..., None]) -> Sweep:
        kinds = [kind for name, kind in get_type_hints(function).items() if name != "return"]

        def sweep(start: int, stop: int, arrays: tuple[Array, ...]) -> None:
            blocks, pairs = slice(start, stop), zip(kinds, arrays, strict=True)
            with np.errstate(all="ignore"):  # The side that `select` drops may divide by zero.
                function(*(reference.PORTS[kind](array, blocks, width) for kind, array in pairs))

        compiled = _compile(function, kinds, width)

        # A caller that is inlined would hand that on, but a wide sweep keeps a frame of its own.
        options: dict[str, Any] = {"forceinline": False} if width > 1 else {}
        options |= {"_nrt": False, "pipeline_class": HelperCompiler}

        @overload(sweep, jit_options=options)
        def _(start, stop, arrays):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
            def call(start, stop, arrays):  # type: ignore[no-untyped-def]  # noqa: ANN001, ANN202
                compiled(start, stop, arrays)

            # Numba tells namesakes apart by a counter, which repeats from one process to the next.
            # Under one name, a cached kernel could be linked to another kernel's sweep.
            call.__qualname__ = f"{function.__module__}.{function.__qualname__}"
            return call

        sweep.__doc__ = function.__doc__
        vars(sweep)["element"] = Element(function, kinds, width)
        return sweep

    return declare


def _compile(function: Callable[..., None], kinds: list[type], width: int) -> Any:
    @intrinsic
    def sweep(_typing: Any, start: Any, stop: Any, arrays: Any) -> Any:
        reals = {array.dtype for array in arrays} - {numba.int32}
        if len(arrays) != len(kinds) or len(reals) != 1 or any(a.layout != "C" for a in arrays):
            return None  # Raw addressing would read nonsense, so have Numba report a typing error.

        def generate(context: Any, builder: Any, _signature: Any, args: Any) -> None:
            if width > 1:  # Otherwise every spilled register would straddle two cache lines.
                builder.function.attributes.alignstack = 64
                builder.function.attributes.add("noinline")
            vector = ir.VectorType(context.get_value_type(next(iter(reals))), width)
            emitter = lanes.LaneEmitter(builder, vector)
            values = zip(arrays, cgutils.unpack_tuple(builder, args[2]), strict=True)
            views = [context.make_array(kind)(context, builder, value) for kind, value in values]
            with cgutils.for_range(builder, args[1], start=args[0]) as loop:
                pairs = zip(kinds, views, strict=True)
                function(*(lanes.PORTS[kind](emitter, view, loop.index) for kind, view in pairs))

        return numba.void(numba.int64, numba.int64, arrays), generate

    return sweep
