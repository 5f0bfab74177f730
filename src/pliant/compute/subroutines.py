"""Element maths that is emitted once as vector code, and called from each place that uses it.

Unrolled whole, a cell's five tets overflow the processor's instruction cache.
"""

from collections.abc import Callable, Iterator
from functools import wraps
from typing import Any, TypeVar, cast

from llvmlite import ir
from numba.core import cgutils

from pliant.compute.algebra import Linear
from pliant.compute.lanes import LaneEmitter
from pliant.compute.tracing import Traced

F = TypeVar("F", bound=Callable[..., Any])


def _scalars(value: Any) -> Iterator[Any]:
    if isinstance(value, (tuple, Linear)):
        for part in value:
            yield from _scalars(part)
    else:
        yield value


def _refilled(value: Any, scalars: Iterator[Any]) -> Any:
    """With these in place of those that are traced."""
    if isinstance(value, (tuple, Linear)):
        parts = [_refilled(part, scalars) for part in value]
        return tuple(parts) if isinstance(value, tuple) else type(value)(*parts)
    return next(scalars) if isinstance(value, Traced) else value


def _write(emitter: LaneEmitter, frame: Any, value: Any) -> int:
    traced = [each for each in _scalars(value) if isinstance(each, Traced)]
    for place, each in enumerate(traced):
        emitter.builder.store(each.value, cgutils.gep_inbounds(emitter.builder, frame, place))
    return len(traced)


def _read(emitter: LaneEmitter, frame: Any, like: Any) -> Any:
    b, places = emitter.builder, range(sum(1 for _ in _scalars(like)))
    loads = (Traced(emitter, b.load(cgutils.gep_inbounds(b, frame, place))) for place in places)
    return _refilled(like, loads)


def subroutine(function: F) -> F:
    """For a function of scalars, vectors and matrices. Other targets unroll it as usual."""

    @wraps(function)
    def call(*given: Any) -> Any:
        emitter = next((s.emitter for s in _scalars(given) if isinstance(s, Traced)), None)
        if not isinstance(emitter, LaneEmitter):
            return function(*given)
        constants = function, *(None if isinstance(s, Traced) else s for s in _scalars(given))
        if constants not in emitter.subroutines:
            emitter.subroutines[constants] = _emitted(emitter, function, given)
        compiled, frames, result = emitter.subroutines[constants]
        _write(emitter, frames[0], given)
        emitter.builder.call(compiled, frames)
        return _read(emitter, frames[1], result)

    return cast(F, call)


def _emitted(caller: LaneEmitter, function: Callable[..., Any], given: Any) -> tuple[Any, Any, Any]:
    """The code, the caller's room for what goes in and what comes out, and the form of that."""
    module, vector = caller.builder.module, caller.vector
    signature = ir.FunctionType(ir.VoidType(), [vector.as_pointer()] * 2)
    compiled = ir.Function(module, signature, module.get_unique_name(function.__name__))
    compiled.linkage = "internal"
    compiled.attributes.add("noinline")
    compiled.attributes.alignstack = 64
    for frame in compiled.args:
        frame.add_attribute("noalias")
    own = LaneEmitter(ir.IRBuilder(compiled.append_basic_block()), vector)
    result = function(*_read(own, compiled.args[0], given))
    sizes = sum(1 for _ in _scalars(given)), _write(own, compiled.args[1], result)
    own.builder.ret_void()
    return compiled, [cgutils.alloca_once(caller.builder, vector, size) for size in sizes], result
