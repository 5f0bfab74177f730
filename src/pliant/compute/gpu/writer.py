"""Writes WGSL a line at a time: arithmetic with Python's meaning, and access to arrays."""

from __future__ import annotations

import operator
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from functools import reduce
from itertools import count
from typing import Any, TypeAlias

from pliant.compute.gpu.values import Kind, Value, View, kind_of, mapped, spelt

Lines: TypeAlias = list[Any]  # Of text, and of further lists that may be filled later.

PRELUDE = """
fn floor_divide(a: i32, b: i32) -> i32 {
    let q = a / b;
    return q - i32(q * b != a && (a < 0) != (b < 0));
}
var<workgroup> said: vec3<i32>;
fn agreed(own: vec3<i32>) -> vec3<i32> {
    if member == 0 {
        said = own;
    }
    return workgroupUniformLoad(&said);
}
"""
_ARITHMETIC: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "//": operator.floordiv,
    "%": operator.mod,
    "**": operator.pow,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
    "min": min,
    "max": max,
}
_COMPARISONS: dict[str, Callable[[Any, Any], Any]] = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}


def flattened(lines: Lines) -> Iterator[str]:
    for line in lines:
        yield from flattened(line) if isinstance(line, list) else [line]


class Writer:
    def __init__(self) -> None:
        self.lines: Lines = []
        self.accesses = 0  # To memory so far, as if every call were written out.
        self.barriers = 0  # Likewise.
        self._numbers = count()

    def name(self, stem: str) -> str:
        return f"{stem}_{next(self._numbers)}"

    @contextmanager
    def into(self, lines: Lines) -> Iterator[None]:
        outer, self.lines = self.lines, lines
        try:
            yield
        finally:
            self.lines = outer

    def gap(self) -> Lines:
        """A place for lines that are not known yet."""
        self.lines.append(gap := list[Any]())
        return gap

    def barrier(self) -> None:
        self.lines += ["storageBarrier();", "workgroupBarrier();"]
        self.barriers += 1

    def agreed(self, *numbers: Any) -> list[Any]:
        """Up to three integers or truths that all threads share, in a form that WGSL calls uniform.

        Only such may decide whether a barrier is reached, and what is read from the heap is not.
        """
        if not any(isinstance(each, Value) for each in numbers):
            return [*numbers]
        own = ", ".join(spelt(each, Kind.INT) for each in (*numbers, 0, 0)[:3])
        self.lines.append(f"let {(name := self.name('u'))} = agreed(vec3<i32>({own}));")
        return [
            Value(f"{name}.{axis}", Kind.INT) if isinstance(each, Value) else each
            for each, axis in zip(numbers, "xyz", strict=False)
        ]

    def let(self, code: str, kind: Kind) -> Value:
        self.lines.append(f"let {(name := self.name('t'))} = {code};")
        return Value(name, kind)

    def variable(self, kind: Kind) -> Value:
        self.lines.append(f"var {(name := self.name('v'))} = {kind.wgsl}();")
        return Value(name, kind)

    def assign(self, variable: Value, value: Any) -> None:
        self.lines.append(f"{variable.code} = {spelt(value, variable.kind)};")

    def cast(self, value: Any, kind: Kind) -> Any:
        if not isinstance(value, Value):
            return (bool, int, int, float)[kind](value)
        return value if value.kind is kind else self.let(spelt(value, kind), kind)

    def call(self, function: str, kind: Kind, *operands: Any) -> Value:
        """Of a built-in function whose operands and result are of one kind."""
        return self.let(f"{function}({', '.join(spelt(each, kind) for each in operands)})", kind)

    def binary(self, sign: str, a: Any, b: Any) -> Any:
        if not (isinstance(a, Value) or isinstance(b, Value)):
            return (_ARITHMETIC | _COMPARISONS)[sign](a, b)
        kind = max(kind_of(a), kind_of(b), Kind.BOOL if sign in ("&", "|") else Kind.INT)
        kind = Kind.REAL if sign == "/" else kind
        kind = Kind.INT if kind is Kind.WIDE and sign not in ("==", "!=") else kind
        x, y = spelt(a, kind), spelt(b, kind)
        if kind is Kind.WIDE:
            return self.let(f"{'all' if sign == '==' else 'any'}({x} {sign} {y})", Kind.BOOL)
        if kind is Kind.REAL and sign in ("//", "%"):
            raise NotImplementedError(f"a shader has {sign} only for integers")
        if sign in _COMPARISONS:
            return self.let(f"{x} {sign} {y}", Kind.BOOL)
        if kind is Kind.INT and (sign, 0 if sign == "+" else 1) in (("+", a), ("*", a)):
            return self.cast(b, kind)
        if kind is Kind.INT and (sign, 0 if sign == "+" else 1) in (("+", b), ("*", b)):
            return self.cast(a, kind)
        match sign:
            case "min" | "max":
                return self.call(sign, kind, a, b)
            case "//":
                return self.call("floor_divide", kind, a, b)
            case "%":
                return self.let(f"{x} - {y} * floor_divide({x}, {y})", kind)
            case "<<" | ">>":
                return self.let(f"{x} {sign} u32({y})", kind)
            case "**":
                power = reduce(lambda p, q: self.binary("*", p, q), [a] * abs(b))
                return power if b > 0 else self.binary("/", 1, power)
        return self.let(f"{x} {sign} {y}", kind)

    def negative(self, value: Any) -> Any:
        if not isinstance(value, Value):
            return -value
        kind = max(value.kind, Kind.INT)
        return self.let(f"-{spelt(value, kind)}", kind)

    def denial(self, value: Any) -> Any:
        if not isinstance(value, Value):
            return not value
        return self.let(f"!{spelt(value, Kind.BOOL)}", Kind.BOOL)

    def select(self, condition: Value, yes: Any, no: Any) -> Any:
        def one(a: Any, b: Any) -> Any:
            kind = max(kind_of(a), kind_of(b))
            if repr(a) == repr(b):
                return a
            test = spelt(condition, Kind.BOOL)
            return self.let(f"select({spelt(b, kind)}, {spelt(a, kind)}, {test})", kind)

        return mapped(one, yes, no)

    def part(self, view: View, indices: Sequence[Any]) -> View:
        """Only the last index may be a slice. As in NumPy, a negative one counts from the end."""
        place, shape = 0, list(view.shape[len(indices) :])
        for index, size in zip(indices, view.shape, strict=False):
            if isinstance(index, slice):
                start = index.start or 0
                shape.insert(0, self.binary("-", size if index.stop is None else index.stop, start))
            elif isinstance(index, Value):
                start = self.cast(index, Kind.INT)
                start = self.select(
                    self.binary("<", start, 0), self.binary("+", start, size), start
                )
            else:
                start = self.binary("+", index, size) if index < 0 else index
            place = self.binary("+", self.binary("*", place, size), start) if place != 0 else start
        for size in view.shape[len(indices) :] if place != 0 else ():
            place = self.binary("*", place, size)
        offset = self.binary("+", view.offset, self.binary("*", place, view.words))
        return View(offset, tuple(shape), view.kind, view.is_atomic)

    def item(self, view: View, place: Any) -> View:
        """The one at this place in the flattened array."""
        offset = self.binary("+", view.offset, self.binary("*", place, view.words))
        return View(offset, (), view.kind, view.is_atomic)

    def load(self, item: View) -> Value:
        at = spelt(item.offset, Kind.INT)
        self.accesses += 1
        if item.is_atomic:
            return self.let(f"atomicLoad(&counters[{at}])", Kind.INT)
        if item.kind is Kind.WIDE:
            return self.let(f"vec2<i32>(heap[{at}], heap[{at} + 1])", Kind.WIDE)
        if item.kind is Kind.REAL:
            return self.let(f"bitcast<f32>(heap[{at}])", Kind.REAL)
        return self.let(f"heap[{at}]{' != 0' * (item.kind is Kind.BOOL)}", item.kind)

    def store(self, item: View, value: Any) -> None:
        at, code = spelt(item.offset, Kind.INT), spelt(value, item.kind)
        self.accesses += 1
        if item.is_atomic:
            self.lines.append(f"atomicStore(&counters[{at}], {code});")
        elif item.kind is Kind.WIDE:
            self.lines += [f"heap[{at}] = {code}.x;", f"heap[{at} + 1] = {code}.y;"]
        else:
            word = "bitcast<i32>" if item.kind is Kind.REAL else "i32"
            self.lines.append(f"heap[{at}] = {word}({code});")
