"""What a shader can do that a kernel cannot."""

from functools import cache
from typing import Any

from pliant.compute.gpu.ports import one_element
from pliant.compute.gpu.translation import Primitive, Translation
from pliant.compute.gpu.values import Bundle, Kind, Value, View, spelt


@Primitive
def barrier(t: Translation) -> None:
    """Waits for the whole workgroup, whose writes can then be read.

    All its threads must take the branches and loops around it alike, and none may leave them early.
    """
    t.writer.barrier()


@Primitive
def threads(t: Translation) -> int:
    """In a workgroup."""
    return t.size


@Primitive
def one(t: Translation, sweep: Any, index: Any, views: tuple[View, ...]) -> None:
    """Runs one element of a sweep in this thread."""
    one_element(t.writer, sweep.element, index, views)


@cache
def _with_field(bundle: Bundle, name: str, value: Any) -> Bundle:
    """Always the same object, since functions are told apart by the bundles that they are given."""
    return Bundle(vars(bundle) | {name: value})


@Primitive
def replaced(_t: Translation, bundle: Bundle, name: str, value: Any) -> Bundle:
    """One of the root's tuples, with another of the root's arrays or tuples in one field."""
    assert name in vars(bundle)
    return _with_field(bundle, name, value)


def _atomic(name: str) -> Primitive:
    def emit(t: Translation, counters: View, index: Any, operand: Any) -> Value:
        assert counters.is_atomic
        w, at = t.writer, spelt(t.writer.item(counters, index).offset, Kind.INT)
        call = f"{name}(&counters[{at}], {spelt(operand, Kind.INT)})"
        w.lines.append(f"let {(before := w.name('was'))} = {call};")
        return Value(before, Kind.INT)

    return Primitive(emit)


# Each takes a flat array of counters, an index and an operand, and returns the value before.
atomic_add, atomic_max, atomic_swap = map(_atomic, ("atomicAdd", "atomicMax", "atomicExchange"))


@Primitive
def wide(t: Translation, low: Any, high: Any) -> Value:
    return t.writer.let(f"vec2<i32>({spelt(low, Kind.INT)}, {spelt(high, Kind.INT)})", Kind.WIDE)


@Primitive
def words(_t: Translation, number: Value) -> tuple[Value, Value]:
    """The low and the high word of a wide number."""
    return Value(f"{number.code}.x", Kind.INT), Value(f"{number.code}.y", Kind.INT)


@Primitive
def load_vector(t: Translation, array: View, index: Any) -> tuple[Value, ...]:
    first = t.writer.item(array, t.writer.binary("*", index, 3))
    return tuple(t.writer.load(t.writer.item(first, axis)) for axis in range(3))


@Primitive
def store_vector(t: Translation, array: View, index: Any, vector: tuple[Any, ...]) -> None:
    first = t.writer.item(array, t.writer.binary("*", index, 3))
    for axis, value in enumerate(vector):
        t.writer.store(t.writer.item(first, axis), value)
