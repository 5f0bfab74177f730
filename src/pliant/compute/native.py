"""Atomics, a clock, a pause and a thread yield for compiled code."""

import ctypes
import sys
from typing import Any

import numba
from llvmlite import binding, ir
from numba.core import cgutils
from numba.extending import intrinsic

_I32, _I64 = ir.IntType(32), ir.IntType(64)


def _register_symbols() -> None:
    """Calls by name can be cached on disk, which calls through ctypes pointers cannot."""
    if sys.platform == "win32":
        give_way = ctypes.windll.kernel32.SwitchToThread
        clock = ctypes.cdll.ucrtbase._timespec64_get
    else:
        give_way, clock = ctypes.CDLL(None).sched_yield, ctypes.CDLL(None).timespec_get
    for name, function in (("pliant_yield", give_way), ("pliant_clock", clock)):
        binding.add_symbol(name, ctypes.cast(function, ctypes.c_void_p).value)


_register_symbols()


def _call(builder: Any, name: str, *args: Any) -> None:
    signature = ir.FunctionType(_I32, [arg.type for arg in args])
    builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)


def _address(context: Any, builder: Any, signature: Any, args: Any) -> Any:
    return builder.gep(
        context.make_array(signature.args[0])(context, builder, args[0]).data, [args[1]]
    )


@intrinsic
def atomic_load(_typing: Any, counters: Any, index: Any) -> Any:
    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.load_atomic(address, "acquire", 8)

    return numba.int64(counters, numba.int64), generate


@intrinsic
def atomic_add(_typing: Any, counters: Any, index: Any, amount: Any) -> Any:
    """Returns the value before the addition."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        return builder.atomic_rmw("add", address, args[2], "acq_rel")

    return numba.int64(counters, numba.int64, numba.int64), generate


@intrinsic
def atomic_advance(_typing: Any, counters: Any, index: Any, expected: Any) -> Any:
    """Adds one if the counter still holds `expected`, and says whether it did."""

    def generate(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = _address(context, builder, signature, args)
        result = builder.cmpxchg(
            address, args[2], builder.add(args[2], _I64(1)), "acq_rel", "acquire"
        )
        return builder.extract_value(result, 1)

    return numba.boolean(counters, numba.int64, numba.int64), generate


@intrinsic
def yield_thread(_typing: Any) -> Any:
    def generate(_context: Any, builder: Any, _signature: Any, _args: Any) -> None:
        _call(builder, "pliant_yield")

    return numba.void(), generate


@intrinsic
def pause(_typing: Any) -> Any:
    """For the inside of a spin: it leaves the core to its other hardware thread for a moment."""

    def generate(context: Any, builder: Any, _signature: Any, _args: Any) -> None:
        is_x86 = context.codegen().magic_tuple()[0].startswith("x86")
        name, args = ("llvm.x86.sse2.pause", []) if is_x86 else ("llvm.aarch64.isb", [_I32(15)])
        signature = ir.FunctionType(ir.VoidType(), [arg.type for arg in args])
        builder.call(cgutils.get_or_insert_function(builder.module, signature, name), args)

    return numba.void(), generate


@intrinsic
def nanoseconds(_typing: Any) -> Any:
    """Wall-clock time, from C11's `timespec_get`."""

    def generate(_context: Any, builder: Any, _signature: Any, _args: Any) -> Any:
        timespec = cgutils.alloca_once(builder, _I64, size=2)
        _call(builder, "pliant_clock", timespec, _I32(1))
        seconds, rest = (builder.load(builder.gep(timespec, [_I32(i)])) for i in range(2))
        rest = builder.and_(rest, _I64(0xFFFFFFFF))  # A C long has 32 bits on Windows.
        return builder.add(builder.mul(seconds, _I64(10**9)), rest)

    return numba.int64(), generate
